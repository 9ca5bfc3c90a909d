"""Running unattended."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from postureops.errors import InputError, IntegrityError, PostureopsError
from postureops_flows.cli.display import show
from postureops_flows.cli.frame import Group, Reply, open_workspace
from postureops_flows.orchestration.wording import count, tell_drift

commands = Group()


@commands.add("up")
def up(
    only: Annotated[
        list[str] | None,
        typer.Option(help="Just `web`, `prefect`, `mlflow` or `deployments`. Repeatable."),
    ] = None,
) -> Iterator[Reply]:
    """Start the web app, Prefect, MLflow and the daily schedule on this machine, until Ctrl-C."""
    from postureops.identity.accounts import list_accounts
    from postureops.workspace.run_status import has_missed_a_day
    from postureops_flows.cli.supervisor import PARTS, Services

    if unknown := set(only or ()) - set(PARTS):
        raise InputError(f"--only takes {', '.join(PARTS)}, not {min(unknown)!r}")
    space = open_workspace()
    is_behind = has_missed_a_day(space)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Services(space) as services:
        services.start([part for part in PARTS if part in (only or PARTS)])
        found = services.addresses
        notes = {"prefect": f"  (its password is in {services.prefect.profile})"}
        lines = [f"{part:<9}{found[part]}{notes.get(part, '')}" for part in sorted(found)[::-1]]
        if "deployments" in (only or PARTS):
            lines += ["The last daily run is still due, so it starts now."] * is_behind
            lines.append(
                f"The daily run is at {space.settings.daily.at}, "
                f"{space.settings.zone}. To retrain through Prefect:"
            )
            profile = f"source {shlex.quote(str(services.prefect.profile))} && " * (
                "prefect" in found
            )
            lines.append(f"  {profile}prefect deployment run retrain/{space.id} -p seed=1")
        lines += ["Nobody can sign in yet; see `postureops users add --help`."] * (
            not list_accounts(space)
        )
        yield found, [*lines, "Ctrl-C stops them."]
        services.watch()


@commands.add("notify")
def notify() -> Reply:
    """Tell each instructor with work how much waits, at most once a day."""
    from postureops.operations.notifications import tell_instructors

    done = tell_instructors(open_workspace())
    if done["failed"]:
        raise PostureopsError(
            f"{count(done['sent'], 'message')} sent, but {'; '.join(done['failed'])}"
        )
    return done, [f"{count(done['sent'], 'message')} sent."]


@commands.add("daily")
def daily() -> Reply:
    """Do the daily run now: the inbox, scores, drift, any retrain, and messages."""
    from postureops.workspace.run_status import list_runs
    from postureops_flows.orchestration.client import Orchestrator
    from postureops_flows.web.background_jobs import run_daily

    space = open_workspace()
    try:
        with Orchestrator(space) as prefect:
            lines = run_daily(prefect)
    except PostureopsError:  # the other steps have run, and what they did matters
        last = list_runs(space).get("daily", {})
        show(last["summary"][:-1] if last.get("state") == "failed" else [])
        raise
    return {"summary": lines}, lines


@commands.add("drift")
def drift() -> Reply:
    """Measure how far each champion's inputs, abstentions and spot checks have moved."""
    from postureops.operations.drift import watch_drift

    found = watch_drift(open_workspace())
    lines = []
    for kind, model in found.items():
        lines.append(f"{kind}/{model['version']} {tell_drift(model)}.")
        for one in model["signals"]:
            effect = (
                ""
                if one["effect"] is None
                else f" Effect {one['effect']:.2f}, limit {one['limit']:g}."
            )
            lines.append(f"  {one['name']:<13}{one['words']}{effect}")
    return found, lines or ["There is no champion to watch."]


@commands.add("backup")
def backup(file: Annotated[Path, typer.Argument(help="A new .tar file.")]) -> Reply:
    """Write the whole workspace to one file. It holds names, so keep it safe."""
    from postureops.operations.backup import back_up

    done = back_up(open_workspace(), file)
    return done, [
        f"The backup is {file} ({done['bytes'] / 2**20:,.1f} MB). "
        f"Its ledger's head is {done['head']}"
    ]


@commands.add("restore")
def restore(
    file: Path,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    standalone: Annotated[
        bool, typer.Option("--standalone", help="Leave the servers that it used.")
    ] = False,
) -> Iterator[Reply]:
    """Unpack a backup as a workspace, and verify it there."""
    from postureops.audit.verify import verify
    from postureops.operations.backup import restore

    found = verify(space := restore(file, folder, standalone))
    verdict = "verifies" if found["ok"] else "has problems:"
    yield (
        {"workspace": str(space.root), **found},
        [f"{space.root} is restored, and {verdict}", *found["problems"][:40]],
    )
    if not found["ok"]:
        raise IntegrityError(f"the audit found {count(len(found['problems']), 'problem')}")
