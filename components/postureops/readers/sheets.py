"""CSV and Parquet files as grids of cells, under a header, indexed by row number."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from postureops.errors import InputError
from postureops.readers.headers import is_known
from postureops.readers.limits import check_shape

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_CHUNK = 10_000

Record = list[str]


@dataclass
class Sheet:
    """`cells` has the columns 0, 1, 2...; rows are numbered as a spreadsheet program shows them."""

    header: list[str]
    cells: pd.DataFrame
    faults: dict[int, str] = field(default_factory=dict)
    separator: str = ""


def read_text(path: Path) -> str:
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8")
    return text.removeprefix("\ufeff")


def read_parquet(path: Path) -> Sheet:
    try:
        file = pq.ParquetFile(path)
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        cells = table.to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is not a readable Parquet file: {error}") from None
    cells = cells.set_axis(range(cells.shape[1]), axis=1).set_axis(range(1, len(cells) + 1))
    return Sheet(table.column_names, cells)


def read_csv(path: Path) -> Sheet:
    text = read_text(path)
    top = text[: 2**20].splitlines()[:_HEADER_WITHIN]
    separator = max(
        _SEPARATORS, key=lambda mark: max((_rank(line.split(mark)) for line in top), default=(0, 0))
    )
    sheet = to_sheet(_split(text, separator))
    sheet.separator = separator
    return sheet


def to_sheet(records: Iterator[Record]) -> Sheet:
    """Find the header below any titles, and gather the rows under it."""
    top = list(islice(records, _HEADER_WITHIN))
    at = max(range(len(top)), key=lambda number: _rank(top[number]), default=0)
    header = top[at] if top else []
    check_shape(0, len(header))
    numbered = enumerate(chain(top[at + 1 :], records), at + 2)
    rows = ((number, row) for number, row in numbered if any(map(str.strip, row)) and row != header)
    faults: dict[int, str] = {}
    parts: list[pd.DataFrame] = []
    while chunk := dict(islice(rows, _CHUNK)):
        check_shape(_CHUNK * len(parts), len(header))
        faults |= _fit_rows(chunk, len(header))
        columns = (
            pa.array(cells, pa.large_string()) for cells in zip(*chunk.values(), strict=True)
        )
        parts.append(
            pd.DataFrame({i: pd.array(c, "str") for i, c in enumerate(columns)}, list(chunk))
        )
    return Sheet(header, pd.concat(parts) if parts else pd.DataFrame(), faults)


def _rank(record: Iterable[str]) -> tuple[int, int]:
    """How much a row looks like the header: its known names, then its words."""
    cells = [cell for cell in islice(record, 500) if cell.strip()]
    known = sum(map(is_known, cells)) if len(cells) > 1 else 0
    return known, sum(any(map(str.isalpha, cell)) for cell in cells)


def _split(text: str, separator: str) -> Iterator[Record]:
    done = 0
    try:
        for record in csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
        ):
            done += 1
            yield record
    except csv.Error as error:
        raise InputError(
            f"row {done + 1} has a stray or unclosed quotation mark ({error})"
        ) from None


def _fit_rows(rows: dict[int, Record], width: int) -> dict[int, str]:
    """Pad short rows, and cut long ones, which are faults unless the extra cells are empty."""
    faults = {}
    for number, row in rows.items():
        if len(row) != width:
            if any(map(str.strip, row[width:])):
                faults[number] = f"it has {len(row)} cells, and the header has {width}"
            row[:] = row[:width] + [""] * (width - len(row))
    return faults
