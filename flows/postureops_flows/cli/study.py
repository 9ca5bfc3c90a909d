"""`postureops study`."""

from typing import Annotated

import typer

from postureops.errors import InputError
from postureops_flows.cli import options
from postureops_flows.cli.display import Rows, Shown
from postureops_flows.cli.frame import Group, Reply, open_workspace

commands = Group()


@commands.add("study")
def study(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the studies.")] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Five test on everybody once.")] = 5,
    preset: options.Preset = None,
    dataset: options.Dataset = None,
    changes: options.Changes = None,
) -> Reply:
    """Run one of the papers' experiments on this workspace's data, and write its report."""
    from postureops.studies.catalogue import STUDIES
    from postureops.workspace.settings import gather_changes
    from postureops_flows import jobs
    from postureops_flows.orchestration.client import Orchestrator

    if name is None:
        listed = [{"study": key, "question": found.question} for key, found in STUDIES.items()]
        return listed, [Rows(listed, ["study", "question"])]
    if name not in STUDIES:
        raise InputError(f"there is no study {name!r}; there are {', '.join(STUDIES)}")
    with Orchestrator(open_workspace()) as prefect:
        done = jobs.study(
            prefect,
            name,
            seeds,
            dataset,
            gather_changes(preset, None, options.parse_changes(changes)),
        )
    first = [Rows(rows, list(rows[0])) for rows in done["tables"].values() if rows][:1]
    shown: Shown = [
        *["From simulated data:"] * done["simulated"],
        *first,
        f"\nThe report is {prefect.space.root / done['report']}",
    ]
    return done, shown
