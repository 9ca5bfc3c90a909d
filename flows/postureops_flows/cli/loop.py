"""The commands of the main loop."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from postureops.errors import InputError
from postureops.readers.options import ReadOptions
from postureops.vocabulary import KINDS
from postureops_flows.cli import options
from postureops_flows.cli.display import describe, tell_agreement
from postureops_flows.cli.frame import Group, Reply, open_workspace, state
from postureops_flows.cli.models import replay
from postureops_flows.orchestration.wording import count, tell_promotion

commands = Group()

_MAX_FILES = 20


@commands.add("init")
def init(folder: Annotated[Path | None, typer.Argument(metavar="DIR")] = None) -> Reply:
    """Make a workspace: a folder for settings, data, models and the ledger."""
    from postureops.workspace.folder import Workspace

    folder = folder or state.workspace or Path()
    space = Workspace.create(folder)
    return {"workspace": str(space.root)}, [
        f"The workspace {space.root} is ready. Next:",
        f"  postureops -w {shlex.quote(str(folder))} ingest FILE...",
    ]


@commands.add("ingest")
def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    reading: ReadOptions,
) -> Reply:
    """Read files, validate their rows, and store them as a new dataset version."""
    from postureops_flows import jobs
    from postureops_flows.orchestration.client import Orchestrator

    with Orchestrator(open_workspace()) as prefect:
        done = jobs.ingest(prefect, paths, reading)
    return done, list(tell_ingest(done))


def tell_ingest(done: dict[str, Any]) -> Iterator[str]:
    from postureops.ingestion.sources import tell_moves

    if len(done["files"]) > _MAX_FILES:
        yield f"{done['accepted']:,} rows accepted from {len(done['files']):,} files. The first:"
    for file in done["files"][:_MAX_FILES]:
        counts = [f"{count(file['accepted'], 'row')} accepted"]
        counts += [f"{file[key]:,} {words}" for key, words in _INGEST_WORDS.items() if file[key]]
        kind = file["table"] if file["format"] == "table" else file["format"]
        yield f"{file['name']} ({kind}): {', '.join(counts)}."
        if file["ignored"]:
            yield f"  Columns left out: {describe(file['ignored'])}."
        if file["not_inputs"] == ["measured"]:
            yield '  The quality model reads nothing of it; add "measured" to quality.indicators.'
        elif file["not_inputs"]:
            yield f"  Stored, but not among quality.indicators: {describe(file['not_inputs'])}."
        if file["moves"]:
            yield f"  {tell_moves(file['moves'])}"
        if found := file["agreement"]:
            yield f"  {tell_agreement(found)}"
    skipped = list(done["skipped"].items())
    yield from (f"{path} is skipped: it was {why}." for path, why in skipped[:_MAX_FILES])
    if skipped and not done["files"]:
        yield "To read a file again with other options, retract it and then name it."
    if done["held"]:
        yield f"Not on the roster: {describe(done['held'])}."
        yield "Their rows are held until `people confirm` or `people merge`."
    yield from done["warnings"]
    if done["quarantined"]:
        yield "`postureops data quarantine` gives each bad row's number and cause."
    yield f"The dataset is at version {done['version']} ({done['dataset']})."


_INGEST_WORDS = {
    "corrections": "of them corrections",
    "unchanged": "stored already",
    "quarantined": "quarantined",
}


@commands.add("retrain")
def retrain(
    model: Annotated[
        options.ModelName | None, typer.Option(help="By default, each that has labels.")
    ] = None,
    preset: options.Preset = None,
    seed: Annotated[int | None, typer.Option(help="By default, the workspace's.")] = None,
    dataset: options.Dataset = None,
    changes: options.Changes = None,
    promote: Annotated[
        bool, typer.Option(help="Whether a candidate that passes becomes champion.")
    ] = True,
    reproduce: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="Rebuild one, such as `quality/1`, and compare."),
    ] = None,
) -> Reply | Iterator[Reply]:
    """Train, tune, calibrate and judge new models, and promote those that pass the gate."""
    from postureops.workspace.settings import gather_changes
    from postureops_flows import jobs
    from postureops_flows.orchestration.client import Orchestrator

    kinds = tuple(kind for kind in KINDS if model in (None, kind))
    if reproduce:
        if preset or seed is not None or dataset or changes:
            raise InputError(
                "--reproduce takes the data and settings from the ledger, and no others"
            )
        return replay(kinds, reproduce)
    with Orchestrator(open_workspace()) as prefect:
        done = jobs.retrain(
            prefect,
            kinds,
            dataset,
            gather_changes(preset, seed, options.parse_changes(changes)),
            promote,
        )
    return done, list(tell_retrain(done, prefect.space.root))


def tell_retrain(outcomes: list[dict[str, Any]], root: Path) -> Iterator[str]:
    if not outcomes:
        yield "There are no labels yet. Ingest some, or run `score` and answer its queue."
    for outcome in outcomes:
        yield tell_promotion(outcome)
        yield from (f"  {reason}" for reason in outcome["reasons"])
        if outcome["report"]:
            yield f"  {root / outcome['report']}"


@commands.add("score")
def score(
    date: Annotated[
        str | None, typer.Option(help="Every row of this day, such as 2026-03-14.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="Every row from this day on.")] = None,
) -> Reply:
    """Score the rows that have neither result nor label, and queue the doubtful ones."""
    from postureops_flows import jobs
    from postureops_flows.orchestration.client import Orchestrator

    with Orchestrator(open_workspace()) as prefect:
        done = jobs.score(
            prefect, *(options.parse_day(d, prefect.space.now) for d in (date, since))
        )
    return done, list(tell_score(done, prefect.space.root))


def tell_score(done: dict[str, Any], root: Path) -> Iterator[str]:
    yield f"{count(done['scored'], 'new result')}, and {done['queued']:,} sent to the review queue."
    yield from (f"  {root / path}" for path in done["files"].values())
    for kind in done["without_model"]:
        yield f"No {kind} model is being served, so unlabelled rows wait in `review list`."
    yield from done["warnings"]
