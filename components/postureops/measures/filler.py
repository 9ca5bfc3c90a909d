"""What pose tools write where they saw nothing, or saw it wrongly. None of it is an observation.

Each function takes (frames, joints, axes) in the camera's axes, with NaN for an unseen joint.
"""

import numpy as np

from postureops.measures.anatomy import (
    JOINTS,
    OPPOSITES,
    PAIRS,
    get_across,
    get_centre,
    get_length,
    get_pair,
    get_trunk,
)
from postureops.measures.signals import MAX_GAP, compute_median
from postureops.tables import Flags, Floats, Ints, compute_mean

_PARTS = np.array([joint.rpartition("_")[2] for joint in JOINTS])
_EARS, _ARMS, _LEGS = (
    np.flatnonzero(np.isin(_PARTS, parts))
    for parts in (["ear"], ["shoulder", "elbow", "wrist"], ["hip", "knee", "ankle"])
)
_CROSSED = -0.05  # the product of the shoulder and hip lines, in torso lengths
_LEAST_SWAP = 0.12  # torso lengths that joints must jump, on average
_SWAP_EVIDENCE = 2.5  # how many times smaller that jump must be with the sides exchanged
_SPIKE = 0.4  # torso lengths
_SPIKE_SECONDS = 0.25
_MANY_FRAMES = 0.25

# The longest that a bone can be, in torso lengths, whatever the build and the pose tool.
_LONGEST = {
    ("shoulder", "elbow"): 0.9, ("elbow", "wrist"): 0.85,
    ("hip", "knee"): 1.25, ("knee", "ankle"): 1.2,
}  # fmt: skip
_WIDEST_SHOULDERS = 1.1
_SHORTEST_UPPER_ARM = 0.36
_STILL_HIPS = 0.03  # torso lengths


def remove_filler(points: Floats, time: Floats) -> Floats:
    """Return a copy with swapped sides put back, and with clamped and stray joints unseen."""
    points = points.copy()
    points[_find_clamped(points)] = np.nan
    torso = measure_torso(points)
    for joints in (_EARS, _ARMS, _LEGS):
        _exchange_sides(points, joints, _find_swapped(points[:, joints] / torso, time))
    _uncross(points, torso)
    points[_find_spikes(points / torso, time)] = np.nan
    return points


def measure_torso(points: Floats) -> float:
    """Return the usual torso length, or a guess from the other joints where hips are unseen."""
    sides = get_length(get_pair(points, "shoulder") - get_pair(points, "hip"))
    torso = float(compute_median(compute_mean(sides)))
    if torso > 0:
        return torso
    offsets = points - compute_mean(points, 1)[:, None]
    return 2.5 * float(compute_median(compute_mean(get_length(offsets)))) or np.nan


def remove_guessed_hips(points: Floats) -> Floats:
    """Distrust hips where no leg shows. Behind a desk, pose tools are sure of their guesses."""
    legs = np.concatenate([get_pair(points, "knee"), get_pair(points, "ankle")], 1)
    points = points.copy()
    get_pair(points, "hip")[np.isnan(legs).all((1, 2))] = np.nan
    return points


def has_real_depth(points: Floats) -> bool:
    """Whether z was measured. A template's z never moves, and a guessed one stretches bones."""
    depth, torso = points[..., 2], measure_torso(points)
    if not np.nansum(np.abs(depth - compute_mean(depth)[:, None])) > 0 or _is_template(points):
        return False
    hips = get_centre(points, "hip")[:, 2]
    if compute_mean(np.abs(hips - compute_median(hips))) > _STILL_HIPS * torso:
        return True  # a guess from one picture is counted from the hips, so they cannot move
    return _has_human_build(points) and (
        measure_stretch(points) < 1.5 * measure_stretch(points[..., :2]) + 0.01
    )


def measure_stretch(points: Floats) -> float:
    """Return the share by which bones usually differ from their own usual length."""
    bones = [get_pair(points, end) - get_pair(points, start) for start, end in _LONGEST]
    sides = get_pair(points, "shoulder") - get_pair(points, "hip")
    logs = np.log(get_length(np.concatenate([*bones, sides], 1)).T + 1e-12)
    changes = np.abs(logs - compute_median(logs)[:, None])
    return float(np.nan_to_num(compute_mean(compute_median(changes))))


def _has_human_build(points: Floats) -> bool:
    torso = compute_median(get_length(get_trunk(points)))

    def measure(start: str, end: str) -> Floats:
        return compute_median(get_length(get_pair(points, end) - get_pair(points, start)).T) / torso

    shoulders = get_pair(points, "shoulder")
    return not (
        any((measure(*bone) > longest).any() for bone, longest in _LONGEST.items())
        or (measure("shoulder", "elbow") < _SHORTEST_UPPER_ARM).all()
        or compute_median(get_length(shoulders[:, 0] - shoulders[:, 1])) > _WIDEST_SHOULDERS * torso
    )


def _is_template(points: Floats) -> bool:
    offsets = points - np.array([0, 0, 1]) * np.nan_to_num(get_centre(points, "hip"))[:, None]
    moves = np.abs(np.diff(offsets, axis=0)) > 1e-5 * measure_torso(points)
    in_x, in_y, in_z = moves.sum((0, 1))
    return bool(in_z < 0.02 * min(in_x, in_y))


def _find_clamped(points: Floats) -> Flags:
    """(frames, joints): those on the picture's edge, which shows as a value that many share.

    On an edge, joints of different parts have the very same coordinate, or one slides along it.
    """
    clamped = np.zeros(points.shape[:2], bool)
    for axis in (0, 1):
        values, along = points[..., axis], points[..., 1 - axis]
        for extreme in (np.fmin, np.fmax):
            is_on = values == extreme.reduce(values, axis=None)
            parts = is_on[:, : 2 * len(PAIRS)].reshape(len(points), -1, 2).any(2)
            slides = is_on[1:] & is_on[:-1] & (along[1:] != along[:-1]) & (along[1:] % 1 != 0)
            is_shared = (parts.sum(1) >= 2).mean() > 0.02
            is_crowded = ((parts.sum(1) >= 2) & (is_on.sum(1) >= 3)).mean() > 0.02
            slides_often = slides.sum(0).max() > _MANY_FRAMES * len(points)
            jitter = _measure_jitter(values[:, ~is_on.any(0)])
            if (jitter > 0.9 and (is_shared or slides_often)) or (jitter > 0.25 and is_crowded):
                clamped |= is_on
    return clamped


def _measure_jitter(values: Floats) -> float:
    """How often a usual joint changes between frames. In a drawing, equal values mean nothing."""
    return float(compute_median(compute_mean(np.sign(np.abs(np.diff(values.T))))))


def _exchange_sides(points: Floats, joints: Ints, frames: Flags) -> None:
    rows = np.flatnonzero(frames)[:, None]
    points[rows, joints] = points[rows, np.take(OPPOSITES, joints)]


def _uncross(points: Floats, torso: float) -> None:
    """Where the shoulders face one way and the hips the other, exchange the unusual ones."""
    ears, shoulders, hips = (
        get_across(points, part) / torso for part in ("ear", "shoulder", "hip")
    )
    is_crossed = (shoulders * hips).sum(1) < _CROSSED
    usual = np.nansum([ears, shoulders / 2, hips], (0, 1))
    blames_arms = shoulders @ usual < 0
    _exchange_sides(points, _ARMS, is_crossed & blames_arms)
    _exchange_sides(points, _LEGS, is_crossed & ~blames_arms)


def _find_swapped(pairs: Floats, time: Floats) -> Flags:
    """Which frames of (frames, left and right of each part, axes) disagree with most of their run.

    Sides have changed places where the joints jump, and would not have jumped if exchanged.
    """
    before, after = pairs[:-1], pairs[1:]
    exchanged = after.reshape(len(after), len(pairs[0]) // 2, 2, pairs.shape[2])[:, :, ::-1]
    kept = compute_mean(get_length(after - before))
    changed = compute_mean(get_length(exchanged.reshape(after.shape) - before))
    jumps = (kept > _LEAST_SWAP) & (kept > _SWAP_EVIDENCE * changed)
    runs = np.append(0, (np.diff(time) > MAX_GAP).cumsum())
    is_odd = np.append(0, jumps.cumsum()) % 2 == 1
    is_mostly_odd = 2 * np.bincount(runs, is_odd) > np.bincount(runs)
    return np.asarray(is_odd != is_mostly_odd[runs])


def _find_spikes(points: Floats, time: Floats) -> Flags:
    """(frames, joints): those that leap away for one frame and come straight back."""
    steps = get_length(np.diff(points, axis=0))
    skipped = get_length(points[2:] - points[:-2])
    spikes = np.zeros(points.shape[:2], bool)
    spikes[1:-1] = np.minimum(steps[1:], steps[:-1]) > _SPIKE + 2 * skipped
    spikes[1:-1] &= (time[2:] - time[:-2] < _SPIKE_SECONDS)[:, None]
    return spikes
