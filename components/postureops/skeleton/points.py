"""From a keypoint table to an array of the joints that were seen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from postureops.skeleton.joints import INDEX, JOINTS
from postureops.tables import Floats, get_numbers

MIN_CONFIDENCE = 0.3


def to_points(
    table: pd.DataFrame, joints: Sequence[str], axes: str = "xy", floor: float = MIN_CONFIDENCE
) -> Floats:
    """(rows, joints, axes). A joint that lacks an axis, or confidence of `floor`, is NaN."""
    parts = (*axes, "conf")
    values = get_numbers(table, [f"{joint}_{part}" for joint in joints for part in parts])
    values = values.reshape(len(table), len(joints), len(parts))
    points = values[..., :-1]
    unseen = np.isnan(points.sum(-1)) | (values[..., -1] < floor)
    return np.where(unseen[..., None], np.nan, points)


def to_skeletons(table: pd.DataFrame, floor: float = MIN_CONFIDENCE) -> Floats:
    """(rows, JOINTS, 2). Where a pose tool gives no neck, it is put between the shoulders."""
    points = to_points(table, JOINTS, floor=floor)
    left, right, neck = (points[:, INDEX[j]] for j in ("left_shoulder", "right_shoulder", "neck"))
    np.copyto(neck, (left + right) / 2, where=np.isnan(neck))
    return points
