"""Taking one person's rows out of a sheet that holds others' too."""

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

from postureops.audit.mentions import Mentions
from postureops.errors import InputError
from postureops.readers.cells import clean_text
from postureops.readers.folders import read_head
from postureops.readers.headers import name_columns
from postureops.readers.sheets import Sheet, read_text, split_records
from postureops.readers.spreadsheet import read_sheet
from postureops.workspace.identify import to_stem


@dataclass
class Scrubber:
    """A row is theirs by its person, or where it names none, by its recording."""

    mentions: Mentions
    recordings: Collection[str]  # as stems
    rename: Mapping[str, str] = field(default_factory=dict)
    dropped: int = 0

    def scrub(self, path: Path) -> bytes | None:
        """The sheet without their rows or their name, or None if it has neither."""
        head = read_head(path)
        if head.startswith(b"PK\x03\x04"):
            return self._scrub_workbook(path)
        return self._scrub_parquet(path) if head.startswith(b"PAR1") else self._scrub_text(path)

    def _find_rows(self, sheet: Sheet) -> set[int]:
        rows: set[int] = set()
        with suppress(InputError):  # such as two columns of one name; mentions are still found
            names = name_columns(sheet.header, self.rename)[1] if len(sheet.cells) else []
            people, recordings = (
                clean_text(sheet.cells[names.index(name)]).dropna().to_dict()
                if name in names
                else {}
                for name in ("person", "recording")
            )
            rows |= {int(str(row)) for row, name in people.items() if self.mentions.is_name(name)}
            unnamed = recordings.keys() - people.keys()
            rows |= {
                int(str(row)) for row in unnamed if to_stem(recordings[row]) in self.recordings
            }
        self.dropped += len(rows)
        return rows

    def _scrub_text(self, path: Path) -> bytes | None:
        text, sheet = read_text(path), read_sheet(path)
        if not (rows := self._find_rows(sheet)):
            kept = text
        else:
            records, content = enumerate(split_records(text, sheet.separator), 1), io.StringIO()
            writer = csv.writer(content, delimiter=sheet.separator, lineterminator="\n")
            writer.writerows(record for number, record in records if number not in rows)
            kept = content.getvalue()
        kept = "\n".join(map(self.mentions.redact, kept.split("\n")))
        return None if kept == text else kept.encode("utf-8" if kept.isascii() else "utf-8-sig")

    def _scrub_parquet(self, path: Path) -> bytes | None:
        table, rows = pq.read_table(path), self._find_rows(read_sheet(path))
        if not rows:
            return None
        kept = table.filter([number not in rows for number in range(1, len(table) + 1)]).to_pandas()
        for name in kept.select_dtypes("category"):  # whose dictionary would keep the name
            kept[name] = kept[name].cat.remove_unused_categories()
        sink = pa.BufferOutputStream()
        pq.write_table(pa.Table.from_pandas(kept, preserve_index=False), sink)
        return bytes(sink.getvalue())

    def _scrub_workbook(self, path: Path) -> bytes | None:
        """Their rows are emptied. Formulas become their values, which saving would lose."""

        try:
            book, changed = (
                openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True),
                False,
            )
        except Exception as error:  # openpyxl lets its XML, zip and lookup errors through
            raise InputError(f"it is not a readable .xlsx workbook: {error}") from None
        for page in list(book.worksheets):
            rows = self._find_rows(read_sheet(path, page.title))
            if self.mentions.are_in(page.title) and len(book.worksheets) > 1:
                book.remove(page)
                changed = True
            for cell in (
                cell for row in page.iter_rows() for cell in row if cell.value is not None
            ):
                changed |= self._scrub_cell(cell, cell.row in rows)
            page.title = self.mentions.redact(page.title)[:31]
        book.save(content := io.BytesIO())
        return content.getvalue() if changed else None

    def _scrub_cell(self, cell: Any, is_theirs: bool) -> bool:
        value = None if is_theirs else self.mentions.redact_all(cell.value)
        if is_noted := bool(
            cell.comment and (is_theirs or self.mentions.are_in(cell.comment.text))
        ):
            cell.comment = None
        if is_changed := value != cell.value:
            cell.value = value
        if isinstance(value, str):
            cell.data_type = "s"
        return is_changed or is_noted
