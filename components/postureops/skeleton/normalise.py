"""Put bodies in one frame: the pelvis at the origin, and one torso length as the unit."""

import torch
from torch import Tensor

from postureops.skeleton.joints import INDEX

# Torso lengths per shoulder width and per neck-to-nose distance, in a typical adult.
_TORSOS_PER_SHOULDERS = 1.4
_TORSOS_PER_HEAD = 2.4


def get_pair(points: Tensor, part: str) -> Tensor:
    """(rows, 2, 2): the left and the right joint of a pair."""
    return torch.stack([points[:, INDEX[f"left_{part}"]], points[:, INDEX[f"right_{part}"]]], 1)


def normalise(points: Tensor) -> Tensor:
    """(rows, 18, 2), NaN where unseen, to the same shape in torso lengths.

    Where a desk hides the hips, the shoulders and head give the scale, and the pelvis is taken
    to be straight below the neck.
    """
    shoulders = get_pair(points, "shoulder")
    neck = _fill(points[:, INDEX["neck"]], _fill(shoulders.nanmean(1), points.nanmean(1)))
    pelvis = get_pair(points, "hip").nanmean(1)
    guess = torch.fmax(
        _TORSOS_PER_SHOULDERS * _length(shoulders[:, 0] - shoulders[:, 1]),
        _TORSOS_PER_HEAD * _length(points[:, INDEX["nose"]] - neck),
    )
    reach = _length(points - neck[:, None]).nan_to_num().amax(1)
    # A trunk that points at the camera looks short, so it gives way to the other measures.
    torso = torch.maximum(_length(neck - pelvis), torch.fmax(guess / 2, reach / 6))
    scale = _fill(torso, torch.fmax(guess, reach / 3)).clamp_min(1e-12)
    below = neck + torch.stack([torch.zeros_like(scale), scale], 1)
    return (points - _fill(pelvis, below)[:, None]) / scale[:, None, None]


def _fill(values: Tensor, fallback: Tensor) -> Tensor:
    return torch.where(values.isnan(), fallback, values)


def _length(vectors: Tensor) -> Tensor:
    return torch.hypot(vectors[..., 0], vectors[..., 1])
