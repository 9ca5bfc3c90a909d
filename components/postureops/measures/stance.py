"""What the body is doing, as far as it decides which targets can apply."""

import numpy as np

from postureops.measures.anatomy import (
    DOWN,
    FORWARD,
    LEFT,
    find_centre_of_mass,
    get_across,
    get_length,
    get_pair,
    get_trunk,
)
from postureops.measures.body import Body
from postureops.measures.phases import Exercise
from postureops.measures.signals import compute_median
from postureops.measures.upright import find_support
from postureops.tables import Floats

STANCES = ("on_feet", "stands_still", "stands_at_ease")

_OFF_THE_FEET = 0.35  # torso lengths between the weight and the feet, beyond which a seat bears it
_LOWEST_WEIGHT = 0.6  # torso lengths above the feet
_ERECT = 30  # degrees from the vertical, for the trunk and for each thigh and shin
_STRAIGHT_SIDEWAYS = 0.2  # torso lengths
_FEET_TOGETHER = 0.25  # torso lengths, in height


def find_stance(body: Body, exercise: Exercise) -> dict[str, float]:
    """Return 1 or 0 for each of `STANCES`, for the pose that is judged."""
    judged = np.any([at for _, at in exercise.list_judged()], 0)
    if not judged.any() or body.on_its_side[judged].any():
        return dict.fromkeys(STANCES, 0.0)
    pose = body.pose[judged]
    weight = compute_median((find_centre_of_mass(pose) - find_support(pose)).T)
    stride = abs(compute_median(get_across(pose, "ankle")[:, FORWARD]))
    on_feet = -weight[DOWN] > _LOWEST_WEIGHT and abs(weight[FORWARD]) < _OFF_THE_FEET + stride / 2

    hips, knees, ankles = (get_pair(pose, part) for part in ("hip", "knee", "ankle"))
    trunk = get_trunk(pose)
    is_bent = any(_measure_slant(up) > _ERECT for up in (trunk, hips - knees, knees - ankles))
    stands_still = not exercise.repetitions and not is_bent
    is_lopsided = (
        abs(compute_median(trunk[:, LEFT])) > _STRAIGHT_SIDEWAYS
        or abs(compute_median(get_across(pose, "ankle")[:, DOWN])) > _FEET_TOGETHER
    )
    shows_legs = np.isfinite(get_pair(body.observed[judged], "knee")).any()
    found = (on_feet, stands_still, stands_still and shows_legs and not is_lopsided)
    return dict(zip(STANCES, map(float, found), strict=True))


def _measure_slant(ups: Floats) -> float:
    """The usual degrees from the vertical; of two legs, the more upright one's."""
    cosines = compute_median((-ups[..., DOWN] / (get_length(ups) + 1e-12)).T)
    return float(np.degrees(np.arccos(np.fmax.reduce(cosines, axis=None))))
