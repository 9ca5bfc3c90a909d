"""Text, tables and progress bars for a person at a terminal. Users' text is never markup."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from postureops import progress

_MAX_ROWS = 40


@dataclass(frozen=True)
class Rows:
    """A table of the `columns` that are not empty throughout."""

    rows: Sequence[Mapping[str, Any]]
    columns: Sequence[str]
    when_empty: str = "Nothing yet."


Shown = Sequence[str | Rows]


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def describe(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(
            f"{describe(item)} {name.replace('_', ' ')}" for name, item in value.items()
        )
    if isinstance(value, list):
        return ", ".join(map(describe, value))
    if value is None or isinstance(value, bool):
        return "yes" * bool(value)
    return f"{round(value, 3):.10g}" if isinstance(value, float) else printable(str(value))


def show(parts: Shown) -> None:
    for part in parts:
        if isinstance(part, str):
            print(printable(part))
        elif part.rows:
            _show_table(part)
        else:
            print(part.when_empty)


def _show_table(part: Rows) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    rows = part.rows[:_MAX_ROWS]
    names = [name for name in part.columns if any(describe(row.get(name)) for row in rows)]
    table = Table(
        *(Column(name.replace("_", " "), overflow="fold") for name in names),
        box=None,
        pad_edge=False,
    )
    for row in rows:
        table.add_row(*(Text(describe(row.get(name))) for name in names))
    Console(width=None if sys.stdout.isatty() else 240).print(table)
    if len(part.rows) > len(rows):
        print(f"... and {len(part.rows) - len(rows):,} more; --json lists them all.")


@contextmanager
def showing_progress() -> Iterator[None]:
    """Bars on a terminal; in a log, one line as each job starts."""
    bars = _Bars() if sys.stderr.isatty() else None
    started: set[str] = set()

    def log(job: str, done: int, total: int) -> None:
        if job not in started:
            started.add(job)
            print(f"{job}...", file=sys.stderr, flush=True)

    try:
        with progress.listening(bars.update if bars else log):
            yield
    finally:
        if bars:
            bars.display.stop()


class _Bars:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        self.display = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self.tasks: dict[str, TaskID] = {}

    def update(self, job: str, done: int, total: int) -> None:
        if job not in self.tasks:
            self.display.start()
            self.tasks[job] = self.display.add_task(job, total=None)
        self.display.update(self.tasks[job], completed=done, total=total if done else None)


def tell_agreement(found: Mapping[str, Any]) -> str:
    return "ICC(2,1) is {icc:.2f}, over {raters} raters of {assessments:,} assessments.".format(
        **found
    )
