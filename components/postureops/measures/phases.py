"""Entry, hold and exit, or repetitions, from how far the body is from its central pose."""

from dataclasses import dataclass

import numpy as np

from postureops.measures.motion import Motion, get_length
from postureops.measures.signals import RATE, compute_median, compute_quantiles, low_pass

_NEAR = 0.3  # torso lengths, for the joint that is furthest off
_SETTLE = RATE // 2
_MOVING_SHARE = 0.2


@dataclass(frozen=True)
class Phases:
    span: slice  # the hold, or all the repetitions
    repetitions: int
    moving: bool


def find_phases(motion: Motion, expected: str) -> Phases:
    points = low_pass(motion.points, 1.0)
    samples = points.shape[-1]
    offsets = points - compute_median(points[..., samples // 4 : samples - samples // 4])[..., None]
    near = np.flatnonzero(np.nan_to_num(get_length(offsets)).max(0) < _NEAR)
    first, end = (near[0], near[-1] + 1) if len(near) else (0, samples)
    repetitions = _count_repetitions(offsets)
    moving = repetitions >= 2 and len(near) < (1 - _MOVING_SHARE) * (end - first)
    if expected == "repetitions" or (expected == "auto" and moving):
        return Phases(slice(0, samples), repetitions, True)
    if end - first > 4 * _SETTLE:  # the body is still settling at the edge of a move
        first, end = first + _SETTLE * (first > 0), end - _SETTLE * (end < samples)
    return Phases(slice(int(first), int(end)), 0, False)


def _count_repetitions(offsets: np.ndarray) -> int:
    """Full swings of the coordinate that moves most."""
    signals = offsets.reshape(-1, offsets.shape[-1])
    low, high = compute_quantiles(signals, 0.05, 0.95)
    widest = int(np.nan_to_num(high - low).argmax())
    if not high[widest] - low[widest] > _NEAR:
        return 0
    share = (signals[widest] - low[widest]) / (high[widest] - low[widest])
    ends = (share > 0.5)[np.abs(share - 0.5) > 0.2]
    return int((np.count_nonzero(ends[1:] != ends[:-1]) + 1) // 2)
