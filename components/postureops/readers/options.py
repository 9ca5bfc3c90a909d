"""What a user can say about a file where the file itself leaves it open."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from postureops.overrides import Between

FACTS = ("person", "date", "exercise", "view", "group", "label")


@dataclass(frozen=True)
class ReadOptions:
    fps: Annotated[float, Between(0.001, 10_000)] | None = None
    image_size: tuple[Annotated[float, Between(0.001, 100_000)], ...] | None = None
    time_unit: Literal["s", "ms"] | None = None
    layout: str | None = None
    axes: str | None = None
    mirror: bool = False
    stills: bool = False
    rename: dict[str, str] = field(default_factory=dict)
    tracks: dict[str, str] = field(default_factory=dict)  # those to keep, each with a name or ""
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
    decimal: Literal[".", ","] | None = None
    score_scale: tuple[float, ...] | None = None
    indicators: tuple[str, ...] = ()  # columns that must hold numbers
