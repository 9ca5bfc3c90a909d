"""CSV files that a spreadsheet program opens without running anything."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from postureops.files import write_atomically

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def defuse(value: Any) -> Any:
    """Text that would be read as a formula gets an apostrophe, which our readers take off again."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[Any, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(defuse, columns))
    writer.writerows([defuse(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[Any, Any]]) -> None:
    """Excel needs a byte-order mark to read accents, so there is one where there are any."""
    text = to_csv(columns, rows)
    write_atomically(path, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
