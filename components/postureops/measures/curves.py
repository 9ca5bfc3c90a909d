"""The angles and distances that are read off each frame, in degrees or torso lengths.

Each function takes poses of shape (..., joints, 3) in the body's own axes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from postureops.measures.anatomy import (
    DOWN,
    FORWARD,
    LEFT,
    SIDES,
    get_across,
    get_centre,
    get_joint,
    get_length,
    get_pair,
    get_trunk,
)
from postureops.measures.upright import find_support
from postureops.tables import Floats

View = Literal["front", "side", "side or moving", "square"]


@dataclass(frozen=True)
class Curve:
    compute: Callable[[Floats], Floats]
    needs: tuple[str, ...]  # joints that must be seen; of a part without a side, either will do
    limit: float  # the largest expected error at which it is still reported
    view: View  # from where a camera sees it best; `square` is square on to the limb's movement
    lever: float = 0.0  # how much it changes if the vertical is wrong by a degree


def wrap(degrees: Floats) -> Floats:
    return (degrees + 180) % 360 - 180


def get_pitch(vector: Floats) -> Floats:
    """Degrees forward of straight up."""
    return np.degrees(np.arctan2(vector[..., FORWARD], -vector[..., DOWN]))


def _get_rise(vector: Floats, axis: int) -> Floats:
    """Degrees out of the plane of the other two axes."""
    return np.degrees(np.arcsin(vector[..., axis] / (get_length(vector) + 1e-12)))


def _get_cosine(one: Floats, other: Floats) -> Floats:
    return np.asarray((one * other).sum(-1) / (get_length(one) * get_length(other) + 1e-12))


def _get_head(pose: Floats) -> Floats:
    """Between the ears, or a depth camera's head joint, which comes without ears."""
    head = get_joint(pose, "head")
    return np.where(np.isnan(head), get_centre(pose, "ear"), head)


def _head_trunk_angle(pose: Floats) -> Floats:
    neck = _get_head(pose) - get_centre(pose, "shoulder")
    return wrap(get_pitch(neck) - get_pitch(get_trunk(pose)))


def _trunk_thigh_angle(side: str, pose: Floats) -> Floats:
    thigh = get_joint(pose, f"{side}_hip") - get_joint(pose, f"{side}_knee")
    return wrap(get_pitch(get_trunk(pose)) - get_pitch(thigh) - 60) + 60  # a deep fold passes 180


def _spine_bend(pose: Floats) -> Floats:
    spine = get_joint(pose, "spine")
    upper, lower = get_centre(pose, "shoulder") - spine, spine - get_centre(pose, "hip")
    return wrap(get_pitch(upper) - get_pitch(lower))


def _ear_height(pose: Floats) -> Floats:
    neck = get_centre(pose, "ear") - get_centre(pose, "shoulder")
    return get_length(neck) * _get_cosine(neck, get_trunk(pose))


def _shoulder_asymmetry(pose: Floats) -> Floats:
    """How far the shoulder line is from square to the trunk; positive where the left is lower."""
    return -np.degrees(np.arcsin(_get_cosine(get_across(pose, "shoulder"), get_trunk(pose))))


def _knee_offset(side: str, pose: Floats) -> Floats:
    """Inwards from the hip-ankle line. Outwards is normal for a bent knee, so counts less then."""
    hip, knee, ankle = (get_joint(pose, f"{side}_{part}") for part in ("hip", "knee", "ankle"))
    thigh, shin = knee - hip, ankle - knee
    along = get_length(thigh) / (get_length(thigh) + get_length(shin) + 1e-12)
    leftwards = thigh[..., LEFT] - along * (ankle - hip)[..., LEFT]
    inwards = -leftwards if side == "left" else leftwards
    straightness = _get_cosine(thigh, shin).clip(0)
    return np.asarray(np.where(inwards > 0, inwards, inwards * straightness))


def _joint_angle(side: str, parts: tuple[str, str, str], pose: Floats) -> Floats:
    start, corner, end = (get_joint(pose, f"{side}_{part}") for part in parts)
    cosine: Floats = _get_cosine(start - corner, end - corner).clip(-1, 1)
    return np.degrees(np.arccos(cosine))


def _trunk_twist(pose: Floats) -> Floats:
    """How far the shoulders are turned from the way that the body faces."""
    return _get_rise(get_across(pose, "shoulder"), FORWARD)


def _pelvis_offset(axis: int, pose: Floats) -> Floats:
    """The pelvis from between the feet that bear weight, with up counted as positive."""
    offset = (get_centre(pose, "hip") - find_support(pose))[..., axis]
    return -offset if axis == DOWN else offset


def _distance(part: str, pose: Floats) -> Floats:
    return get_length(get_across(pose, part))


def _reach(part: str, axis: int, pose: Floats) -> Floats:
    """How far the elbows or the wrists are above the shoulders, or ahead of them."""
    offset = (get_centre(pose, part) - get_centre(pose, "shoulder"))[..., axis]
    return -offset if axis == DOWN else offset


def _slope(part: str, pose: Floats) -> Floats:
    return _get_rise(get_across(pose, part), DOWN)


def _foot_offset(pose: Floats) -> Floats:
    """Like the pelvis's sideways offset, but always from the lower foot."""
    ankles = get_pair(pose, "ankle")
    lower = np.where(
        ankles[..., 0, DOWN] > ankles[..., 1, DOWN], *np.moveaxis(ankles[..., LEFT], -1, 0)
    )
    return np.asarray(get_centre(pose, "hip")[..., LEFT] - lower)


def _both(*parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts for side in SIDES)


def _own(side: str, *parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts)


JOINT_ANGLES = {
    "elbow_angle": ("shoulder", "elbow", "wrist"),
    "shoulder_angle": ("hip", "shoulder", "elbow"),
    "hip_angle": ("shoulder", "hip", "knee"),
    "knee_angle": ("hip", "knee", "ankle"),
}
_TRUNK = ("shoulder", "hip")
_STANCE = ("hip", *_both("ankle"))
_ONE_DEGREE_OF_LEG = 0.028
_REACHES: tuple[tuple[str, int, View], ...] = (
    ("height", DOWN, "square"),
    ("forward", FORWARD, "side"),
)

CURVES = {
    "head_trunk_angle": Curve(_head_trunk_angle, ("ear", *_TRUNK), 5.5, "side"),
    "spine_bend": Curve(_spine_bend, ("spine", *_TRUNK), 5.5, "side"),
    "ear_height": Curve(_ear_height, ("ear", "shoulder"), 0.04, "square"),
    "shoulder_asymmetry": Curve(_shoulder_asymmetry, _both("shoulder"), 3.5, "front"),
    "pelvic_tilt": Curve(partial(_slope, "hip"), _both("hip"), 4, "front", 1),
    "shoulder_slope": Curve(partial(_slope, "shoulder"), _both("shoulder"), 4, "front", 1),
    "side_lean": Curve(lambda pose: _get_rise(get_trunk(pose), LEFT), _TRUNK, 4, "front", 1),
    "forward_lean": Curve(lambda pose: get_pitch(get_trunk(pose)), _TRUNK, 10, "side", 1),
    "trunk_twist": Curve(_trunk_twist, _both("shoulder"), 10, "square"),
    "pelvis_sideways": Curve(
        partial(_pelvis_offset, LEFT), _STANCE, 0.07, "front", _ONE_DEGREE_OF_LEG
    ),
    "one_foot_offset": Curve(_foot_offset, _STANCE, 0.07, "front", _ONE_DEGREE_OF_LEG),
    "pelvis_forward": Curve(
        partial(_pelvis_offset, FORWARD), ("hip", "ankle"), 0.2, "side", _ONE_DEGREE_OF_LEG
    ),
    "pelvis_height": Curve(partial(_pelvis_offset, DOWN), ("hip", "ankle"), 0.2, "square"),
    **{
        f"{part}_distance": Curve(partial(_distance, part), _both(part), 0.2, "square")
        for part in ("wrist", "knee", "ankle")
    },
    **{
        f"{part}_{name}": Curve(partial(_reach, part, axis), ("shoulder", part), 0.2, view)
        for part in ("elbow", "wrist")
        for name, axis, view in _REACHES
    },
}
for _side in SIDES:
    CURVES[f"{_side}_trunk_thigh_angle"] = Curve(
        partial(_trunk_thigh_angle, _side), (*_TRUNK, f"{_side}_knee"), 5.5, "side"
    )
    CURVES[f"{_side}_knee_offset"] = Curve(
        partial(_knee_offset, _side), _own(_side, "hip", "knee", "ankle"), 0.05, "front"
    )
    for _name, _parts in JOINT_ANGLES.items():
        _needs = tuple(part if part in _TRUNK else f"{_side}_{part}" for part in _parts)
        CURVES[f"{_side}_{_name}"] = Curve(
            partial(_joint_angle, _side, _parts),
            _needs,
            8 if _name == "knee_angle" else 12,
            "side or moving" if "knee" in _parts else "square",
        )
LIMITS = np.array([curve.limit for curve in CURVES.values()], float)


def compute_curves(pose: Floats) -> Floats:
    """Return (curves, ...), whether or not the joints were seen."""
    return np.stack([curve.compute(pose) for curve in CURVES.values()])
