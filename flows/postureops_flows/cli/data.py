"""`postureops data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from postureops_flows.cli.display import Rows, describe, tell_agreement
from postureops_flows.cli.frame import Group, Reply, open_workspace
from postureops_flows.orchestration.wording import count

if TYPE_CHECKING:
    from postureops.workspace.folder import Workspace

commands = Group()

Version = Annotated[str | None, typer.Argument(help="A version's number or hash.")]
Remote = Annotated[
    str | None, typer.Option(help="A folder or URL, kept in the settings for next time.")
]


@commands.add("list")
def list_versions() -> Reply:
    """The dataset's versions, newest first."""
    from postureops.datasets.versions import describe_version

    found = [describe_version(version) for version in open_workspace().ledger.history("dataset")]
    return found, [Rows(found[::-1], ["version", "dataset", "at", "change", "people", "rows"])]


@commands.add("sources")
def list_sources() -> Reply:
    """The files that were ingested, newest first."""
    from postureops.ingestion.sources import list_sources

    found = list_sources(open_workspace())
    columns = ["source", "name", "state", "at", "table", "accepted", "unchanged", "quarantined"]
    return found, [Rows(found[::-1], columns)]


@commands.add("diff")
def diff(old: Version = None, new: Version = None) -> Reply:
    """What changed between two versions; by default, in the latest."""
    from postureops.datasets.versions import compare_versions, find_version

    space = open_workspace()
    later = find_version(space, new)
    before = old or later["number"] - 1
    found = compare_versions(space, find_version(space, str(before)) if before else None, later)
    signed = {
        key: {table: f"{n:+,}" for table, n in found[key].items()} for key in ("rows", "labels")
    }
    lines = {
        key.replace("_", " "): describe(value) for key, value in (found | signed).items() if value
    }
    return found, [f"{name:<17}{line}" for name, line in lines.items()]


@commands.add("quarantine")
def quarantine() -> Reply:
    """The rows that were held back, and why. To mend them, ingest a corrected file."""
    from postureops.ingestion.sources import list_quarantine

    found = list_quarantine(open_workspace())
    return found, [Rows(found, ["file", "row", "cause"], "The quarantine is empty.")]


@commands.add("agreement")
def agreement() -> Reply:
    """How well raters agree with each other, and their marks with the measured indicators."""
    from postureops.features.quality_table import report_agreement

    found = report_agreement(open_workspace())
    scores = tell_agreement(found["scores"]) if found["scores"] else "too few have two raters."
    marks = [{"indicator": name, **facts} for name, facts in found["marks"].items()]
    return found, [
        f"Scores: {scores}",
        Rows(marks, ["indicator", "icc", "assessments"], "Marks: none to compare."),
    ]


@commands.add("retract")
def retract(
    file: Annotated[
        str, typer.Argument(help="Its name, its path, or its number in `data sources`.")
    ],
) -> Reply:
    """Withdraw a wrong file, with its results and queue items, as a new version."""
    from postureops.ingestion.retract import retract

    done = retract(open_workspace(), file)
    return done, [
        f"{done['file']} is retracted: {count(done['removed'], 'row')} gone, with "
        f"{count(done['decisions'], 'decision')} on them.",
        "Models that learnt from it stay until the next `postureops retrain` replaces them.",
    ]


@commands.add("push")
def push(remote: Remote = None) -> Reply:
    """Copy every version to the DVC remote."""
    from postureops.datasets.remote import push

    sent = push(_open_with(remote))
    return {"pushed": sent}, [f"{count(sent, 'file')} pushed."]


@commands.add("pull")
def pull(remote: Remote = None) -> Reply:
    """Fetch whatever is missing or damaged from the DVC remote."""
    from postureops.datasets.remote import pull

    fetched = pull(_open_with(remote))
    return {"pulled": fetched}, [f"{count(fetched, 'file')} pulled."]


def _open_with(remote: str | None) -> "Workspace":
    space = open_workspace()
    if remote:
        space.save_setting(
            "data",
            "remote",
            remote if "://" in remote else str(Path(remote).expanduser().resolve()),
        )
    return space
