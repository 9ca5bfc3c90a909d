"""Sway and breathing. Both are small, so they are read as the camera saw them, without depth."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from postureops.measures.anatomy import DOWN, FORWARD, LEFT, get_centre, get_pair
from postureops.measures.body import Body
from postureops.measures.breathing import Breathing, measure_breathing
from postureops.measures.curves import wrap
from postureops.measures.phases import Exercise
from postureops.measures.signals import RATE, compute_median, low_pass
from postureops.tables import Floats, compute_mean

_TREND = 0.5  # Hz; in repetitions, anything slower is the exercise itself
_SHAKE = 1.5  # Hz; a hand that holds a camera drifts more slowly
_BETWEEN_SETS = 3 * RATE // 2  # after such a pause, the person may face another way


def measure_sway(body: Body, exercise: Exercise) -> dict[str, float]:
    """How unsteady the trunk and pelvis are, as the camera saw them and without guessed depth."""
    hips = _find_centre(body, "hip")
    ankles = _find_planted_foot(body, exercise)
    trunk = _find_centre(body, "shoulder") - hips
    if body.view == "3d":
        sideways = np.arctan2(trunk[LEFT], np.hypot(trunk[DOWN], trunk[FORWARD]))
        lean = np.degrees([np.arctan2(trunk[FORWARD], -trunk[DOWN]), sideways])
        lean = wrap(lean - compute_median(lean)[:, None])
    else:
        line = trunk[LEFT] + 1j * trunk[DOWN]
        shortening = np.minimum(np.abs(line), 1)  # a trunk that points at the camera leans no more
        lean = np.angle(line * np.nansum(line).conj(), deg=True)[None] * shortening
    # Against a foot, a camera's drift is gone, but the foot's own is added. Real sway is in both.
    against_foot = hips - low_pass(ankles, _SHAKE)
    return {
        "trunk_sway": _measure_wobble(lean, exercise),
        "pelvis_sway": np.fmin(
            _measure_wobble(hips, exercise), _measure_wobble(against_foot, exercise)
        ),
    }


def _find_centre(body: Body, part: str) -> Floats:
    """(axes, samples). If one joint of a pair is mostly hidden, the other stands for both."""
    pair = get_pair(body.observed, part)
    counts = np.isfinite(pair[..., 0]).sum(0)
    if counts.min() < counts.max() / 2:
        return np.asarray(pair[:, counts.argmax()].T)
    return get_centre(body.observed, part).T


def _find_planted_foot(body: Body, exercise: Exercise) -> Floats:
    """(axes, samples): the ankle that moves least during the exercise."""
    ankles = np.moveaxis(get_pair(body.observed, "ankle"), 0, -1)
    travel = compute_mean(np.abs(np.diff(ankles[..., exercise.during]))).sum(1)
    return np.asarray(ankles[np.nan_to_num(travel, nan=np.inf).argmin()])


def _measure_wobble(signals: Floats, exercise: Exercise) -> float:
    """The median standard deviation over 1 s windows, a third of a second apart.

    In repetitions, what follows the movement itself is taken out first.
    """
    is_used = exercise.during & np.isfinite(signals).all(0)
    if is_used.sum() < RATE:
        return np.nan
    signals = np.where(is_used, signals, np.nan)
    if exercise.repetitions:
        rows = np.flatnonzero(is_used)
        for own in np.split(rows, np.flatnonzero(np.diff(rows) > _BETWEEN_SETS) + 1):
            signals[:, own] = _remove_movement(signals[:, own], exercise.movement[:, own])
        signals = signals - low_pass(signals, _TREND)
    variances = sliding_window_view(signals, RATE, -1)[:, :: RATE // 3].var(-1)
    return float(compute_median(np.sqrt(variances.sum(0))))


def _remove_movement(signals: Floats, movement: Floats) -> Floats:
    terms = np.vstack(
        [movement**0, movement, movement**2, np.diff(movement, prepend=movement[:, :1])]
    ).T
    return np.asarray(signals - (terms @ np.linalg.lstsq(terms, signals.T, rcond=1e-6)[0]).T)


def find_breathing(body: Body, exercise: Exercise) -> Breathing:
    if exercise.repetitions:
        return Breathing(why_not="needs a hold, not repetitions")
    ends = np.stack([_find_centre(body, part) for part in ("shoulder", "hip")])[
        ..., exercise.during
    ]
    travel = np.nansum(compute_mean((ends - compute_mean(ends)[..., None]) ** 2), 1).max() ** 0.5
    return measure_breathing(ends[0, DOWN], travel)
