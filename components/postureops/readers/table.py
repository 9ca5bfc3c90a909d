"""From a sheet of cells to a keypoint or quality table."""

import re

import pandas as pd

from postureops.errors import InputError
from postureops.readers.cells import SUMMARY, clean_text
from postureops.readers.dates import parse_dates
from postureops.readers.headers import MILLISECONDS, name_columns
from postureops.readers.numbers import parse_numbers
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading
from postureops.readers.scores import tidy_scores
from postureops.readers.sheets import Sheet
from postureops.skeleton.joints import find_joints
from postureops.skeleton.names import squash
from postureops.tables import IDENTIFIER, unify_terms
from postureops.vocabulary import INDICATORS, TEXT_COLUMNS, Table, to_plain

_MAX_SUMMARIES = 4
_ONLY_KEYPOINTS = ("label", "track", "frame", "time")


def to_reading(sheet: Sheet, options: ReadOptions) -> Reading:
    table, names = name_columns(sheet.header, options.rename)
    cells = sheet.cells if sheet.cells.empty else _drop_remarks(sheet.cells.set_axis(names, axis=1))
    if cells.empty:
        raise InputError("it has no rows under a header")
    faults = {row: cause for row, cause in sheet.faults.items() if row in cells.index}
    usable = [name for name in names if table == "keypoints" or name not in _ONLY_KEYPOINTS]
    columns = {
        name: _read_text(cells[name]) for name in usable if name in (*TEXT_COLUMNS, "simulated")
    }
    if "date" in cells:
        texts = clean_text(cells["date"])
        columns["date"] = texts.map(
            parse_dates(texts.dropna().unique(), options.date_order)
        ).astype("str")
        _note(faults, texts[texts.notna() & columns["date"].isna()], "date is not a date")
    required, optional = _find_numeric(
        table, [name for name in usable if name not in columns], options
    )
    parsed = parse_numbers(
        {name: cells[name] for name in required + optional}, options.decimal, sheet.separator
    )
    for name, (values, bad) in parsed.items():
        if name in required or values.count() >= max(len(bad), 1):
            columns[name] = values
            _note(faults, bad, f"{name} is not a number")
    if (
        "time" in columns
        and squash(sheet.header[names.index("time")]) in MILLISECONDS
        and options.time_unit != "ms"
    ):
        columns["time"] /= 1000
    rows = pd.DataFrame({name: columns[name] for name in names if name in columns}, cells.index)
    rows = tidy_scores(rows, options) if table == "quality" else rows
    used = {*rows.columns, *(rows["rater"].unique() if "rater" in rows else ())}
    ignored = [name for name in names if name not in used and not name.startswith("unnamed")]
    return Reading("table", table, rows, faults, ignored)


def _find_numeric(
    table: Table, names: list[str], options: ReadOptions
) -> tuple[list[str], list[str]]:
    """The columns that must hold numbers, and those that are kept if they mostly do."""
    if table == "keypoints":
        parts = {
            f"{joint}_{part}" for joint in find_joints(names) for part in ("x", "y", "z", "conf")
        }
        return [name for name in names if name in parts or name in ("frame", "time")], []
    required = [name for name in names if name in ("score", *INDICATORS, *options.indicators)]
    return required, [n for n in names if n not in required and not IDENTIFIER.fullmatch(n)]


def _drop_remarks(cells: pd.DataFrame) -> pd.DataFrame:
    """Leave out a row of units under the header, and totals or notes under the last row."""
    named = [name for name in ("person", "recording", "label") if name in cells]
    dropped = []
    for row in cells.index[-_MAX_SUMMARIES:]:
        filled = {
            name: text
            for name, cell in cells.loc[row].dropna().items()
            if (text := str(cell).strip())
        }
        name, first = next(iter(filled.items()), ("", ""))
        is_note = (
            len(filled) == 1
            and name == cells.columns[0]
            and not re.fullmatch(r"[\d\s.,+-]+", first)
        )
        if (is_note or SUMMARY.fullmatch(first)) and (cells[name] == cells[name][row]).sum() == 1:
            dropped.append(row)
    top = cells.iloc[0].dropna().astype(str).str.strip()
    if (
        not top.str.contains(r"^[-+]?[\d.,]+$|\d{4}").any()
        and not top.filter(named).str.len().any()
    ):
        dropped.append(cells.index[0])
    return cells.drop(index=dropped) if 0 < len(set(dropped)) < len(cells) else cells


def _read_text(cells: pd.Series) -> pd.Series:
    texts = clean_text(cells)
    if cells.name == "simulated":
        return texts.str.lower().isin(["true", "yes", "1"])
    if cells.name == "origin":
        return texts.map(to_plain, na_action="ignore").astype("str")
    return unify_terms(texts) if cells.name in ("label", "exercise", "view", "group") else texts


def _note(faults: dict[int, str], cells: pd.Series, cause: str) -> None:
    for row, cell in zip(cells.index, cells, strict=True):
        faults.setdefault(row, f"{cause}: {str(cell)[:30]!r}")
