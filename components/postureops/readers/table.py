"""From a sheet of cells to a keypoint or quality table."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.dates import parse_dates
from postureops.readers.headers import name_columns, to_plain
from postureops.readers.numbers import EMPTY, parse_numbers
from postureops.readers.options import ReadOptions
from postureops.readers.sheets import Sheet
from postureops.skeleton.joints import find_joints
from postureops.tables import IDENTIFIER, unify_terms
from postureops.vocabulary import INDICATORS, TEXT_COLUMNS, Table

_MAX_TEXT = 200
_SCALE_EVIDENCE = 5  # scores


@dataclass
class Reading:
    """`rows` are indexed by their number in the file; `faults` says why some cannot be trusted."""

    table: Table
    rows: pd.DataFrame
    faults: dict[int, str]
    ignored: list[str]


def to_reading(sheet: Sheet, options: ReadOptions) -> Reading:
    if sheet.cells.empty:
        raise InputError("it has no rows under a header")
    table, names = name_columns(sheet.header)
    cells = sheet.cells.set_axis(names, axis=1)
    joints = find_joints(names)
    faults = dict(sheet.faults)
    columns = {name: _clean(cells[name]) for name in TEXT_COLUMNS if name in cells}
    if "date" in cells:
        columns["date"] = _read_dates(_clean(cells["date"]), options, faults)
    if "simulated" in cells:
        columns["simulated"] = (
            _clean(cells["simulated"]).str.lower().isin(["true", "yes", "1", "wahr"])
        )
    if table == "keypoints":
        wanted = [f"{joint}_{axis}" for joint in joints for axis in ("x", "y", "z", "conf")]
        required = optional = [name for name in ("frame", "time", *wanted) if name in cells]
    else:
        columns = {
            name: values for name, values in columns.items() if name not in ("label", "track")
        }
        required = ["score", *INDICATORS, *options.indicators]
        optional = [
            n
            for n in names
            if n not in (*columns, "label", "track", "frame", "time")
            and not IDENTIFIER.fullmatch(n)
        ]
    parsed = parse_numbers(
        {name: cells[name] for name in optional}, options.decimal, sheet.separator
    )
    for name, (values, bad) in parsed.items():
        if name in required or values.count() >= max(len(bad), 1):
            columns[name] = values
            _note(faults, bad, f"{name} is not a number")
    rows = pd.DataFrame({name: columns[name] for name in names if name in columns}, cells.index)
    rows = _tidy_keypoints(rows, joints) if table == "keypoints" else _tidy_scores(rows, options)
    ignored = [name for name in names if name not in rows and not name.startswith("unnamed")]
    return Reading(table, _tidy_terms(rows), faults, ignored)


def _clean(cells: pd.Series) -> pd.Series:
    """Trimmed text, NaN where empty. The id 7.0 is `7`, and `NA` may be somebody's initials."""
    codes, values = pd.factorize(cells.astype("str"))
    texts = [
        " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u200b\ufeff]", " ", text).split()) for text in values
    ]
    texts = [re.sub(r"^(\d+)\.0$|^'(?=[=+@-])", r"\1", text) for text in texts]
    if too_long := [text for text in texts if len(text) > _MAX_TEXT]:
        raise InputError(
            f"a {cells.name} has {len(too_long[0])} characters, and the limit is {_MAX_TEXT}"
        )
    empty = set(EMPTY) - {
        "person": {"na", "nan", "nat"},
        "rater": {"na", "nan", "nat"},
        "label": {"none"},
    }.get(str(cells.name), set())
    kept = np.array([*(None if text.lower() in empty else text for text in texts), None], object)
    return pd.Series(kept[codes], cells.index, dtype="str")


def _read_dates(texts: pd.Series, options: ReadOptions, faults: dict[int, str]) -> pd.Series:
    dates = texts.map(parse_dates(texts.dropna().unique(), options.date_order)).astype("str")
    _note(faults, texts[texts.notna() & dates.isna()], "date is not a date")
    return dates


def _note(faults: dict[int, str], cells: pd.Series, cause: str) -> None:
    for row, cell in zip(cells.index, cells, strict=True):
        faults.setdefault(row, f"{cause}: {str(cell)[:30]!r}")


def _tidy_terms(rows: pd.DataFrame) -> pd.DataFrame:
    terms = {
        name: unify_terms(rows[name])
        for name in ("label", "exercise", "view", "group")
        if name in rows
    }
    if "origin" in rows:
        terms["origin"] = rows["origin"].map(to_plain, na_action="ignore").astype("str")
    return rows.assign(**terms)


def _tidy_keypoints(rows: pd.DataFrame, joints: list[str]) -> pd.DataFrame:
    """Pose tools write 0,0 for a joint they missed, unless the body is centred on that joint."""
    centred = (rows[[f"{joint}_x" for joint in joints]] < 0).any(axis=1).mean() > 0.5
    for joint in joints:
        at_origin = (rows[f"{joint}_x"] == 0) & (rows[f"{joint}_y"] == 0)
        if at_origin.any() and not (centred and at_origin.all()):
            rows.loc[
                at_origin, [f"{joint}_{axis}" for axis in "xyz" if f"{joint}_{axis}" in rows]
            ] = np.nan
    return rows


def _tidy_scores(rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    if rows.select_dtypes("number").empty:
        raise InputError(
            "it is neither a keypoint table (columns such as nose_x and nose_y) "
            "nor a quality table (a score or numeric indicators)"
        )
    if "score" not in rows:
        return rows
    scores, scale = rows["score"], options.score_scale
    if scale is None:
        if scores.count() >= _SCALE_EVIDENCE and 0 < scores.quantile(0.95, "lower") <= 10:
            raise InputError(
                "its scores look like another scale than 0 to 100; "
                "name theirs with --score-scale, as in --score-scale 1-10"
            )
        return rows
    if len(scale) != 2 or scale[0] == scale[1]:
        raise InputError(f"the score scale must be its worst and its best score, not {scale}")
    return rows.assign(score=(100 * (scores - scale[0]) / (scale[1] - scale[0])).round(9))
