"""Cutting a keypoint table into takes: one person in one recording, from one view."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from postureops import progress
from postureops.errors import InputError
from postureops.measures.anatomy import JOINTS
from postureops.measures.body import Body, build_body
from postureops.measures.phases import Exercise, find_exercise
from postureops.measures.profiles import Profile, Profiles
from postureops.skeleton.points import to_points
from postureops.tables import Flags, Floats, count_restarts, get_numbers

KEYS = ("person", "date", "recording", "track", "exercise")
NEEDS_TIME = "its frames have no times, which the indicators need; give --fps"

_STILLS_APART = 9.0  # seconds; stills of one recording count as frames far apart


@dataclass(frozen=True)
class Take:
    body: Body
    exercise: Exercise
    profile: Profile


def split_takes(
    keypoints: pd.DataFrame, profiles: Profiles, kept: list[str]
) -> tuple[pd.DataFrame, Iterator[Take]]:
    """Return a row of keys and `kept` columns for each take, and the takes one by one.

    Stills, and clips that have no recording, are told apart by the column `still`.
    """
    points, time = _read_points(keypoints), _read_time(keypoints)
    is_guessed = _find_blazepose_depth(keypoints)
    facts = keypoints.filter([*KEYS, *kept]).reset_index(drop=True)
    loose = np.isnan(time) & (facts["recording"].isna() if "recording" in facts else True)
    facts["view"] = keypoints["view"].to_numpy() if "view" in keypoints else ""
    restarts = count_restarts(facts, [*KEYS, "view"], pd.Series(time))
    facts["still"] = np.where(loose, facts.index, -1 - restarts)
    keys = [key for key in (*KEYS, "still", "view") if key in facts]
    codes = facts.groupby(keys, dropna=False, sort=False).ngroup().to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())[:-1]
    facts = facts.iloc[[rows[0] for rows in groups]].reset_index(drop=True)

    def build_takes() -> Iterator[Take]:
        for done, (rows, fact) in enumerate(zip(groups, facts.to_dict("records"), strict=True), 1):
            clock = np.where(np.isnan(time[rows]), np.arange(len(rows)) * _STILLS_APART, time[rows])
            clock, frames = np.unique(clock, return_index=True)
            may_have_depth = is_guessed[rows].mean() < 0.5
            body = build_body(points[rows[frames]], clock, fact["view"], may_have_depth)
            name = "" if pd.isna(fact.get("exercise")) else str(fact["exercise"])
            profile, is_named = profiles.get(name), not profiles.is_neutral(name)
            yield Take(body, find_exercise(body, profile.motion, is_named), profile)
            progress.report("Measuring indicators", done, len(groups))

    return facts.drop(columns="view"), build_takes()


def _read_points(keypoints: pd.DataFrame) -> Floats:
    if not any(f"{joint}_x" in keypoints for joint in JOINTS):
        raise InputError("the table has no joint columns, such as left_hip_x and left_hip_y")
    flat = to_points(keypoints, JOINTS)
    depth = get_numbers(keypoints, [f"{joint}_z" for joint in JOINTS])
    return np.dstack([flat, depth + 0 * flat[..., 0]])


def _read_time(keypoints: pd.DataFrame) -> Floats:
    time, frame = get_numbers(keypoints, ["time", "frame"]).T
    if (np.isnan(time) & ~np.isnan(frame)).any():
        raise InputError(NEEDS_TIME)
    return np.asarray(time)


def _find_blazepose_depth(keypoints: pd.DataFrame) -> Flags:
    """Which rows have BlazePose's own landmarks, with a z that is 0 between the hips."""
    names = ["left_pinky_z", "left_hip_z", "right_hip_z", "left_hip_y", "left_shoulder_y"]
    pinky, left, right, hip, shoulder = get_numbers(keypoints, names).T
    return np.asarray(~np.isnan(pinky) & (np.abs(left + right) < 0.1 * np.abs(hip - shoulder)))
