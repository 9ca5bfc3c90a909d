"""What a user can say about a file where the file itself leaves it open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from postureops.errors import InputError
from postureops.settings_parser import Between, override

_NUMBER = r"(-?\d+(?:\.\d+)?)"
FACTS = ("person", "date", "exercise", "view", "group", "label")


@dataclass(frozen=True)
class ReadOptions:
    fps: Annotated[float, Between(0.001, 10_000)] | None = None
    image_size: tuple[Annotated[float, Between(0.001, 100_000)], ...] | None = None
    padded: Literal["yes", "no"] | None = None  # whether 0 to 1 spans the picture made square
    time_unit: Literal["s", "ms"] | None = None
    layout: str | None = None
    axes: str | None = None
    mirror: bool = False
    stills: bool = False
    rename: dict[str, str] = field(default_factory=dict)
    tracks: dict[str, str] = field(default_factory=dict)  # those to keep, each with a name or ""
    seats: dict[str, tuple[float, ...]] = field(default_factory=dict)  # x and y, by name
    pose_models: str | None = None

    person: str | None = None
    date: str | None = None
    exercise: str | None = None
    view: str | None = None
    group: str | None = None
    label: str | None = None
    pattern: str | None = None
    manifest: str | None = None

    sheet: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    timezone: str | None = None  # in which a video's moment falls on a date
    decimal: Literal[".", ","] | None = None
    score_scale: tuple[float, ...] | None = None
    indicators: tuple[str, ...] = ()  # columns that must hold numbers


def parse_options(typed: Mapping[str, Any]) -> ReadOptions:
    """From what people type: `1920x1080`, `1-10`, and lists of `OLD=NEW` and of `TRACK=NAME`."""
    given = dict(typed)
    if isinstance(rate := given["fps"], str) and re.fullmatch(
        _NUMBER, rate := rate.replace(",", ".")
    ):
        given["fps"] = float(rate)
    given["tracks"] = dict(_split(text) for text in given.pop("track") or ())
    given["rename"] = dict(_split(text) for text in given["rename"] or ())
    if not all(given["rename"].values()):
        raise InputError("--rename takes OLD=NEW")
    for name, between, example in (
        ("image_size", "[x×,]", "1920x1080"),
        ("score_scale", "-", "1-10"),
    ):
        if text := given[name]:
            if not (ends := re.fullmatch(f"{_NUMBER}{between}{_NUMBER}", text.lower())):
                raise InputError(f"--{name.replace('_', '-')} reads like {example}, not {text!r}")
            given[name] = [float(end) for end in ends.groups()]
    return override(ReadOptions(), given)


def _split(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    return key.strip(), " ".join(value.split())
