"""Running unattended."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from postureops.errors import InputError, PostureopsError
from postureops_flows.cli.frame import Group, Reply, open_workspace
from postureops_flows.words import count

commands = Group()


@commands.add("up")
def up(
    only: Annotated[
        list[str] | None, typer.Option(help="Start just `web`, `prefect` or `mlflow`. Repeatable.")
    ] = None,
) -> Iterator[Reply]:
    """Start the web app, Prefect and MLflow on this machine, until Ctrl-C."""
    from postureops.access.accounts import list_accounts
    from postureops_flows.services import PARTS, Services

    if unknown := set(only or ()) - set(PARTS):
        raise InputError(f"--only takes {', '.join(PARTS)}, not {min(unknown)!r}")
    space = open_workspace()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Services(space) as services:
        services.start([part for part in PARTS if part in (only or PARTS)])
        found = services.addresses
        notes = {"prefect": f"  (its password is in {services.prefect.profile})"}
        lines = [f"{part:<9}{found[part]}{notes.get(part, '')}" for part in sorted(found)[::-1]]
        lines += ["Nobody can sign in yet; see `postureops users add --help`."] * (
            not list_accounts(space)
        )
        yield found, [*lines, "Ctrl-C stops them."]
        services.watch()


@commands.add("notify")
def notify() -> Reply:
    """Tell each instructor with work how much waits, at most once a day."""
    from postureops.teaching.messages import tell_instructors

    done = tell_instructors(open_workspace())
    if done["failed"]:
        raise PostureopsError(
            f"{count(done['sent'], 'message')} sent, but {'; '.join(done['failed'])}"
        )
    return done, [f"{count(done['sent'], 'message')} sent."]
