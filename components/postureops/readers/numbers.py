"""Numbers as people and spreadsheets write them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from postureops.errors import InputError

EMPTY = (
    "", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "<na>", "nat",
    "-", "--", "\u2013", "\u2014", ".", "?",
)  # fmt: skip
_DIGITS = (
    r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)(?:{mark}\d*)?|{mark}\d+)(?:e[+-]?\d+)?"
)
_NO_TEXT, _NULL = (pa.scalar(text, pa.large_string()) for text in ("", None))
_GROUP = {".": ",", ",": "."}
_FORMS = {mark: _DIGITS.format(mark=f"[{mark}]", group=f"[{_GROUP[mark]}]") for mark in _GROUP}


def parse_numbers(
    columns: Mapping[str, pd.Series], decimal: str | None, separator: str
) -> dict[str, tuple[pd.Series, pd.Series]]:
    """For each column: its values, and the cells that hold something other than a number.

    `1,234` follows the decimal mark that its column, or else the file, plainly uses.
    """
    if decimal != "," and separator != ";":
        quick = {name: _cast(cells) for name, cells in columns.items()}
    else:
        quick = {
            name: None if cells.dtype == "str" else _cast(cells) for name, cells in columns.items()
        }
    texts = {name: _Text(columns[name]) for name, values in quick.items() if values is None}
    marks = {mark for text in texts.values() if text.is_numeric() for mark in text.marks}
    if any(values is not None and (values % 1 > 0).any() for values in quick.values()):
        marks.add(".")
    return {
        name: (values, columns[name][:0])
        if values is not None
        else texts[name].parse(name, decimal, marks)
        for name, values in quick.items()
    }


def _cast(cells: pd.Series) -> pd.Series | None:
    """The fast way, for columns that are numbers already or are written plainly."""
    try:
        values = pa.array(cells)
        if cells.dtype == "str":
            values = pc.if_else(pc.equal(values, _NO_TEXT), _NULL, values)
        values = values.cast(pa.float64(), safe=False)
    except (pa.ArrowException, ValueError):
        return None
    return pd.Series(values.to_numpy(zero_copy_only=False), cells.index)


class _Text:
    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells.astype("str").fillna("")
        text = self.cells.str.normalize("NFKC").str.strip().str.lower().str.replace("\u2212", "-")
        self.filled = ~text.isin(EMPTY)
        text = text.str.replace("(\\d)[ \u00a0\u202f'’](\\d{3})", r"\1\2", regex=True)
        self.text = text.str.lstrip("'").str.rstrip("%° \u00a0")
        self.fits = {mark: self.text.str.fullmatch(form) for mark, form in _FORMS.items()}
        self.marks = {mark for mark in _GROUP if (self.fits[mark] & ~self.fits[_GROUP[mark]]).any()}

    def is_numeric(self) -> bool:
        return bool(2 * (self.fits["."] | self.fits[","]).sum() >= self.filled.sum())

    def parse(
        self, name: str, decimal: str | None, file_marks: set[str]
    ) -> tuple[pd.Series, pd.Series]:
        marks = {decimal} if decimal else self.marks or file_marks
        unclear = self.fits["."] & self.fits[","] & self.text.str.contains("[.,]")
        if len(marks) != 1 and unclear.any() and self.is_numeric():
            row = unclear.index[unclear][0]
            raise InputError(
                f"row {row}, column {name}: {self.cells[row]!r} may hold a decimal mark or a "
                "thousands mark; settle it with --decimal . or --decimal ,"
            )
        values = pd.Series(np.nan, self.text.index)
        for mark in sorted(_GROUP, key=lambda mark: mark in marks):  # the file's own mark wins
            plain = self.text[self.fits[mark]].str.replace(_GROUP[mark], "").str.replace(mark, ".")
            values[self.fits[mark]] = _cast(plain)
        return values, self.cells[self.filled & values.isna()]
