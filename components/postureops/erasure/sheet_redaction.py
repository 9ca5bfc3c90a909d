"""Taking one person's rows out of a sheet, and leaving everybody else's as they are."""

import csv
import io
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from postureops.errors import InputError
from postureops.identity.name_matching import Mentions, may_hold
from postureops.ingestion.pseudonymise import to_stem
from postureops.readers.cells import clean_text
from postureops.readers.folders import read_head
from postureops.readers.headers import name_columns
from postureops.readers.sheets import Sheet, read_text, split_records
from postureops.readers.spreadsheet import read_sheet
from postureops.reports.spreadsheets import encode_csv

_NAMING = ("person", "rater")


@dataclass
class Scrubber:
    """A row is theirs by its person, or where it names none, by its recording or by `owns`."""

    sure: Mentions
    loose: Mentions
    recordings: Collection[str]  # as stems
    rename: Mapping[str, str] = field(default_factory=dict)
    owns: str | None = None  # the workbook's sheet that is known to be theirs; "" for the only one
    dropped: int = 0
    kept: int = 0
    is_doubtful: bool = False  # something that may be their name is left

    def scrub(self, path: Path) -> bytes | None:
        """The sheet without their rows or their full name, or None if it has neither."""
        head = read_head(path)
        if head.startswith(b"PK\x03\x04"):
            return self._scrub_workbook(path)
        return self._scrub_parquet(path) if head.startswith(b"PAR1") else self._scrub_text(path)

    def _sort_rows(self, sheet: Sheet, is_owned: bool) -> tuple[set[int], set[int]]:
        """The numbers of their rows, and of the columns that name people and are not edited."""
        names: list[str] = []
        with suppress(InputError):  # such as two columns of one name
            names = name_columns(sheet.header, self.rename)[1] if len(sheet.cells) else []
        people, recordings = (
            clean_text(sheet.cells[names.index(name)]).dropna().to_dict() if name in names else {}
            for name in ("person", "recording")
        )
        rows = {row for row, name in people.items() if self.sure.is_name(name)}
        rows |= {
            r
            for r in recordings.keys() - people.keys()
            if to_stem(recordings[r]) in self.recordings
        }
        if not people:  # a column under some other heading may still hold their full name
            texts = sheet.cells.select_dtypes(exclude="number").astype("str")
            theirs = [
                t
                for t in set(map(str, texts.to_numpy().ravel()))
                if self.sure.is_name(t) and self.sure.are_in(t)
            ]
            rows |= set(sheet.cells.index[texts.isin(theirs).any(axis=1) | is_owned])
        self.dropped, self.kept = self.dropped + len(rows), self.kept + len(sheet.cells) - len(rows)
        self.is_doubtful |= any(map(self.loose.are_in, sheet.header))
        return {int(str(row)) for row in rows}, {
            n for n, name in enumerate(names) if name in _NAMING
        }

    def _scrub_cell(self, text: Any, is_free: bool) -> Any:
        if isinstance(text, str) and self.loose.are_in(text):
            text = self.sure.redact(text) if is_free else text
            names = self.loose if is_free or self.loose.is_name(text) else self.sure
            self.is_doubtful |= names.are_in(text)
        return text

    def _scrub_text(self, path: Path) -> bytes | None:
        text = read_text(path)
        if self.owns is None and not may_hold(text, [*self.loose.names, *self.recordings]):
            return None  # unparsed, since an inbox may hold a year of others' recordings
        sheet = read_sheet(path)
        rows, naming = self._sort_rows(sheet, self.owns is not None)
        if not rows and not self.loose.are_in(text):
            return None
        records = list(split_records(text, sheet.separator))
        kept = [
            [
                self._scrub_cell(cell, n not in naming and record != sheet.header)
                for n, cell in enumerate(record)
            ]
            for number, record in enumerate(records, 1)
            if number not in rows
        ]
        csv.writer(
            content := io.StringIO(), delimiter=sheet.separator, lineterminator="\n"
        ).writerows(kept)
        return None if kept == records else encode_csv(content.getvalue())

    def _scrub_parquet(self, path: Path) -> bytes | None:
        table = pq.read_table(path)
        rows, _ = self._sort_rows(read_sheet(path), self.owns is not None)
        kept = table.filter([number not in rows for number in range(1, len(table) + 1)]).to_pandas()
        for name in kept.select_dtypes("category"):  # whose dictionary would keep the name
            kept[name] = kept[name].cat.remove_unused_categories()
        for name in kept.select_dtypes(exclude="number"):
            self.is_doubtful |= any(
                map(self.loose.are_in, kept[name].dropna().astype(str).unique())
            )
        pq.write_table(
            pa.Table.from_pandas(kept, preserve_index=False), sink := pa.BufferOutputStream()
        )
        return bytes(sink.getvalue()) if rows else None

    def _scrub_workbook(self, path: Path) -> bytes | None:
        """Their rows are emptied. Formulas become their values, which saving would lose."""
        try:
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True)
        except Exception as error:  # openpyxl lets its XML, zip and lookup errors through
            raise InputError(f"it is not a readable .xlsx workbook: {error}") from None
        changed = False
        for page in book.worksheets:
            is_owned = self.owns is not None and (
                len(book.worksheets) == 1 or self.owns.casefold() == page.title.casefold()
            )
            sheet = read_sheet(path, page.title)
            rows, naming = self._sort_rows(
                sheet, is_owned or (self.sure.is_name(page.title) and self.sure.are_in(page.title))
            )
            first = min(sheet.cells.index, default=0)
            for cell in (
                cell for row in page.iter_rows() for cell in row if cell.value is not None
            ):
                is_free = cell.column - 1 not in naming and cell.row != first - 1
                changed |= self._edit(
                    cell, None if cell.row in rows else self._scrub_cell(cell.value, is_free)
                )
            title, page.title = page.title, self._scrub_cell(page.title, True)[:31]
            changed |= title != page.title
        book.save(content := io.BytesIO())
        return content.getvalue() if changed else None

    def _edit(self, cell: Any, value: Any) -> bool:
        if is_noted := bool(
            cell.comment and (value is None or self.loose.are_in(cell.comment.text))
        ):
            cell.comment = None
        if is_changed := bool(value != cell.value):
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
        return is_changed or is_noted
