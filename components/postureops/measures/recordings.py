"""`postureops.indicators` and `postureops.repetitions`: from keypoints to tables of figures."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from postureops.grouping import gather
from postureops.measures.anatomy import get_pair
from postureops.measures.kinematics import (
    REPETITION_COLUMNS,
    describe_repetitions,
    summarise_motion,
)
from postureops.measures.measurements import SOURCES, measure
from postureops.measures.profiles import Profiles
from postureops.measures.reasons import explain_missing
from postureops.measures.rubric import grade
from postureops.measures.stance import STANCES, find_stance
from postureops.measures.steadiness import find_breathing, measure_sway
from postureops.measures.takes import KEYS, Take, split_takes
from postureops.tables import Ints
from postureops.vocabulary import INDICATORS, MEASUREMENT_VERSION

_WORDS = ["view", "no_breathing"]
_KEPT = ["group", "simulated"]


def indicators(keypoints: pd.DataFrame, profiles: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Return the seven indicators with their measurements, for each person in each recording.

    `profiles` changes or adds exercise profiles, as in `{"squat": {"trunk_thigh": 100}}`. What
    could not be measured is NaN, and the column `missing` says why.
    """
    known = Profiles(profiles)
    takes = measure_takes(keypoints, known, _KEPT)
    keys = [key for key in KEYS if key in takes]
    merged = merge_views(takes, [*keys, "still"], known)
    return merged.drop(columns="still").reset_index(drop=True)


def repetitions(keypoints: pd.DataFrame, profiles: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Return a row for each repetition: its times in seconds, and each side's ranges in degrees.

    A hold has no rows. A range is NaN where the view does not show that joint well enough.
    """
    facts, takes = split_takes(keypoints, Profiles(profiles), _KEPT)
    found = [
        {"take": number, "view": take.body.view, **row}
        for number, take in enumerate(takes)
        for row in describe_repetitions(take.body, take.exercise)
    ]
    rows = pd.DataFrame(found, columns=["take", "view", *REPETITION_COLUMNS])
    keys = facts.drop(columns="still").iloc[rows.pop("take")]
    return pd.concat([keys.reset_index(drop=True), rows], axis=1)


def measure_takes(keypoints: pd.DataFrame, profiles: Profiles, kept: list[str]) -> pd.DataFrame:
    """Return a row for each take: its keys, the `kept` columns, then its measurements."""
    facts, takes = split_takes(keypoints, profiles, kept)
    measured = [_measure_take(take) for take in takes]
    words = pd.DataFrame([{key: row.pop(key) for key in _WORDS} for row in measured])
    numbers = np.array([list(row.values()) for row in measured], float)
    found = pd.DataFrame(numbers, columns=list(measured[0])) if measured else pd.DataFrame()
    return pd.concat([facts, words, found], axis=1)


def merge_views(takes: pd.DataFrame, keys: list[str], profiles: Profiles) -> pd.DataFrame:
    """Average each group's measurements by how well each view shows them, and grade them."""
    if takes.empty:
        return takes.reindex(columns=[*takes.columns, "view", *INDICATORS, "feedback", "missing"])
    split = list(takes.columns).index("view")
    codes = np.asarray(takes.groupby(keys, dropna=False, sort=False).ngroup(), np.intp)
    firsts = takes.iloc[np.unique(codes, return_index=True)[1], : split + len(_WORDS)]
    firsts = firsts.reset_index(drop=True)
    found = _average_views(takes.iloc[:, split + len(_WORDS) :], codes)
    exercises = firsts.reindex(columns=["exercise"])["exercise"].astype("str").fillna("").tolist()
    names, values = found.columns.tolist(), found.to_numpy()

    scores, feedback = np.empty((len(found), len(INDICATORS))), np.empty(len(found), object)
    for exercise, rows in gather(exercises, range(len(found))).items():
        grades = grade(dict(zip(names, values[rows].T, strict=True)), exercise, profiles)
        scores[rows], feedback[rows] = grades.scores, grades.feedback
    figures = (
        dict(zip([*INDICATORS, *names], row, strict=True))
        for row in np.hstack([scores, values]).tolist()
    )
    missing = list(
        map(partial(explain_missing, profiles), figures, exercises, firsts["no_breathing"])
    )
    views = gather(codes.tolist(), takes["view"].tolist()).values()
    graded = {
        "view": ["+".join(sorted(set(own))) for own in views],
        "measurement_version": MEASUREMENT_VERSION,
        **dict(zip(INDICATORS, scores.T, strict=True)),
        "feedback": feedback.tolist(),
        "missing": missing,
    }
    parts = [firsts.iloc[:, :split], pd.DataFrame(graded), found.drop(columns=list(STANCES))]
    return pd.concat(parts, axis=1).copy()


def _average_views(found: pd.DataFrame, codes: Ints) -> pd.DataFrame:
    """Weigh a measurement by its error where it has one, and else by the body's visibility."""
    values, names = found.to_numpy(float), found.columns.tolist()
    weights = np.tile(values[:, [names.index("body_visibility")]] + 1e-6, len(names))
    for name in SOURCES:
        value, error = names.index(name), names.index(f"{name}_error")
        precision = np.where(np.isnan(values[:, value]), 1e-9, 1) / values[:, error] ** 2
        weights[:, [value, error]] = precision[:, None]
    weights = np.where(np.isnan(values), 0, weights)
    groups = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    totals = groups @ weights
    shares = weights / np.where(totals, totals, np.nan)[codes]
    return pd.DataFrame(groups @ (shares * np.nan_to_num(values)), columns=names)


def _measure_take(take: Take) -> dict[str, Any]:
    body, exercise = take.body, take.exercise
    breathing = find_breathing(body, exercise)
    trunk = np.stack(
        [get_pair(body.observed, part)[exercise.during] for part in ("shoulder", "hip")]
    )
    return {
        "view": body.view,
        "no_breathing": breathing.why_not,
        **measure(body, exercise, take.profile.stance == "one_leg"),
        **measure_sway(body, exercise),
        "breathing_rate": breathing.rate,
        "breathing_regularity": breathing.regularity,
        **exercise.measure_seconds(),
        "repetitions": len(exercise.repetitions),
        "body_visibility": np.isfinite(trunk).any((2, 3)).sum() / max(2 * trunk.shape[1], 1),
        **summarise_motion(body, exercise),
        **find_stance(body, exercise),
    }
