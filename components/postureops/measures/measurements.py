"""What the seven indicators rest on, in degrees or torso lengths, each with its expected error."""

from typing import NamedTuple

import numpy as np

from postureops.measures.anatomy import DOWN, SIDES, get_pair
from postureops.measures.body import Body
from postureops.measures.curves import CURVES, JOINT_ANGLES
from postureops.measures.phases import Exercise
from postureops.measures.signals import compute_median
from postureops.measures.upright import weigh_feet
from postureops.tables import Flags, Floats, compute_mean

_ENOUGH_SEEN = 0.3  # of the judged samples

# The curve that gives each measurement its limit and its view.
SOURCES = {
    "head_trunk_angle": "head_trunk_angle",
    "trunk_thigh_angle": "left_trunk_thigh_angle",
    "spine_bend": "spine_bend",
    "ear_height": "ear_height",
    "shoulder_asymmetry": "shoulder_asymmetry",
    "pelvic_tilt": "pelvic_tilt",
    "knee_offset": "left_knee_offset",
    "foot_offset": "pelvis_sideways",
    **{
        f"{side}_{name}": f"{side}_{name}"
        for name in ("trunk_thigh_angle", "knee_offset", *JOINT_ANGLES)
        for side in SIDES
    },
}


class Estimate(NamedTuple):
    value: float
    error: float  # the mean absolute error to expect; NaN where the joints were not seen


def measure(body: Body, exercise: Exercise, one_leg: bool) -> dict[str, float]:
    """Judge the hold, or the hardest points. A value is NaN where its error passes its limit."""
    variants = exercise.list_judged()
    estimates = np.array([_judge(body, near, at, one_leg) for near, at in variants])
    found = {}
    for name, (value, error) in zip(SOURCES, compute_mean(estimates, 0).tolist(), strict=True):
        found[name] = value if error <= CURVES[SOURCES[name]].limit else np.nan
        found[f"{name}_error"] = error
    return found


def _judge(body: Body, near: Flags, at: Flags, one_leg: bool) -> list[Estimate]:
    """Each of `SOURCES` at the hardest point.

    The few samples there are noisy, so those near it stand in if they agree within the error.
    """
    pose, curves = body.pose[at], np.stack(list(body.curves.values()))
    errors = compute_mean(np.stack(list(body.errors.values()))[:, near])
    broad = compute_median(curves[:, near])
    change = np.nan_to_num(compute_median(curves[:, at]) - broad)
    values = broad + change * change**2 / (change**2 + errors**2)
    is_seen = np.isfinite(curves[:, near]).sum(1) > _ENOUGH_SEEN * near.sum()
    figures = np.where(is_seen, [values, errors], np.nan)
    found = dict(zip(body.curves, map(Estimate, *figures.tolist()), strict=True))

    loads = np.nan_to_num(compute_mean(weigh_feet(pose), 0), nan=0.5)
    standing = np.eye(2)[
        np.nan_to_num(compute_mean(get_pair(pose, "ankle")[..., DOWN], 0)).argmax()
    ]
    found["trunk_thigh_angle"] = _average_legs(
        [found[f"{side}_trunk_thigh_angle"] for side in SIDES], standing if one_leg else np.ones(2)
    )
    found["knee_offset"] = _average_legs(
        [_drop_sign(found[f"{side}_knee_offset"]) for side in SIDES], standing if one_leg else loads
    )
    found["foot_offset"] = found["one_foot_offset" if one_leg else "pelvis_sideways"]
    for name in ("shoulder_asymmetry", "pelvic_tilt", "foot_offset"):
        found[name] = _drop_sign(found[name])
    return [found[name] for name in SOURCES]


def _drop_sign(estimate: Estimate) -> Estimate:
    return Estimate(abs(estimate.value), estimate.error)


def _average_legs(legs: list[Estimate], weights: Floats) -> Estimate:
    """A leg that is unseen is left out."""
    weights = weights * np.isfinite([leg.value for leg in legs])
    if not weights.any():
        return Estimate(np.nan, np.nan)
    return Estimate(*np.average(np.nan_to_num(legs), 0, weights).tolist())
