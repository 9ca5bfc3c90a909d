"""Options that several commands take."""

import re
import tomllib
from datetime import date
from enum import StrEnum
from functools import reduce
from typing import Annotated, Any

import typer

from postureops.errors import InputError
from postureops.overrides import merge, override
from postureops.readers.options import ReadOptions

_READING = "Reading files"


class ModelName(StrEnum):
    POSTURE = "posture"
    QUALITY = "quality"


Preset = Annotated[str | None, typer.Option(help="`default`, or `paper` for the published recipe.")]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting for this run."),
]
DateOrder = Annotated[
    str | None,
    typer.Option(help="`dmy` or `mdy`, for dates like 01/02/2026.", rich_help_panel=_READING),
]
Decimal = Annotated[
    str | None, typer.Option(help="`.` or `,`, for numbers like 1,234.", rich_help_panel=_READING)
]
ScoreScale = Annotated[
    str | None,
    typer.Option(
        metavar="WORST-BEST",
        help="The scale of the scores, such as `1-10`.",
        rich_help_panel=_READING,
    ),
]


def to_read_options(
    date_order: str | None, decimal: str | None, score_scale: str | None
) -> ReadOptions:
    ends = re.fullmatch(r"(-?\d+(?:\.\d+)?)-(-?\d+(?:\.\d+)?)", score_scale or "")
    if score_scale and not ends:
        raise InputError(f"--score-scale reads like 1-10, not {score_scale!r}")
    scale = [float(end) for end in ends.groups()] if ends else None
    return override(
        ReadOptions(), {"date_order": date_order, "decimal": decimal, "score_scale": scale}
    )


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


def parse_day(text: str | None) -> str | None:
    try:
        return text and (date.today() if text == "today" else date.fromisoformat(text)).isoformat()
    except ValueError:
        raise InputError(f"a day reads like 2026-03-14 or `today`, not {text!r}") from None
