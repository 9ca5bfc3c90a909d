"""The lifter: a small network that gives a picture's joints depth, and finds which way is down.

A joint that was seen stays on its line of sight, so the network cannot straighten a crooked body.
`scripts/lifter/train.py` makes its weights.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from postureops.measures.anatomy import COMMON_JOINTS, OPPOSITES, PAIRS, SIDES
from postureops.tables import compute_mean

WEIGHTS_FILE = Path(__file__).with_name("lifter.safetensors")
COUNT = len(COMMON_JOINTS)
BLOCKS = 4
POOLED_BLOCKS = (1, 3)  # before these, each frame is told about the whole recording

Complexes = NDArray[np.complex128]  # points in a picture, as x + iy
Array = Any  # NumPy's when measuring, and torch's when training

_LIMBS = (
    ("ear", "shoulder"), ("elbow", "shoulder"), ("wrist", "elbow"),
    ("hip", "shoulder"), ("knee", "hip"), ("ankle", "knee"),
)  # fmt: skip
_LINES = [
    *((f"left_{part}", f"right_{part}") for part in PAIRS),
    *((f"{side}_{end}", f"{side}_{start}") for end, start in _LIMBS for side in SIDES),
    *(("nose", f"{side}_ear") for side in SIDES),
]
LINE_ENDS, LINE_STARTS = np.array([[COMMON_JOINTS.index(j) for j in line] for line in _LINES]).T

# Each joint's height on a standing body, in torso lengths. Arms move too much to count.
_HEIGHTS = {"nose": 1.3, "ear": 1.3, "shoulder": 1.0, "hip": 0.0, "knee": -0.8, "ankle": -1.6}
_HEIGHT = np.array([_HEIGHTS.get(joint.rpartition("_")[2], np.nan) for joint in COMMON_JOINTS])
_ANY_ROLL = np.radians(30)  # the network is not told of a smaller tilt, so none can change a result


class Picture(NamedTuple):
    """A recording as the network sees it: centred, scaled, and turned so that the body is erect."""

    points: Complexes  # (..., frames, joints), NaN where unseen
    origin: Complexes  # (..., 1, 1), in the file's units
    unit: Complexes  # (..., 1, 1): the file's size and direction of one step to the right

    def mirror(self) -> "Picture":
        points = -self.points[..., OPPOSITES[: self.points.shape[-1]]].conj()
        return Picture(points, -self.origin.conj(), self.unit.conj())


class Lifted(NamedTuple):
    pose: Array  # (..., frames, joints, 3), in the picture's axes and units
    down: Array  # (..., 1, 3)
    nearness: Array  # (..., 1, 1): one over the camera's distance
    hidden: Array  # (..., frames, width): what the error estimates are read from


def frame_picture(points: Complexes) -> Picture:
    """Centre, scale and turn (..., frames, joints), of which the common joints come first."""
    common = points[..., :COUNT]
    centres = compute_mean(common)[..., None]
    origin = compute_mean(centres, -2)[..., None]
    size = compute_mean(np.sqrt(compute_mean(np.abs(common - centres) ** 2)))
    heights = _HEIGHT + 0 * common.real
    rise = compute_mean(
        compute_mean((heights - compute_mean(heights)[..., None]) * (common - centres))
    )
    unit = (size * np.exp(1j * np.angle(1j * np.nan_to_num(rise))))[..., None, None]
    return Picture((points - origin) / unit, origin, unit)


def encode(
    picture: Picture,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Return each frame's inputs, its joints at depth 0, and 1 for each joint that is unseen."""
    points = picture.points[..., :COUNT]
    centres = compute_mean(points)[..., None]
    unseen = np.isnan(points)
    lines = 2 * (points[..., LINE_ENDS] - points[..., LINE_STARTS])
    roll = np.angle(picture.unit)
    told_roll = np.sign(roll) * np.maximum(np.abs(roll) - _ANY_ROLL, 0) / (1 - _ANY_ROLL / np.pi)
    vectors = np.concatenate(
        [points - centres, lines, centres, np.exp(1j * told_roll) + 0 * centres], -1
    )
    inputs = np.concatenate([vectors.real, vectors.imag, np.abs(lines), unseen], -1)
    flat = np.where(unseen, centres, points)
    pose = np.stack([flat.real, flat.imag, np.zeros(flat.shape)], -1)
    return (
        np.nan_to_num(inputs.astype(np.float32)).clip(-8, 8),
        pose.astype(np.float32),
        unseen[..., None].astype(np.float32),
    )


def run_network(weights: Mapping[str, Array], inputs: Array, flat: Array, unseen: Array) -> Lifted:
    """Run the network on what `encode` gives. The same code serves NumPy and torch."""
    hidden = _apply(weights, "input", inputs)
    for block in range(BLOCKS):
        if block in POOLED_BLOCKS:
            hidden = hidden + _apply_two(weights, f"pool{block}", _pool(hidden))
        hidden = hidden + _apply_two(weights, f"block{block}", hidden)
    camera = _apply_two(weights, "camera", _pool(hidden))
    shifts = _apply(weights, "joints", hidden).reshape(flat.shape)
    nearness = camera[..., 3:] / 5
    pose = flat + unseen * shifts
    pose = pose + pose * nearness[..., None] * shifts[..., 2:]  # along the lines of sight
    pose[..., 2] = shifts[..., 2]
    return Lifted(pose, camera[..., :3], nearness, hidden)


def estimate_log_errors(weights: Mapping[str, Array], hidden: Array) -> Array:
    """Return (..., frames, curves): the log of the mean absolute error to expect of each curve."""
    return _apply_two(weights, "errors", hidden)


@cache
def load_weights() -> dict[str, NDArray[np.float32]]:
    stored = safetensors.numpy.load_file(WEIGHTS_FILE)
    return {name: values.astype(np.float32) for name, values in stored.items()}


def _pool(hidden: Array) -> Array:
    return _rectify(hidden).mean(axis=-2, keepdims=True)


def _rectify(values: Array) -> Array:
    return np.maximum(values, 0) if isinstance(values, np.ndarray) else values.relu()


def _apply(weights: Mapping[str, Array], layer: str, inputs: Array) -> Array:
    return inputs @ weights[f"{layer}.weight"] + weights[f"{layer}.bias"]


def _apply_two(weights: Mapping[str, Array], layers: str, inputs: Array) -> Array:
    return _apply(weights, f"{layers}.out", _rectify(_apply(weights, f"{layers}.in", inputs)))
