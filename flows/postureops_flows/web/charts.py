"""The geometry of the pages' charts, in percent of their width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from postureops.instructor.progress.gradebook import Day


@dataclass(frozen=True)
class Timeline:
    points: list[tuple[float, float, Day]]
    line: str
    intervals: str
    levels: list[tuple[float, int]]
    dates: list[tuple[float, str]]


def trace(values: Sequence[float | None], least: float = 0) -> list[tuple[float, float]]:
    """A small line that fills its box, but makes no less of a range than `least` of it."""
    known = [(n, value) for n, value in enumerate(values) if value is not None]
    low, high = (end((value for _, value in known), default=0) for end in (min, max))
    span, step = max(high - low, least) or 1, 100 / max(len(values) - 1, 1)
    return [
        (round(n * step, 1), round(50 - 80 * (v - (low + high) / 2) / span, 1)) for n, v in known
    ]


def join(points: Sequence[tuple[float, float]]) -> str:
    return " ".join([f"{x},{y}" for x, y in points])


def plot_scores(days: Sequence[Day]) -> Timeline:
    """Against the calendar, or in order where some have no date."""
    days = [day for day in days if day.score is not None]
    dated = all(day.date for day in days)
    steps = [date.fromisoformat(d.date).toordinal() if dated else n for n, d in enumerate(days)]
    ends = [end for day in days for end in (day.score, day.low, day.high) if end is not None]
    bottom = min(20 * math.floor(min(ends) / 20), 60)

    def to_x(step: int) -> float:
        return round(100 * (step - steps[0]) / span, 2) if (span := steps[-1] - steps[0]) else 50

    def to_y(score: float | None) -> float:
        return round(100 * (100 - (score or 0)) / (100 - bottom), 2)

    points = [(to_x(step), to_y(day.score), day) for step, day in zip(steps, days, strict=True)]
    marked = {steps[0], (steps[0] + steps[-1]) // 2, steps[-1]} if dated else ()
    return Timeline(
        points,
        join([(x, y) for x, y, _ in points]),
        "".join(f"M{x},{to_y(d.low)}V{to_y(d.high)}" for x, _, d in points if d.low is not None),
        [(to_y(level), level) for level in range(bottom, 101, 20)],
        [(to_x(step), date.fromordinal(step).isoformat()) for step in sorted(marked)],
    )
