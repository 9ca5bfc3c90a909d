"""Options that several commands take."""

import tomllib
from datetime import date, datetime
from enum import StrEnum
from functools import reduce
from typing import Annotated, Any

import typer

from postureops.errors import InputError
from postureops.settings_parser import merge


class ModelName(StrEnum):
    POSTURE = "posture"
    QUALITY = "quality"


Preset = Annotated[str | None, typer.Option(help="`default`, or `paper` for the published recipe.")]
Dataset = Annotated[
    str | None, typer.Option(help="A version's number or hash; by default the latest.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting for this run."),
]


By = Annotated[
    str | None,
    typer.Option(help="Who does it; by default POSTUREOPS_TOKEN's account, or your login."),
]


def parse_changes(assignments: list[str] | None) -> dict[str, Any]:
    """`quality.members=3` as nested settings. A value that is not TOML is text."""
    changes: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        changes = merge(
            changes,
            reduce(lambda inner, name: {name: inner}, reversed(key.strip().split(".")), value),
        )
    return changes


def parse_day(text: str | None, now: datetime) -> str | None:
    try:
        return text and (now.date() if text == "today" else date.fromisoformat(text)).isoformat()
    except ValueError:
        raise InputError(f"a day reads like 2026-03-14 or `today`, not {text!r}") from None
