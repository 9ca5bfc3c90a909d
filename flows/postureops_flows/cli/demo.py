"""The example cohort, and the whole loop on it."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from postureops import progress
from postureops.errors import InputError
from postureops.readers.options import ReadOptions
from postureops_flows.cli import loop
from postureops_flows.cli.frame import Group, Reply, state

commands = Group()


@commands.add("demo")
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="By default, `demo`.")
    ] = None,
) -> Reply:
    """Run the whole loop on a simulated cohort, in a workspace of its own."""
    from postureops.identity import accounts, credentials
    from postureops.workspace.folder import SETTINGS, Workspace
    from postureops_flows import jobs
    from postureops_flows.orchestration.client import Orchestrator

    folder = folder or state.workspace or Path("demo")
    if not (folder / SETTINGS).exists() and folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder for the demo")
    space = Workspace.create(folder)
    if space.identity.state == "real":
        raise InputError(f"{folder} holds real data; name a new folder for the demo")
    with Orchestrator(space) as prefect:
        prefect.start()
        with progress.step("Simulating the cohort"):
            from postureops.simulation.cohort import write_cohort

            files = write_cohort(space.root / "inbox")
        done = {
            "ingest": (ingested := jobs.ingest(prefect, files, ReadOptions())),
            "retrain": (trained := jobs.retrain(prefect)),
            "score": (scored := jobs.score(prefect)),
        }
    program = "postureops" if shutil.which("postureops") else shlex.quote(sys.argv[0])
    command = f"{program} -w {shlex.quote(str(folder))}"
    guest = accounts.Account("Demo")
    account = accounts.get_account(space, guest.key) or accounts.add_account(space, guest)
    link = credentials.invite(space, account)
    return {"workspace": str(space.root), "simulated": True, "link": link, **done}, [
        "Everything below comes from simulated data, and says nothing of real accuracy.\n",
        *loop.tell_ingest(ingested),
        "",
        *loop.tell_retrain(trained, folder),
        "",
        *loop.tell_score(scored, folder),
        "\nNext, start the web app, and open this link, which works once and has every role:",
        f"  {command} up",
        f"  {link}",
        f"For your own data: {program} init mine",
    ]


@commands.add("simulate")
def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    seed: Annotated[int, typer.Option(min=0)] = 0,
    people: Annotated[int, typer.Option(min=1, max=2000)] = 50,
    days: Annotated[int, typer.Option(min=1, max=360)] = 200,
) -> Reply:
    """Write the simulated example cohort as files."""
    from postureops.simulation.cohort import write_cohort

    files = [str(path) for path in write_cohort(folder, seed, people, days)]
    return {"files": files}, ["Simulated data is in:", *(f"  {file}" for file in files)]
