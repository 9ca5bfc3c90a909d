"""Swings: each time that a pose leaves its rest and comes back. Poses are smoothed and whole."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from postureops.measures.anatomy import get_length, measure_ease
from postureops.tables import Flags, Floats

_MAIN_SHARE = 0.1  # of the strongest direction's movement, for another to count
_LEAST_SWING = 0.25  # of the usual one
_RETURN = 0.45  # of its height, that a swing must come back down before another begins
_AT_REST, _NEAR_HARDEST, _HARDEST = 0.08, 0.6, 0.94  # of the way out


@dataclass(frozen=True)
class Swing:
    start: int  # samples
    end: int
    near_hardest: slice
    hardest: slice
    move: Floats  # (joints, 3): from rest to the furthest pose

    @property
    def size(self) -> float:
        """How far the joint that moves most goes."""
        return float(get_length(self.move).max())

    def measure_likeness(self, move: Floats) -> float:
        """1 for a move in the same direction, 0 for an unrelated one, and -1 for the reverse."""
        sizes = np.linalg.norm(self.move) * np.linalg.norm(move)
        return float(np.sum(self.move * move) / (sizes + 1e-12))


def find_main_movement(pose: Floats, is_present: Flags) -> Floats:
    """(samples, up to 3): the pose along the directions in which it keeps moving.

    They come from speeds and not positions, so that getting into place once counts for little.
    """
    flat = pose.reshape(len(pose), -1)
    steps = np.diff(flat, axis=0)[is_present[1:] & is_present[:-1]]
    sizes = get_length(steps) + 1e-12
    if len(steps):
        steps *= np.minimum(np.quantile(sizes, 0.95) / sizes, 1)[:, None]
    strengths, directions = np.linalg.eigh(steps.T @ steps)
    main = directions[:, ::-1][:, :3][:, strengths[::-1][:3] >= _MAIN_SHARE * strengths[-1]]
    return np.asarray(flat @ main)


def find_swings(pose: Floats, movement: Floats, is_present: Flags) -> list[Swing]:
    away = get_length(movement - movement[_find_rest(pose, movement, is_present)].mean(0))
    peaks = _find_peaks(away)
    peaks = sorted([*peaks, *_find_cut_swing(movement, away, peaks)])
    valleys = [a + int(away[a : b + 1].argmin()) for a, b in pairwise([0, *peaks, len(away) - 1])]
    swings = []
    for peak, (before, after) in zip(peaks, pairwise(valleys), strict=True):
        whole, near, hardest = (
            _find_extent(away, before, peak, after, share)
            for share in (_AT_REST, _NEAR_HARDEST, _HARDEST)
        )
        start, end = whole.start, whole.stop - 1
        rest = start if away[start] < away[end] else end
        if is_present[near].all():
            swings.append(Swing(start, end, near, hardest, pose[peak] - pose[rest]))
    return swings


def _find_peaks(away: Floats) -> list[int]:
    """The peaks of the distance from rest that are large, and that the body comes back from."""
    peaks, facts = find_peaks(away, prominence=1e-3)
    swings = facts["prominences"]
    is_large = swings > _RETURN * away[peaks]
    if not is_large.any():
        return []
    ordered = np.sort(swings[is_large])[::-1]
    usual = np.median(ordered[ordered > _LEAST_SWING * ordered[:2].min()])
    return list(peaks[is_large & (swings > _LEAST_SWING * usual)].tolist())


def _find_cut_swing(movement: Floats, away: Floats, peaks: list[int]) -> list[int]:
    """The peak of a repetition in which the recording begins or ends, if it is like the others.

    If it does both, the two halves make one.
    """
    if len(peaks) < 2:
        return []
    first = int(away[: away[: peaks[0]].argmin() + 1].argmax())
    last = peaks[-1] + int(away[peaks[-1] :].argmin())
    last += int(away[last:].argmax())
    usual = np.median(away[peaks])
    for peak, between in ((first, away[first : peaks[0]]), (last, away[peaks[-1] : last + 1])):
        is_alike = get_length(movement[peaks] - movement[peak]).min() < usual / 2
        if is_alike and away[peak] - between.min() > usual / 2:
            return [peak]
    return []


def _find_extent(away: Floats, before: int, peak: int, after: int, share: float) -> slice:
    """The samples around a peak that are `share` of the way up from its valleys."""
    rise, fall = away[before : peak + 1], away[peak : after + 1]
    below = np.flatnonzero(rise <= rise[0] + share * (rise[-1] - rise[0]))
    beyond = np.flatnonzero(fall <= fall[-1] + share * (fall[0] - fall[-1]))
    return slice(before + int(below[-1]), peak + int(beyond[0]) + 1)


def _find_rest(pose: Floats, movement: Floats, is_present: Flags) -> Flags:
    """The samples of the pose that repetitions leave from.

    It is an end of the main movement, or a pose between them at which the body keeps pausing, as
    when sides alternate. Of those, it is the one in which the recording begins and ends.
    """
    rows = np.flatnonzero(is_present)
    ends = movement[rows[[0, -1]]]
    low, high = np.quantile(movement[rows, 0], [0.1, 0.9])
    candidates = [is_present & (movement[:, 0] <= low), is_present & (movement[:, 0] >= high)]
    pauses = (_find_pauses(movement, end) for end in ends)
    candidates += [rows for rows in pauses if rows.any()]
    ease = measure_ease(pose)
    easiest = max(ease[rows].mean() for rows in candidates)

    def count_against(rows: Flags) -> float:
        strain = min(easiest - ease[rows].mean(), 0.3) / 0.3
        return float(get_length(ends - movement[rows].mean(0)).sum() + 0.7 * strain * (high - low))

    return np.asarray(min(candidates, key=count_against))


def _find_pauses(movement: Floats, pose: Floats) -> Flags:
    """The samples at which the body is back in a pose, if it keeps returning and stops there."""
    away, pauses = get_length(movement - pose), np.zeros(len(movement), bool)
    peaks = _find_peaks(away)
    if valleys := [a + int(away[a:b].argmin()) for a, b in pairwise(peaks)]:
        speed = get_length(np.gradient(movement, axis=0))
        stops = np.quantile(speed[valleys], 0.7) < 0.3 * np.quantile(
            speed[peaks[0] : peaks[-1]], 0.9
        )
        pauses[valleys] = stops and np.median(away[valleys]) < 0.35 * np.median(away[peaks])
    return pauses
