"""What the picture's size settles: the scale of coordinates from 0 to 1, and its edges."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from postureops.readers.reading import Reading
from postureops.skeleton.joints import find_joints
from postureops.skeleton.layouts import LAYOUTS
from postureops.skeleton.points import to_points
from postureops.tables import compute_mean, get_numbers

NEEDS_SIZE = (
    "its coordinates run from 0 to 1, so angles depend on the picture's shape; "
    "give --image-size WIDTHxHEIGHT (1x1 if both axes share a unit, as in MoveNet's padded square)"
)
_NEEDS_PADDING = (
    "MoveNet's coordinates usually refer to the picture padded to a square, and these could; "
    "give --padded yes, or --padded no if they refer to the picture itself"
)
_SMALLEST_PICTURE = 32  # pixels; a smaller size gives only a shape, such as 16x9
_EDGE = 0.002  # of the picture's side, or a pixel


def to_pixels(
    reading: Reading, rows: pd.DataFrame, size: Sequence[float], padded: str | None
) -> pd.DataFrame:
    """Scale coordinates that run from 0 to 1. Where they may span a padded square, ask."""
    width, height = size
    side = max(size)
    if padded is None and width != height and _may_be_padded(reading, rows, size):
        reading.doubts.append(_NEEDS_PADDING)
    scales = {"x": width, "y": height, "z": width}
    margins = dict.fromkeys("xyz", 0.0)
    if padded == "yes":
        scales = dict.fromkeys("xyz", side)
        margins |= {"x": (side - width) / 2, "y": (side - height) / 2}
    names = rows.filter(regex="_[xyz]$").columns
    rows[names] = rows[names] * [scales[n[-1]] for n in names] - [margins[n[-1]] for n in names]
    return rows


def _may_be_padded(reading: Reading, rows: pd.DataFrame, size: Sequence[float]) -> bool:
    """Whether the joints are MoveNet's, and keep out of what would be the padding."""
    joints = find_joints(rows.columns)
    if reading.format == "YOLO-pose" or set(joints) != set(LAYOUTS["coco17"]):
        return False
    points = to_points(rows, joints).reshape(-1, 2)
    in_padding = np.abs(points - 0.5) > np.divide(size, 2 * max(size)) + 0.02
    return bool(in_padding[:, np.argmin(size)].sum() <= 0.01 * np.isfinite(points[:, 0]).sum())


def doubt_edges(rows: pd.DataFrame, size: Sequence[float]) -> pd.DataFrame:
    """Give a confidence of 0 to joints on or beyond the edge, where a pose tool can only guess."""
    joints = [joint for joint in find_joints(rows.columns) if not joint.endswith("_world")]
    points = to_points(rows, joints, floor=0)
    spread = compute_mean(np.abs(points - compute_mean(points, 1)[:, None]).ravel())
    if min(size) < _SMALLEST_PICTURE or not spread > _EDGE * min(size):  # else they are in metres
        return rows
    margin = np.maximum(_EDGE * np.array(size), 1)
    is_beyond = ((points <= margin) | (points >= size - margin)).any(-1)
    names = [f"{joint}_conf" for joint in joints]
    confidences = get_numbers(rows, names)
    confidences[:, [name not in rows for name in names]] = 1
    changed = {
        names[column]: np.where(is_beyond[:, column], 0, confidences[:, column])
        for column in np.flatnonzero(is_beyond.any(0))
    }
    return rows.assign(**changed).copy() if changed else rows
