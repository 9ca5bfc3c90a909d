"""`postureops.indicators`: from a keypoint table to one row for each recording."""

from collections.abc import Mapping
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from postureops import progress
from postureops.errors import InputError
from postureops.grouping import gather
from postureops.measures import motion as motions
from postureops.measures.breathing import Breathing, measure_breathing
from postureops.measures.kinematics import summarise_motion
from postureops.measures.measurements import measure
from postureops.measures.phases import find_phases
from postureops.measures.profiles import Profile, Profiles
from postureops.measures.rubric import NEEDS, grade
from postureops.measures.signals import RATE
from postureops.skeleton.points import to_points
from postureops.tables import Floats, Ints, compute_mean, count_restarts, get_numbers
from postureops.vocabulary import INDICATORS

KEYS = ("person", "date", "recording", "track", "exercise")
_WORDS = ["view", "no_breathing"]
NEEDS_TIME = "its frames have no times, which the indicators need; give --fps"


def indicators(keypoints: pd.DataFrame, profiles: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The seven indicators with their measurements, for each person in each recording.

    `profiles` changes or adds exercise profiles, as in `{"squat": {"trunk_thigh": 45}}`.
    """
    known = Profiles(profiles)
    takes = measure_takes(keypoints, known, ["group", "simulated"])
    keys = [key for key in KEYS if key in takes]
    merged = merge_views(takes, [*keys, "still"], known)
    return merged.drop(columns="still").reset_index(drop=True)


def measure_takes(keypoints: pd.DataFrame, profiles: Profiles, kept: list[str]) -> pd.DataFrame:
    """A row for each view of each recording: its keys, the `kept` columns, then its measurements.

    Stills and clips that have no recording are told apart by `still`.
    """
    points, time = _read_points(keypoints), _read_time(keypoints)
    facts = keypoints.filter([*KEYS, *kept]).reset_index(drop=True)
    loose = np.isnan(time) & (facts["recording"].isna() if "recording" in facts else True)
    facts["view"] = keypoints["view"].to_numpy() if "view" in keypoints else ""
    restarts = count_restarts(facts, [*KEYS, "view"], pd.Series(time))
    facts["still"] = np.where(loose, facts.index, -1 - restarts)
    keys = [key for key in (*KEYS, "still", "view") if key in facts]
    codes = facts.groupby(keys, dropna=False, sort=False).ngroup().to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())[:-1]
    facts, measured = facts.iloc[[rows[0] for rows in groups]].reset_index(drop=True), []
    for rows, fact in zip(groups, facts.to_dict("records"), strict=True):
        measured.append(
            _measure_take(
                points[rows], time[rows], fact["view"], profiles.get(fact.get("exercise"))
            )
        )
        progress.report("Measuring indicators", len(measured), len(groups))
    words = pd.DataFrame([{key: row.pop(key) for key in _WORDS} for row in measured])
    numbers = np.array([list(row.values()) for row in measured], float)
    found = pd.DataFrame(numbers, columns=list(measured[0])) if measured else pd.DataFrame()
    return pd.concat([facts.drop(columns="view"), words, found], axis=1)


def merge_views(takes: pd.DataFrame, keys: list[str], profiles: Profiles) -> pd.DataFrame:
    """Average each group's measurements by how well each view shows the body, and grade them."""
    if takes.empty:
        return takes.reindex(columns=[*takes.columns, "view", *INDICATORS, "feedback", "missing"])
    split = list(takes.columns).index("view")
    codes = np.asarray(takes.groupby(keys, dropna=False, sort=False).ngroup(), np.intp)
    firsts = takes.iloc[np.unique(codes, return_index=True)[1], : split + len(_WORDS)].reset_index(
        drop=True
    )
    found = _average_views(takes.iloc[:, split + len(_WORDS) :], codes)
    scores, feedback = np.empty((len(found), len(INDICATORS))), np.empty(len(found), object)
    exercises = firsts["exercise"].tolist() if "exercise" in firsts else [""] * len(firsts)
    for exercise, rows in gather(map(str, exercises), range(len(firsts))).items():
        measured = dict(zip(found.columns.tolist(), found.to_numpy()[rows].T, strict=True))
        scores[rows], feedback[rows] = grade(measured, profiles.get(exercise))
    views = gather(codes.tolist(), takes["view"].tolist()).values()
    graded = {
        "view": ["+".join(sorted(set(own))) for own in views],
        **dict(zip(INDICATORS, scores.T, strict=True)),
        "feedback": feedback.tolist(),
        "missing": list(
            map(
                _tell_missing,
                map(tuple, np.isnan(scores).tolist()),
                firsts["no_breathing"].tolist(),
            )
        ),
    }
    return pd.concat([firsts.iloc[:, :split], pd.DataFrame(graded), found], axis=1)


def _average_views(found: pd.DataFrame, codes: Ints) -> pd.DataFrame:
    values, takes = found.to_numpy(float), np.arange(len(codes))
    weights = csr_array((found["body_visibility"].to_numpy() + 1e-6, (codes, takes)))
    sums = weights @ ~np.isnan(values)
    return pd.DataFrame(
        weights @ np.nan_to_num(values) / np.where(sums, sums, np.nan),
        columns=found.columns,
        copy=False,
    )


@cache
def _tell_missing(missing: tuple[bool, ...], no_breathing: str) -> str:
    needs = NEEDS | {"brc": no_breathing}
    return "; ".join(f"{name} {needs[name]}" for name in compress(INDICATORS, missing))


def _read_points(keypoints: pd.DataFrame) -> Floats:
    if not any(f"{joint}_x" in keypoints for joint in motions.JOINTS):
        raise InputError("the table has no joint columns, such as left_hip_x and left_hip_y")
    flat = to_points(keypoints, motions.JOINTS)
    return np.dstack(
        [flat, get_numbers(keypoints, [f"{j}_z" for j in motions.JOINTS]) + 0 * flat[..., 0]]
    )


def _read_time(keypoints: pd.DataFrame) -> Floats:
    time, frame = get_numbers(keypoints, ["time", "frame"]).T
    if (np.isnan(time) & ~np.isnan(frame)).any():
        raise InputError(NEEDS_TIME)
    return np.asarray(time)


def _measure_take(points: Floats, time: Floats, view: object, profile: Profile) -> dict[str, Any]:
    """Stills of one recording count as frames far apart."""
    time, frames = np.unique(
        np.where(np.isnan(time), np.arange(len(time)) * 9.0, time), return_index=True
    )
    whole = motions.from_points(points[frames], time, view)
    phases = find_phases(whole, profile.motion)
    held = whole.during(phases.span)
    breathing = Breathing(why_not="needs a hold, not repetitions")
    if not phases.moving:
        ends = np.stack([held.centre("shoulder"), held.centre("hip")])
        travel = (
            np.nansum(compute_mean((ends - compute_mean(ends)[..., None]) ** 2), 1).max() ** 0.5
        )
        breathing = measure_breathing(ends[0, motions.DOWN], travel)
    trunk = np.concatenate([whole.centre(part)[motions.DOWN] for part in ("shoulder", "hip")])
    visibility = whole.squareness * float(np.isfinite(trunk).mean())
    found = measure(held, profile.stance == "one_leg", phases.moving) | {
        "breathing_rate": breathing.rate,
        "breathing_regularity": breathing.regularity,
        "entry_seconds": phases.span.start / RATE,
        "hold_seconds": 0.0 if phases.moving else held.seconds,
        "exit_seconds": whole.seconds - phases.span.stop / RATE,
        "repetitions": phases.repetitions,
        "body_visibility": visibility,
    }
    return {
        "view": whole.view,
        "no_breathing": breathing.why_not,
        **found,
        **summarise_motion(whole),
    }
