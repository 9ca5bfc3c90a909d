"""Where in a recording the person stays in one place, and where they walk."""

import numpy as np

from postureops.measures.anatomy import get_across, get_length, get_pair
from postureops.measures.filler import measure_torso
from postureops.measures.signals import RATE, compute_median, compute_quantiles, list_runs, low_pass
from postureops.tables import Floats, compute_mean

_SPEED = 0.35  # torso lengths a second
_DISTANCE = 1.5  # torso lengths; a lunge or a step aside is shorter
_USUAL_DISTANCE = 6.0  # from the camera, in torso lengths
_PLANTED = 0.3  # torso lengths that a foot may seem to move, and yet have stayed
_LEANING = 0.35  # the share by which a body can seem to grow with a foot planted
_BONES = (("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"))


def find_stays(points: Floats) -> list[slice]:
    """Return the stretches of (samples, joints, 2 or 3 axes) that lie between walks."""
    if len(points) < RATE:
        return [slice(0, len(points))]
    trunk = np.concatenate([get_pair(points, "shoulder"), get_pair(points, "hip")], 1)
    place = compute_mean(trunk, 1)[:, [0, -1]].T / measure_torso(points)
    sizes = _measure_bones(points)
    if points.shape[-1] == 2:  # in a picture, a body that grows is coming nearer
        place[1] = _USUAL_DISTANCE * compute_median(sizes.T)
    place = low_pass(place, 0.5).T
    is_walking = np.zeros(len(points), bool)
    for move in list_runs(get_length(np.gradient(place, axis=0)) * RATE > _SPEED):
        ends = [move.start, move.stop - 1]
        growth = _find_shared_growth(np.diff(sizes[:, ends])[:, 0])
        aside, nearer = np.diff(place[ends], axis=0)[0]
        if points.shape[-1] == 2:
            nearer = _USUAL_DISTANCE * growth
        steps = get_length(np.subtract(*get_pair(points[ends], "ankle")))
        is_planted = (steps < _PLANTED * measure_torso(points[ends])).any()
        is_leaning = is_planted and abs(growth) < _LEANING
        is_walking[move] = np.hypot(aside, nearer) > _DISTANCE and not is_leaning
    return list_runs(~is_walking)


def _measure_bones(points: Floats) -> Floats:
    """(bones, samples): the log of each bone's length, as a share of its usual length."""
    bones = [get_pair(points, end) - get_pair(points, start) for start, end in _BONES]
    widths = np.stack([get_across(points, part) for part in ("ear", "shoulder", "hip")], 1)
    logs = np.log(get_length(np.concatenate([*bones, widths], 1)).T + 1e-9)
    return logs - compute_median(logs)[:, None]


def _find_shared_growth(changes: Floats) -> float:
    """The change of size that most bones share. Bending shortens only some of them."""
    low, high = np.nan_to_num(compute_quantiles(changes, 0.25, 0.75))
    return float(np.clip(0, low, high))
