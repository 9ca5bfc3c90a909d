"""CSV and xlsx files that a spreadsheet program opens without running anything."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from postureops.files import write_atomically

Rows = Iterable[Mapping[Any, Any]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def defuse(value: Any) -> Any:
    """Text that would be read as a formula gets an apostrophe, which our readers take off again."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def mark_simulated(columns: Sequence[str], rows: Rows) -> tuple[list[str], list[dict[str, Any]]]:
    return [*columns, "simulated"], [{**row, "simulated": True} for row in rows]


def to_csv(columns: Sequence[str], rows: Rows) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(defuse, columns))
    writer.writerows([defuse(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def encode_csv(text: str) -> bytes:
    """Excel needs a byte-order mark to read accents, so there is one where there are any."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_csv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    write_atomically(path, encode_csv(to_csv(columns, rows)))


def to_xlsx(sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> bytes:
    """A workbook of tables by title, in which text is never a formula or a link."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for title, (columns, rows) in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
            sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 0, [row.get(name) for name in columns])
            sheet.set_column(0, len(columns), 13)
            sheet.freeze_panes(1, 0)
    return content.getvalue()
