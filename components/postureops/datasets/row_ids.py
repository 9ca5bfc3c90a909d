"""Which assessment, still or take a row is of."""

import hashlib
from collections.abc import Callable

import numpy as np
import pandas as pd

from postureops.datasets.columns import get_measured
from postureops.hashing import compute_id


def map_groups(
    rows: pd.DataFrame, columns: list[str], make: Callable[..., str | None]
) -> pd.Series:
    """Call `make` once for each distinct combination of `columns`, with None for what is empty."""
    codes = rows.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    firsts = rows[columns].iloc[np.unique(codes, return_index=True)[1]].astype(object)
    made = [make(*values) for values in firsts.where(firsts.notna(), None).to_numpy().tolist()]
    return pd.Series(np.array(made, object)[codes], rows.index, dtype="str")


def name_assessments(rows: pd.DataFrame, by_recording: bool) -> pd.Series:
    """A person's day, or a recording; NaN for rows that name neither."""

    def name(person: str, day: str, recording: str, exercise: str, track: str) -> str | None:
        if person and day and not by_recording:
            return "q" + compute_id(person, day)
        if recording:
            return "q" + compute_id(recording, None if person else track)
        return "q" + compute_id(person, day, exercise) if person and day else None

    return map_groups(rows, ["person", "date", "recording", "exercise", "track"], name)


def name_by_content(rows: pd.DataFrame, context: list[str]) -> pd.Series:
    names, values = _to_content(rows)
    starts = map_groups(rows, context, lambda *parts: compute_id(names, *parts))
    ids = [
        compute_id(start, row.tobytes().hex()) for start, row in zip(starts, values, strict=True)
    ]
    return pd.Series(ids, rows.index, dtype="str")


def fingerprint_take(take: pd.DataFrame, name: str) -> list[str]:
    """What shows a recording to be one seen before: all of it, or its name and either end."""
    values = _to_content(take)[1]
    ends = (compute_id(name, values[end].tobytes().hex()) for end in (0, -1))
    return [hashlib.sha256(values.tobytes()).hexdigest()[:32], *ends]


def _to_content(rows: pd.DataFrame) -> tuple[str, np.ndarray]:
    measured = rows[sorted(get_measured(rows))]
    values = measured.to_numpy(float).round(6) + 0.0
    used = ~np.isnan(values).all(0)
    return ",".join(measured.columns[used]), np.ascontiguousarray(
        np.nan_to_num(values[:, used], nan=-1e300)
    )
