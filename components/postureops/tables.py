"""Checked access to the columns of keypoint and quality tables."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from postureops.errors import InputError
from postureops.vocabulary import (
    BIASED_ORIGINS,
    RESERVED_COLUMNS,
    UNBIASED_ORIGINS,
    fold_term,
    to_plain,
)

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

SHARED_LABEL = "shared_label"  # marks a recording whose score was given to several together

IDENTIFIER = re.compile(
    r"(.*_)?(id|phone|no|nr|num|number|code)|(student|participant|subject|patient|user)(id|no|number)"
    r"|.*level_0|(row_)?index|unnamed.*|row|fold|"
)
RATER_COLUMN = re.compile(
    r"(rater|judge|instructor|assessor)(_?\d+|_.+)|(mrs?|ms|miss|dr)_[^\W\d]+"
    r"|score(_?\d+|_by_.+|_rater.+)"
)
_NOT_AN_INPUT = re.compile(
    r"age|sex|gender|device|.*_mark|.*_visibility|"
    r"(grand_|overall_|final_)?(total|overall|sum|average|mean|grade)"
    r"(_score|_points)?"
)
_OF_THE_FILMING = ("measurement_version", "body_visibility", "entry_seconds", "exit_seconds")
_GIVEAWAY_CORRELATION = 0.995
_GIVEAWAY_EVIDENCE = 12  # rows


def get_numbers(table: pd.DataFrame, columns: Sequence[str]) -> Floats:
    """The columns as floats (rows, columns). Absent columns and infinities are NaN."""
    if not table.columns.is_unique:
        raise InputError(f"column {table.columns[table.columns.duplicated()][0]!r} appears twice")
    place = {name: number for number, name in enumerate(table.columns.tolist())}
    present = [number for number, name in enumerate(columns) if name in place]
    chosen = table.take([place[columns[number]] for number in present], axis=1)
    try:
        numbers = chosen.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        names = ", ".join(chosen.select_dtypes(exclude="number").columns[:5])
        raise InputError(f"column {names} must hold numbers: {error}") from None
    found = np.full((len(table), len(columns)), np.nan, order="F")
    found[:, present] = np.where(np.isinf(numbers), np.nan, numbers)
    return found


def compute_mean(values: NDArray[Any], axis: int = -1) -> NDArray[Any]:
    """`np.nanmean`, but quicker on small arrays, and silent where nothing is known."""
    known = ~np.isnan(values)
    total, count = np.where(known, values, 0).sum(axis), known.sum(axis, values.real.dtype)
    return np.asarray(np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0))


def get_days(table: pd.DataFrame) -> Floats:
    """Each row's date as a day number, NaN where it has none."""
    if "date" not in table:
        return np.full(len(table), np.nan)
    codes, dates = pd.factorize(table["date"])
    try:
        days = [pd.Timestamp.fromisoformat(str(date)).toordinal() for date in dates.tolist()]
    except ValueError as error:
        raise InputError(
            f"dates must read like 2026-03-14, or use postureops.read: {error}"
        ) from None
    return np.array([*days, np.nan])[codes]


def get_codes(table: pd.DataFrame, column: str) -> Ints:
    """Number a column's values in order of appearance; -1 where there is none."""
    return pd.factorize(table[column])[0] if column in table else np.full(len(table), -1)


def is_unbiased(table: pd.DataFrame) -> Flags:
    """Which rows may calibrate and evaluate."""
    is_own = ~table.reindex(columns=[SHARED_LABEL])[SHARED_LABEL].eq(True).to_numpy()
    if "origin" not in table:
        return np.asarray(is_own)
    origins = table["origin"].fillna("given")
    if unknown := set(origins) - {*UNBIASED_ORIGINS, *BIASED_ORIGINS}:
        known = ", ".join(UNBIASED_ORIGINS + BIASED_ORIGINS)
        raise InputError(f"origin must be one of {known}, not {min(map(str, unknown))!r}")
    return np.asarray(is_own & origins.isin(UNBIASED_ORIGINS).to_numpy())


def get_measurement_versions(table: pd.DataFrame) -> Ints:
    """Which version of `postureops.indicators` measured each row, or 0 where none did.

    Version 1 wrote no number, and shows by a column of its own.
    """
    version, visibility = get_numbers(table, ["measurement_version", "body_visibility"]).T
    return np.asarray(np.where(np.isnan(version), ~np.isnan(visibility), version), np.intp)


def is_simulated(table: pd.DataFrame) -> bool:
    marks = table["simulated"].eq(True) if "simulated" in table else pd.Series([False])
    if marks.any() != marks.all() and len(marks):
        raise InputError("the table mixes simulated and real rows")
    return bool(marks.any())


def unify_terms(terms: pd.Series, fold: Callable[[str], str] = fold_term) -> pd.Series:
    """Give every spelling of a term the spelling that came first."""
    first: dict[str, str] = {}
    spelling = {term: first.setdefault(fold(term), term) for term in terms.dropna().unique()}
    return terms.map(spelling).astype("str")


def find_indicators(table: pd.DataFrame) -> list[str]:
    """The numeric columns that a quality model may read.

    Identifiers, attributes, instructors' marks and columns that give the score away are left out.
    """
    is_measured = "measurement_version" in table
    names = [
        name
        for name in table.select_dtypes(["number", "bool"])
        if isinstance(name, str) and name not in (*RESERVED_COLUMNS, SHARED_LABEL)
        if not (is_measured and describes_filming(name))
        if not any(
            rule.fullmatch(to_plain(name)) for rule in (IDENTIFIER, RATER_COLUMN, _NOT_AN_INPUT)
        )
    ]
    return drop_giveaways(table, names)


def describes_filming(column: str) -> bool:
    """Whether a column of `postureops.indicators` tells of the recording, and not of the person."""
    return column.endswith("_error") or column in _OF_THE_FILMING


def drop_giveaways(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Leave out any column that is the score under another name or scale."""
    if "score" not in table:
        return list(names)
    both = pd.DataFrame(get_numbers(table, ["score", *names]), columns=["score", *names])
    with np.errstate(all="ignore"):  # a constant column has no correlation
        alike = both[list(names)].corrwith(both["score"], min_periods=_GIVEAWAY_EVIDENCE)
    return [name for name in names if not abs(alike[name]) > _GIVEAWAY_CORRELATION]


def count_restarts(rows: pd.DataFrame, keys: list[str], steps: pd.Series) -> pd.Series:
    """Unnamed clips in one table show where the frame number or time starts again."""
    if steps.dropna().is_monotonic_increasing:
        return pd.Series(0, rows.index)
    clips = rows.filter(list({*keys, "track", "rater"})).assign(step=steps, all=0)
    groups = clips.groupby(list(clips.columns.drop("step")), dropna=False)
    restarts = (groups["step"].diff() < 0) & rows.reindex(columns=["recording"])["recording"].isna()
    return (restarts & bool(clips.duplicated().any())).groupby(groups.ngroup()).cumsum()
