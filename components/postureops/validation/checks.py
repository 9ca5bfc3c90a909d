"""What a row must satisfy. Each check is a column of figures with the range it must lie in."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from postureops.skeleton.joints import JOINTS, PARENT, find_joints
from postureops.skeleton.points import to_points
from postureops.tables import get_days, get_numbers
from postureops.vocabulary import (
    BIASED_ORIGINS,
    INDICATORS,
    RESERVED_COLUMNS,
    UNBIASED_ORIGINS,
    Table,
)

_HUGE = 1e12
_EARLIEST = date(1990, 1, 1)
_MAX_BONE = 25  # times the row's median bone
_MAX_SPREADS = 100


@dataclass(frozen=True)
class Check:
    """`cause` is formatted with the failing row's `shown` value, by default its figure."""

    figures: pd.Series
    low: float
    high: float
    cause: str
    shown: pd.Series | None = None


def list_checks(table: Table, rows: pd.DataFrame, slot: list[str]) -> list[Check]:
    """`rows` may come from several files, told apart by `source`. `slot` says what a row is of."""
    content = _check_keypoints(rows) if table == "keypoints" else _check_quality(rows)
    return [*_check_ids(rows), *content, *_check_repeats(rows, slot)]


def _forbid(bad: pd.Series, cause: str, shown: pd.Series | None = None) -> Check:
    return Check(bad.astype(float), 0, 0, cause, shown)


def _check_ids(rows: pd.DataFrame) -> Iterator[Check]:
    for name in ("person", "date", "frame", "time"):
        if name in rows:
            usual = rows[name].notna().groupby(rows["source"]).transform("mean") >= 0.5
            yield _forbid(usual & rows[name].isna(), f"{name} is empty, though most rows have one")
    days = pd.Series(get_days(rows), rows.index)
    latest = date.today().toordinal() + 1
    yield Check(
        days,
        _EARLIEST.toordinal(),
        latest,
        "the date {} is in the future or before 1990",
        rows["date"],
    )
    origins = UNBIASED_ORIGINS + BIASED_ORIGINS
    unknown = rows["origin"].notna() & ~rows["origin"].isin(origins)
    yield _forbid(unknown, f"origin {{!r}} is not one of {', '.join(origins)}", rows["origin"])


def _check_quality(rows: pd.DataFrame) -> Iterator[Check]:
    names = [
        name
        for name in rows.select_dtypes(float).columns
        if name == "score" or name not in (*RESERVED_COLUMNS, "step")
    ]
    for name in names:
        if name == "score" or name.removesuffix("_mark") in INDICATORS:
            yield Check(rows[name], 0, 100, f"{name} is {{:g}}, outside 0 to 100")
    yield _forbid(rows[names].isna().all(axis=1), "it has neither a score nor an indicator")
    yield _check_wild(rows[names])


def _check_wild(values: pd.DataFrame) -> Check:
    """Codes such as -9999, far beyond a column that otherwise varies."""
    low = values.quantile(0.05, interpolation="higher")
    high = values.quantile(0.95, interpolation="lower")
    usual = ((high - low).where(high > low) + np.maximum(low.abs(), high.abs())).where(
        values.count() >= 30
    )
    wild = (values.abs() > _MAX_SPREADS * usual) | (values.abs() > _HUGE)
    return _forbid(wild.any(axis=1), "{} is far outside its other values", wild.idxmax(axis=1))


def _check_keypoints(rows: pd.DataFrame) -> Iterator[Check]:
    joints = find_joints(rows.columns)

    def by_row(figures: np.ndarray) -> pd.Series:
        return pd.Series(figures, rows.index, dtype=float)

    coordinates = rows.filter(regex="_[xyz]$").abs().max(axis=1)
    yield Check(coordinates, 0, _HUGE, "a coordinate is {:g}")
    confidences = pd.DataFrame(get_numbers(rows, [f"{joint}_conf" for joint in joints]), rows.index)
    yield Check(confidences.min(axis=1), 0, _HUGE, "a confidence is {:g}, below 0")
    yield Check(rows["step"], -_HUGE, _HUGE, "its frame or time is {:g}")
    seen = ~np.isnan(to_points(rows, joints, floor=0)[..., 0])
    yield Check(by_row(seen.sum(1)), 2, len(joints), "it has {:g} joints, too few for a body")
    bones = to_points(rows, JOINTS) - to_points(rows, [PARENT[joint] for joint in JOINTS])
    lengths = pd.DataFrame(np.hypot(bones[..., 0], bones[..., 1]), rows.index)
    longest = lengths.max(axis=1)
    yield _forbid(longest == 0, "all its joints are at one point")
    yield Check(
        longest / lengths.median(axis=1),
        0,
        _MAX_BONE,
        "one bone is {:.0f} times as long as the others",
    )


def _check_repeats(rows: pd.DataFrame, slot: list[str]) -> Iterator[Check]:
    """Within one file, an exact repeat is dropped, and rows that disagree are all held back."""
    shared = rows[rows.duplicated(["source", *slot], keep=False)]
    content = pd.util.hash_pandas_object(shared.drop(columns="row"), index=False)
    first = shared["row"].groupby(content).transform("first").astype("Int64")
    yield _forbid(
        (shared["row"] != first).reindex(rows.index, fill_value=False),
        "it repeats row {}",
        first.reindex(rows.index),
    )
    distinct = shared[shared["row"] == first]
    rivals = distinct.groupby(["source", *slot], dropna=False)["row"]
    other = rivals.transform("first").where(rivals.cumcount() > 0, rivals.transform("last"))
    other = other.where(other != distinct["row"]).astype("Int64").reindex(rows.index)
    yield _forbid(
        other.notna(), "row {} gives other values for the same assessment or frame", other
    )
