"""What all commands share: the workspace, `--json`, progress bars and exit statuses."""

import functools
import getpass
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from postureops.errors import InputError, PostureopsError, explaining_a_full_disk
from postureops_flows.cli import reading
from postureops_flows.cli.display import Shown, printable, show, showing_progress

if TYPE_CHECKING:
    from postureops.identity.actors import Actor
    from postureops.workspace.folder import Workspace

# A command returns its JSON value, and what to show a person instead.
Reply = tuple[Any, Shown]
Command = Callable[..., Reply | Iterator[Reply]]

_JSON = inspect.Parameter(
    "as_json",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--json", help="Print one JSON value.")],
)


@dataclass
class State:
    workspace: Path | None = None
    as_json: bool = False


state = State()


def open_workspace() -> "Workspace":
    from postureops.workspace.folder import Workspace

    return Workspace(state.workspace) if state.workspace else Workspace.find(Path.cwd())


def identify(space: "Workspace", typed: str | None) -> "Actor":
    """A typed name; else the account of POSTUREOPS_TOKEN; else the login's name, as if typed."""
    from postureops.identity.actors import Actor

    if typed is not None or not (token := os.environ.get("POSTUREOPS_TOKEN")):
        return Actor.from_typed(getpass.getuser() if typed is None else typed)
    from postureops.identity.credentials import find_holder

    if account := find_holder(space, "token", token):
        return account
    raise InputError("the token in POSTUREOPS_TOKEN is unknown, expired or revoked")


class Group(typer.Typer):
    def __init__(self, **options: Any) -> None:
        super().__init__(no_args_is_help=True, rich_markup_mode="markdown", **options)

    def add(self, name: str) -> Callable[[Command], None]:
        """Register a command. It gains `--json`, and the reading options if it takes `reading`."""

        def register(job: Command) -> None:
            own = inspect.signature(job).parameters
            parameters = [parameter for key, parameter in own.items() if key != "reading"]
            parameters += [_JSON, *(reading.PARAMETERS if "reading" in own else ())]

            def call(**arguments: Any) -> Reply | Iterator[Reply]:
                options = {"reading": reading.take_options(arguments)} if "reading" in own else {}
                return job(**arguments, **options)

            def run(as_json: bool, **arguments: Any) -> None:
                _run(functools.partial(call, **arguments), as_json or state.as_json)

            vars(run)["__signature__"] = inspect.Signature(parameters)
            run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
            run.__doc__ = job.__doc__
            self.command(name)(run)

        return register


def _run(job: Callable[[], Reply | Iterator[Reply]], as_json: bool) -> None:
    """A command that yields its reply goes on once that is shown."""
    has_replied = False
    indent = 1 if sys.stdout.isatty() else None  # it makes large values ten times as slow
    try:
        with explaining_a_full_disk(), redirect_stdout(sys.stderr), showing_progress():
            reply = job()
            replies = iter([reply]) if isinstance(reply, tuple) else reply
            value, shown = next(replies, (None, ()))
        show([json.dumps(value, indent=indent)] if as_json else shown)
        has_replied = True
        sys.stdout.flush()
        next(replies, None)
    except (PostureopsError, OSError) as error:
        typer.echo(f"error: {printable(str(error))}", err=True)
        if as_json and not has_replied:
            typer.echo(json.dumps({"error": str(error)}))
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
