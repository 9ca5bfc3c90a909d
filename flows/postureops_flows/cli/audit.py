"""`postureops trace`, `audit` and `forget`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from postureops.errors import InputError, IntegrityError
from postureops_flows.cli import options
from postureops_flows.cli.display import printable
from postureops_flows.cli.frame import Group, Reply, identify, open_workspace
from postureops_flows.orchestration.wording import count

if TYPE_CHECKING:
    from postureops.workspace.folder import Workspace

commands, checks = Group(), Group()
_MAX_LINES = 40


@commands.add("trace")
def trace(
    id: Annotated[
        str | None,
        typer.Argument(
            help="A result (`r812`), model (`quality/1`) or dataset (`data/3`, or its hash)."
        ),
    ] = None,
    person: Annotated[str | None, typer.Option(help="Their results, files and models.")] = None,
    date: Annotated[str | None, typer.Option(help="With --person: that day's result.")] = None,
    file: Annotated[
        str | None, typer.Option(help="An ingested file, and what learnt from it.")
    ] = None,
) -> Reply:
    """Show all that is behind a result, model or dataset, or what came of a file or person."""
    from postureops.audit import trace, trace_tree

    if sum(map(bool, (id, person, file))) != 1 or (date and not person):
        raise InputError("give an ID, or --person with or without --date, or --file")
    space = open_workspace()
    name = id or (
        trace.name_person(space, person) if person else trace.name_file(space, file or "")
    )
    found = trace.trace(space, name, options.parse_day(date, space.now))
    return found, ["From simulated data:"] * space.simulated + list(
        trace_tree.draw(trace_tree.outline(found))
    )


@checks.add("verify")
def verify(
    sample: Annotated[int, typer.Option(min=0, help="How many results to compute again.")] = 100,
    every: Annotated[bool, typer.Option("--all", help="Compute every result again.")] = False,
    head: Annotated[str | None, typer.Option(help="A head hash that was kept elsewhere.")] = None,
) -> Iterator[Reply]:
    """Check the ledger's chain, every stored file and model, MLflow's alias, and results."""
    from postureops.audit.verify import verify

    found = verify(open_workspace(), None if every else sample, head)
    checked, problems = found["checked"], found["problems"]
    summary = ", ".join(
        count(checked[name], *words)
        for name, words in (
            ("entries", ("ledger entry", "ledger entries")),
            ("objects", ("DVC object",)),
            ("models", ("model",)),
            ("results", ("result",)),
        )
    )
    intact = [
        "All is as it was recorded. Keep this head elsewhere, for --head:",
        f"  {found['head']}",
    ]
    yield found, [f"Checked {summary}.", *found["notes"], *(_cut(problems) or intact)]
    if problems:
        raise IntegrityError(f"the audit found {count(len(problems), 'problem')}")


@checks.add("export")
def export(
    file: Annotated[Path | None, typer.Argument(help="A new .zip; by default in reports/.")] = None,
) -> Reply:
    """Write one offline bundle: cards, reports, the ledger under pseudonyms, checksums."""
    from postureops.audit.bundle import export_bundle

    space = open_workspace()
    done = export_bundle(
        space, file or space.root / f"reports/audit-{space.now:%Y-%m-%d-%H%M%S}.zip"
    )
    verdict = "passed" if done["verified"] else "found problems, which it lists"
    return done, [
        f"The bundle is {done['file']}",
        f"Its SHA-256 is {done['sha256']}",
        f"Verification {verdict}.",
    ]


@commands.add("forget")
def forget(
    person: Annotated[str | None, typer.Argument(help="Their name, or an alias.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    finish: Annotated[bool, typer.Option("--finish", help="End an interrupted erasure.")] = False,
    by: options.By = None,
) -> Reply:
    """Erase a person from the workspace and its remotes. It cannot be undone."""
    from postureops.erasure import forget

    space = open_workspace()
    actor = identify(space, by)
    if finish or not person:
        if person or not finish:
            raise InputError("name a person, or give --finish alone")
        ended = forget.finish_erasures(space)
        return {"finished": ended}, [f"{count(ended, 'erasure')} finished."]
    if not yes:
        _ask_first(space, person)
    done = forget.forget(space, person, actor)
    return done, [
        f"Erasure {done['erasure']} is finished: {count(done['stored_files'], 'stored file')} and "
        f"{count(done['entries'], 'ledger entry', 'ledger entries')} are gone.",
        *_cut([f"Deleted {path}" for path in done["deleted"]]),
        *_cut([f"Rewrote {path}" for path in done["rewritten"]]),
        f"Models that learnt from them: {', '.join(done['models']) or 'none'}.",
        *(f"{key} is served until `postureops retrain` replaces it." for key in done["champions"]),
        "\nWhat it did not reach:",
        *_cut(done["beyond_reach"][:-1]),
        f"  {done['beyond_reach'][-1]}",
    ]


def _ask_first(space: "Workspace", name: str) -> None:
    from postureops.erasure.footprint import Footprint
    from postureops.erasure.user_files import Papers

    papers = Papers(found := Footprint(space, name))
    lines = [
        f"This erases {found.person['name']} for good: {count(len(found.files), 'stored file')}, "
        "with their results, answers and clips.",
        *_cut([f"It deletes {path}" for path in papers.doomed]),
        *_cut([f"It takes their rows and name out of {path}" for path in papers.rewritten]),
    ]
    print(printable("\n".join(lines)), "Type `yes` to go on: ", sep="\n", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("nothing was erased; answer `yes`, or give --yes")


def _cut(lines: list[str]) -> list[str]:
    more = [f"... and {len(lines) - _MAX_LINES:,} more"] * (len(lines) > _MAX_LINES)
    return [f"  {line}" for line in lines[:_MAX_LINES] + more]
