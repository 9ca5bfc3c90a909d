"""How the body moved: each angle's and distance's level, range, spread and speed."""

import numpy as np

from postureops.measures.anatomy import SIDES, get_length, get_pair
from postureops.measures.body import Body
from postureops.measures.curves import CURVES, JOINT_ANGLES
from postureops.measures.phases import Exercise
from postureops.measures.signals import RATE, compute_median, compute_quantiles, low_pass
from postureops.measures.swings import Swing
from postureops.tables import Flags, Floats, compute_mean

_STATISTICS = ("low", "median", "high", "range", "spread", "speed")
_OF_EACH_SIDE = ("low", "high", "range")
_COMPARED = ("range",)
_SPEED_CUTOFF = 0.8  # Hz
_PATHS = ("shoulder", "elbow", "wrist", "knee", "ankle")
_ENOUGH_SEEN = 0.5  # of the exercise
_MARGIN = RATE // 5  # a repetition's ends are where it is nearly at rest, so look a little further

# By the name of their columns. The sign of these tells only left from right.
_SIGNED = {
    "side_lean": "side_lean",
    "shoulder_slope": "shoulder_slope",
    "hip_slope": "pelvic_tilt",
    "trunk_twist": "trunk_twist",
    "pelvis_sideways": "pelvis_sideways",
}
_PLAIN = (
    "forward_lean", "pelvis_height", "pelvis_forward",
    "wrist_distance", "knee_distance", "ankle_distance",
    "elbow_height", "elbow_forward", "wrist_height", "wrist_forward",
)  # fmt: skip
SIDED_ANGLES = [f"{side}_{angle}" for angle in JOINT_ANGLES for side in SIDES]
REPETITION_COLUMNS = [
    "repetition", "start", "hardest", "end", "seconds",
    "out_seconds", "top_seconds", "back_seconds",
    *(f"{angle}_range" for angle in SIDED_ANGLES),
]  # fmt: skip


def summarise_motion(body: Body, exercise: Exercise) -> dict[str, float]:
    """An angle has statistics for each side, for their mean, and for the gap between them."""
    names = [*SIDED_ANGLES, *_SIGNED.values(), *_PLAIN]
    described = _describe(_keep_reliable(body, names, exercise.during))
    of = {
        name: dict(zip(_STATISTICS, values, strict=True))
        for name, values in zip(names, described.T.tolist(), strict=True)
    }
    found = _describe_tempo(body, exercise) | _describe_paths(body, exercise.during)
    for angle in JOINT_ANGLES:
        left, right = (of[f"{side}_{angle}"] for side in SIDES)
        both = compute_mean(np.array([list(left.values()), list(right.values())]), 0)
        found |= {f"{angle}_{name}": x for name, x in zip(_STATISTICS, both.tolist(), strict=True)}
        found |= {f"{angle}_{name}_gap": abs(left[name] - right[name]) for name in _COMPARED}
    found |= {
        f"{angle}_{name}": of[angle][name] for angle in SIDED_ANGLES for name in _OF_EACH_SIDE
    }
    for column, curve in _SIGNED.items():
        found |= {f"{column}_{name}": of[curve][name] for name in _STATISTICS[3:]}
    return found | {f"{curve}_{name}": of[curve][name] for curve in _PLAIN for name in _STATISTICS}


def describe_repetitions(body: Body, exercise: Exercise) -> list[dict[str, float]]:
    """Each repetition's times, and the range of each joint angle on each side."""
    angles = _keep_reliable(body, SIDED_ANGLES, exercise.during)
    rows = []
    for number, repetition in enumerate(exercise.repetitions, 1):
        start, arrival, departure, end = _get_times(body, repetition)
        own = angles[:, max(repetition.start - _MARGIN, 0) : repetition.end + _MARGIN + 1]
        low, high = compute_quantiles(own, 0.02, 0.98)
        ranges = np.where(np.isfinite(own).mean(1) > _ENOUGH_SEEN, high - low, np.nan)
        tempo = (end - start, arrival - start, departure - arrival, end - departure)
        times = (start, (arrival + departure) / 2, end, *tempo)
        rows.append(dict(zip(REPETITION_COLUMNS, (number, *times, *ranges.tolist()), strict=True)))
    return rows


def _get_times(body: Body, swing: Swing) -> list[float]:
    """When it starts, reaches its hardest point, leaves that, and ends."""
    samples = [swing.start, swing.hardest.start, swing.hardest.stop - 1, swing.end]
    return list(body.clock[samples].tolist())


def _keep_reliable(body: Body, names: list[str], during: Flags) -> Floats:
    """(curves, samples), NaN outside the exercise, and throughout for one that the view hides."""
    values = np.stack([body.curves[name] for name in names])
    errors = compute_mean(np.stack([body.errors[name][during] for name in names]))
    is_reliable = errors <= [CURVES[name].limit for name in names]
    is_reliable &= np.isfinite(values[:, during]).sum(1) > _ENOUGH_SEEN * during.sum()
    near = np.convolve(during, np.ones(2 * _MARGIN + 1))[_MARGIN:-_MARGIN] > 0
    return np.where(is_reliable[:, None] & near, values, np.nan)


def _describe_tempo(body: Body, exercise: Exercise) -> dict[str, float]:
    times = np.array([_get_times(body, one) for one in exercise.repetitions]).reshape(-1, 4)
    seconds = times[:, 3] - times[:, 0]
    return {
        "repetition_seconds": float(compute_median(seconds)),
        "repetition_unevenness": seconds.std() / seconds.mean() if len(seconds) > 1 else np.nan,
    }


def _describe_paths(body: Body, during: Flags) -> dict[str, float]:
    """How far each pair of joints travels in a second, and how jerkily, about the pelvis."""
    pose = np.where((body.seen & during[:, None])[..., None], body.pose, np.nan)
    steps = np.diff(np.stack([get_pair(pose, part) for part in _PATHS]), axis=1)
    travel, change = (
        compute_mean(compute_mean(get_length(x), 1)) for x in (steps, np.diff(steps, axis=1))
    )
    found = {"travel": travel * RATE, "jerkiness": change / (travel + 1e-9)}
    return {
        f"{part}_{name}": value
        for name, x in found.items()
        for part, value in zip(_PATHS, x.tolist(), strict=True)
    }


def _describe(series: Floats) -> Floats:
    """(statistics, ...). Speed is a second's, and is smoothed so that it is not the jitter's."""
    low, lower, median, upper, high = compute_quantiles(series, 0.05, 0.16, 0.5, 0.84, 0.95)
    speed = compute_mean(np.abs(np.diff(low_pass(series, _SPEED_CUTOFF)))) * RATE
    return np.stack([low, median, high, high - low, (upper - lower) / 2, speed])
