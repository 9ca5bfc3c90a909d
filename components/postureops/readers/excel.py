"""Excel workbooks."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from postureops.errors import InputError
from postureops.readers.limits import MAX_JSON_BYTES
from postureops.readers.sheets import HEADER_WITHIN, Record, Sheet, rank_header, to_sheet


def read_xlsx(path: Path, name: str | None) -> Sheet:
    """The sheet called `name`, or the only one that holds a table."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file:
            if sum(part.file_size for part in archive.infolist()) > MAX_JSON_BYTES:
                raise InputError(
                    f"it unpacks to over {MAX_JSON_BYTES // 2**20} MB, the limit; save it as CSV"
                )
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return to_sheet(_read_records(_choose(book.worksheets, name)))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets its XML, zip and lookup errors through
        raise InputError(f"it is not a readable .xlsx workbook: {error}") from None


def _choose(sheets: list[Any], name: str | None) -> Any:
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    if name:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    else:
        ranks = [
            max(map(rank_header, islice(_read_records(s), HEADER_WITHIN)), default=(0, 0))
            for s in sheets
        ]
        chosen = [s for s, rank in zip(sheets, ranks, strict=True) if rank[0] > 1] or [
            sheets[ranks.index(max(ranks))]
        ]
    if len(chosen) != 1:
        raise InputError(f"it has the sheets {titles}; choose one with --sheet")
    return chosen[0]


def _read_records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()
    for row in sheet.iter_rows(values_only=True):
        yield list(map(_to_text, row))


def _to_text(cell: object) -> str:
    if isinstance(cell, float) and cell % 1:
        return f"{cell:.15e}"  # so that 1.234 is never taken for a thousand and more
    return "" if cell is None else str(cell)
