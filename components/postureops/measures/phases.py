"""The exercise within a recording: its repetitions or its hold, without the waiting around them."""

from dataclasses import dataclass

import numpy as np

from postureops.measures.anatomy import DOWN, OPPOSITES, get_centre, get_length
from postureops.measures.body import Body
from postureops.measures.holds import NEAR, count_samples, find_hold
from postureops.measures.signals import RATE, compute_median, low_pass
from postureops.measures.swings import Swing, find_main_movement, find_swings
from postureops.tables import Flags, Floats, compute_mean

_SMOOTHING = 1.2  # Hz
# How far the joint that moves most must go, in torso lengths. Sway reaches the first two.
_SMALLEST_MOVE, _CLEAR_MOVE, _WHOLE_ARM = 0.09, 0.45, 1.4
_ALIKE = 0.6
_EVEN = 0.35  # the spread of a small exercise's intervals, as a share of their mean
_UNEVEN_SIZES = 2.5
_PAUSE = 4 * RATE  # between the repetitions of one set
_LONGEST_TOP = 3 * RATE  # a single move that stays out for longer is the way into a hold
_ENDS = 0.15  # of a recording: where people reach for the phone


@dataclass(frozen=True)
class Exercise:
    repetitions: tuple[Swing, ...]
    during: Flags  # (samples,): the repetitions or the hold; nothing if neither was found
    movement: Floats  # (directions, samples): the main ways in which the pose changes

    def list_judged(self) -> list[tuple[Flags, Flags]]:
        """The samples near the hardest point, and those at it.

        Repetitions that go another way than the first, as when sides alternate, are listed apart.
        """
        if not self.repetitions:
            return [(self.during, self.during)]
        near, at = np.zeros((2, 2, len(self.during)), bool)
        for swing in self.repetitions:
            way = int(swing.measure_likeness(self.repetitions[0].move) < _ALIKE / 2)
            near[way, swing.near_hardest] = True
            at[way, swing.hardest] = True
        return [pair for pair in zip(near, at, strict=True) if pair[0].any()]

    def measure_seconds(self) -> dict[str, float]:
        """The time before the exercise, in the hold, and after the exercise."""
        if not self.during.any():
            return {"entry_seconds": np.nan, "hold_seconds": 0.0, "exit_seconds": np.nan}
        return {
            "entry_seconds": int(self.during.argmax()) / RATE,
            "hold_seconds": 0.0 if self.repetitions else int(self.during.sum()) / RATE,
            "exit_seconds": int(self.during[::-1].argmax()) / RATE,
        }


def find_exercise(body: Body, expected: str, is_named: bool) -> Exercise:
    """`expected` is a profile's `motion`. Small moves count only in an exercise that `is_named`."""
    is_present: Flags = np.asarray(body.seen.any(1))
    during = np.zeros(len(is_present), bool)
    if not is_present.any():
        return Exercise((), during, np.zeros((0, len(during))))
    pose = _smooth(body.pose, body.seen)
    movement, repetitions = _find_repetitions(pose, is_present, expected, is_named)
    if not repetitions and is_named:  # a calf raise lifts the whole body, and bends nothing
        height = compute_mean(body.observed[..., DOWN] - body.pose[..., DOWN])
        lifted = _smooth(body.pose + height[:, None, None] * np.eye(3)[DOWN], body.seen)
        movement, repetitions = _find_repetitions(lifted, is_present, expected, is_named)
    hold = find_hold(pose, is_present) if expected == "hold" or not repetitions else slice(0, 0)
    if count_samples(hold) > _LONGEST_TOP or (len(repetitions) < 2 and count_samples(hold)):
        repetitions = []
    for swing in repetitions:
        during[swing.start : swing.end + 1] = True
    if not repetitions:
        during[hold] = True
    return Exercise(tuple(repetitions), during & is_present, movement.T)


def _smooth(pose: Floats, seen: Flags) -> Floats:
    """The seen joints, with gaps bridged. One that is never seen stays at the pelvis."""
    samples, bridged = np.arange(len(pose)), np.zeros_like(pose)
    seen = seen & np.isfinite(pose).all(2)
    for joint in np.flatnonzero(seen.any(0)):
        known = samples[seen[:, joint]]
        for axis in range(3):
            bridged[:, joint, axis] = np.interp(samples, known, pose[known, joint, axis])
    return low_pass(bridged.T, _SMOOTHING).T


def _find_repetitions(
    pose: Floats, is_present: Flags, expected: str, is_named: bool
) -> tuple[Floats, list[Swing]]:
    """Return the main movement, and those of its swings that are neither sway nor fidgets."""
    movement = find_main_movement(pose, is_present)
    swings = [one for one in find_swings(pose, movement, is_present) if one.size > _SMALLEST_MOVE]
    if not swings:
        return movement, []
    if np.median([swing.size for swing in swings]) < _CLEAR_MOVE:
        counts = expected == "repetitions" or (
            is_named and expected == "auto" and _is_regular(swings)
        )
        return movement, swings if counts else []
    in_sets = [swing for swing in swings if any(_follows(swing, other) for other in swings)]
    if len(in_sets) == len(swings):  # with no stray to judge, comparing every pair is wasted
        return movement, swings
    if in_sets:
        usual = max(in_sets, key=lambda one: sum(_is_alike(one, other) for other in swings))
        return movement, [one for one in swings if _belongs(one, usual, in_sets)]
    if expected == "repetitions" or _is_regular(swings):
        return movement, swings
    return movement, [swing for swing in swings if _is_exercise_alone(pose, swing)]


def _follows(swing: Swing, other: Swing) -> bool:
    gap = max(swing.start - other.end, other.start - swing.end)
    return swing is not other and gap < max(_PAUSE, 2 * (swing.end - swing.start))


def _belongs(swing: Swing, usual: Swing, in_sets: list[Swing]) -> bool:
    return any(swing is other for other in in_sets) or _is_alike(swing, usual)


def _is_alike(swing: Swing, other: Swing) -> bool:
    """Whether two swings are the same move, on either side."""
    moves = other.move, other.move[OPPOSITES] * [-1, 1, 1]
    return max(map(swing.measure_likeness, moves)) > _ALIKE


def _is_regular(swings: list[Swing]) -> bool:
    """Whether there are several swings, alike in size and direction and evenly spaced."""
    sizes = [swing.size for swing in swings]
    if len(swings) < 3 or np.quantile(sizes, 0.8) > _UNEVEN_SIZES * np.median(sizes):
        return False
    intervals = np.diff([swing.hardest.start for swing in swings])
    usual = compute_median(intervals * 1.0)
    most_alike = max(np.mean([_is_alike(one, other) for other in swings]) for one in swings)
    return bool(compute_median(np.abs(intervals - usual)) < _EVEN * usual and most_alike >= 0.5)


def _is_exercise_alone(pose: Floats, swing: Swing) -> bool:
    """Whether a lone move out and back is the exercise, and not a way into a hold, or a fidget."""
    top = pose[swing.near_hardest] - np.median(pose[swing.hardest], 0)
    if (get_length(top).max(1) < NEAR / 2).sum() > _LONGEST_TOP:
        return False
    if swing.end - swing.start > len(pose) / 3:
        return True
    body = max(get_length(get_centre(swing.move, part)) for part in ("shoulder", "knee", "ankle"))
    is_large = body > NEAR or swing.size > _WHOLE_ARM
    return bool(is_large and _ENDS < swing.hardest.start / len(pose) < 1 - _ENDS)
