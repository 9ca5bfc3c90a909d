"""The `postureops` command. Imports cost seconds, so each command makes its own."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

import postureops
from postureops_flows.cli import (
    audit,
    data,
    demo,
    library,
    loop,
    models,
    people,
    review,
    serving,
    status,
    study,
    users,
)
from postureops_flows.cli.frame import Group, state
from postureops_flows.processes.gc_settings import collect_seldom

app = Group(add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"postureops {postureops.__version__}")
        raise typer.Exit


@app.callback()
def start(
    workspace: Annotated[
        Path | None,
        typer.Option(
            "--workspace",
            "-w",
            envvar="POSTUREOPS_WORKSPACE",
            help="By default, the one you are in.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Posture classes and movement quality scores that say how sure they are.

    Start with `postureops demo`, or with `init`, `ingest`, `retrain` and `score`.
    """
    state.workspace, state.as_json = workspace, as_json


for commands in (
    demo.commands,
    loop.commands,
    status.commands,
    serving.commands,
    audit.commands,
    study.commands,
    library.commands,
):
    app.add_typer(commands)
app.add_typer(data.commands, name="data", help="Versions, bad rows, retraction and the DVC remote.")
app.add_typer(review.commands, name="review", help="The instructors' queue.")
app.add_typer(people.commands, name="people", help="The roster, strangers and merging.")
app.add_typer(audit.checks, name="audit", help="Proof that nothing was altered.")
app.add_typer(users.commands, name="users", help="Accounts for the web app and its API.")
app.add_typer(models.commands, name="models", help="Registered versions and champions.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    collect_seldom()
    app(prog_name="postureops")
