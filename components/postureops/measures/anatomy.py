"""The joints that measurements read. A pose is an array of shape (..., joints, axes)."""

import numpy as np

from postureops.skeleton.joints import get_opposite
from postureops.tables import Floats

SIDES = ("left", "right")
PAIRS = ("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COMMON_JOINTS = (*(f"{side}_{part}" for part in PAIRS for side in SIDES), "nose")
JOINTS = (*COMMON_JOINTS, "head", "spine")  # only some pose tools give the last two
OPPOSITES = [JOINTS.index(get_opposite(joint)) for joint in JOINTS]

# The body's axes. A camera's are right, down and away.
LEFT, DOWN, FORWARD = 0, 1, 2

# Each pair's share of the body's mass, with each limb's split between its two ends.
_MASS = {
    "ear": 0.08, "shoulder": 0.27, "elbow": 0.05, "wrist": 0.03,
    "hip": 0.37, "knee": 0.14, "ankle": 0.06,
}  # fmt: skip


def get_pair(pose: Floats, part: str) -> Floats:
    """Return the left and the right joint of a part, as a view of shape (..., 2, axes)."""
    left = 2 * PAIRS.index(part)
    return pose[..., left : left + 2, :]


def get_joint(pose: Floats, name: str) -> Floats:
    return pose[..., JOINTS.index(name), :]


def get_centre(pose: Floats, part: str) -> Floats:
    """Return the point between a part's two joints."""
    pair = get_pair(pose, part)
    return (pair[..., 0, :] + pair[..., 1, :]) / 2


def get_across(pose: Floats, part: str) -> Floats:
    """Return the line from a part's right joint to its left one."""
    pair = get_pair(pose, part)
    return pair[..., 0, :] - pair[..., 1, :]


def get_trunk(pose: Floats) -> Floats:
    """Return the line from between the hips to between the shoulders."""
    return get_centre(pose, "shoulder") - get_centre(pose, "hip")


def get_length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def find_centre_of_mass(pose: Floats) -> Floats:
    """Weigh the joints by the mass around them. The hips stand in for an unseen joint."""
    hips = get_centre(pose, "hip")
    shifts = [mass * np.nan_to_num(get_centre(pose, part) - hips) for part, mass in _MASS.items()]
    return np.asarray(hips + np.sum(shifts, 0))


def measure_ease(pose: Floats) -> Floats:
    """Highest for a body that stands tall, with both feet down and its arms hanging."""
    hands, feet, shoulders = (get_centre(pose, p)[:, DOWN] for p in ("wrist", "ankle", "shoulder"))
    return np.asarray(hands / 2 + feet - shoulders)
