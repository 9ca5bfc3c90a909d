"""CSV and Parquet files as grids of cells, under a header, indexed by row number."""

import csv
import io
import re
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

_SEPARATORS = "\t;|,"  # the comma comes last, since it may be a decimal mark
HEADER_WITHIN = 50  # rows
_CHUNK = 10_000
_MIN_NUMBERS = 6
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")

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
    top = text[: 2**20].splitlines()[:HEADER_WITHIN]

    def rank(separator: str) -> tuple[int, ...]:
        """The known names that it sets apart, then whether it splits most rows."""
        rows = [line.split(separator) for line in top if line.strip()] or [[]]
        split = sum(len(row) > 1 for row in rows)
        return max(rank_header(row)[0] for row in rows), 2 * split > len(rows), split > 0

    separator = max(_SEPARATORS, key=rank)
    sheet = to_sheet(split_records(text, separator))
    sheet.separator = separator
    return sheet


def to_sheet(records: Iterator[Record], header: Record | None = None, first_row: int = 1) -> Sheet:
    """Gather the rows under `header`, or else find it below any titles.

    A file that is all numbers from its first row gets an empty header.
    """
    top = list(islice(records, HEADER_WITHIN))
    at = -1
    if header is None:
        at = max(range(len(top)), key=lambda number: rank_header(top[number]), default=0)
        header = top[at] if top else []
        if top and _is_data(top, at):
            at = next(n for n, row in enumerate(top) if _count_numbers(row) >= _MIN_NUMBERS) - 1
            header = []
    width = len(header) or max(map(len, top), default=0)
    check_shape(0, width)
    numbered = enumerate(chain(top[at + 1 :], records), first_row + at + 1)
    rows = ((number, row) for number, row in numbered if any(map(str.strip, row)) and row != header)
    faults: dict[int, str] = {}
    parts: list[pd.DataFrame] = []
    while chunk := dict(islice(rows, _CHUNK)):
        check_shape(_CHUNK * len(parts), width)
        faults |= _fit_rows(chunk, width)
        columns = (
            pa.array(cells, pa.large_string()) for cells in zip(*chunk.values(), strict=True)
        )
        parts.append(
            pd.DataFrame({i: pd.array(c, "str") for i, c in enumerate(columns)}, list(chunk))
        )
    return Sheet(header, pd.concat(parts) if parts else pd.DataFrame(), faults)


def rank_header(record: Iterable[str]) -> tuple[int, int]:
    """How much a row looks like the header: its known names, then its words."""
    cells = list(filter(str.strip, islice(record, 500)))
    words = [cell for cell in filter(_LETTER.search, cells) if not _NUMBER.fullmatch(cell)]
    return sum(map(is_known, words)) if len(cells) > 1 else 0, len(words)


def _count_numbers(record: Record) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in record)


def _is_data(top: list[Record], best: int) -> bool:
    """Whether even the likeliest header is a row of numbers, or a mere title above such rows."""
    known, words = rank_header(top[best])
    return known < 2 and max(map(_count_numbers, top)) >= max(_MIN_NUMBERS, 3 * words)


def split_records(text: str, separator: str) -> Iterator[Record]:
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
