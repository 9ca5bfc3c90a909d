"""Clips from real motion capture, on bodies of other builds and with faults added.

The capture is UI-PRMD (Vakanski, Jun, Paul and Baker, 2018), which is in the public domain.
"""

import numpy as np
from bodies import AHEAD, DOWN, FRAMES, LEFT, SIGNS, Dice, apply, scale, turn

from postureops.measures.anatomy import (
    COMMON_JOINTS,
    OPPOSITES,
    get_centre,
    get_length,
    get_pair,
    get_trunk,
)
from postureops.skeleton.points import to_points

# Never trained on, so that the published errors are those of new people and new exercises.
LEFT_OUT_PEOPLE = 2  # the last, by name
LEFT_OUT_EXERCISES = ("scaption", "sit_to_stand")


def is_new_person(motion):
    return motion["person"].isin(sorted(set(motion["person"]))[-LEFT_OUT_PEOPLE:])


def sample_clips(motion, random, clips):
    """Return (clips, frames, joints, 3) from a keypoint table in 3D, with y down."""
    motion = motion[~is_new_person(motion) & ~motion["exercise"].isin(LEFT_OUT_EXERCISES)]
    points = to_points(motion, COMMON_JOINTS, "xyz")
    spans = np.array(
        [(rows[0], len(rows)) for rows in motion.groupby("recording").indices.values()]
    )
    first, length = spans[random.integers(len(spans), size=clips)].T[..., None]
    frames = random.random((clips, FRAMES))
    frames = np.where(random.random((clips, 1)) < 0.1, frames[:, :1], frames)  # a held pose
    pose = points[first + (frames * length).astype(int)]
    pose /= np.median(get_length(get_trunk(pose)), 1)[:, None, None, None]
    mirrored = pose[:, :, OPPOSITES[: len(COMMON_JOINTS)]] * [-1, 1, 1]
    dice = Dice(random, clips)
    return rebuild(dice, np.where(dice.chance(0.5)[..., None], mirrored, pose))


def rebuild(dice, old):
    """Keep each bone's direction, roughly, and change its length."""
    new = np.zeros_like(old)

    def attach(part, parent, factor, rotation=None):
        bones = scale(factor, get_pair(old, part) - get_pair(old, parent))
        get_pair(new, part)[:] = get_pair(new, parent) + (
            bones if rotation is None else apply(rotation, bones)
        )

    def widen(part, factor, centre):
        get_pair(new, part)[:] = centre + scale(factor, get_pair(old, part) - middle(old, part))

    def middle(pose, part):
        return get_centre(pose, part)[:, :, None]

    legs = dice.uniform(0.92, 1.12)
    widen("hip", dice.uniform(0.9, 1.3), 0)
    attach("knee", "hip", legs * dice.uniform(0.97, 1.1))
    attach("ankle", "knee", legs * dice.uniform(0.95, 1.03))
    lean = turn("ZXY", dice.normal(1.2), dice.normal(2.5), dice.normal(2))
    widen("shoulder", dice.uniform(0.88, 1.12), apply(lean, get_trunk(old)[:, :, None]))
    arms = turn("XYZ", *(dice.normal(5, 2) for _ in range(3)))
    attach("elbow", "shoulder", dice.uniform(0.9, 1.1), arms)
    attach("wrist", "elbow", dice.uniform(0.9, 1.1), arms)
    neck = apply(turn("X", dice.uniform(-20, 5)), middle(old, "ear") - middle(old, "shoulder"))
    skull = middle(new, "shoulder") + scale(dice.uniform(0.9, 1.3), neck)
    widen("ear", dice.uniform(0.9, 1.1), skull)
    new[:, :, -1:] = skull + old[:, :, -1:] - middle(old, "ear") + scale(dice.normal(0.02), AHEAD)

    get_pair(new, "hip")[:] += scale(dice.fault(0.025) * SIGNS, DOWN)
    drop = scale(dice.fault(0.05) * SIGNS, DOWN)
    for part in ("shoulder", "elbow", "wrist"):
        get_pair(new, part)[:] += drop
    get_pair(new, "knee")[:] += scale(dice.chance(0.3) * dice.normal(0.05) * SIGNS, LEFT)
    return new - middle(new, "ankle") + scale(legs, middle(old, "ankle"))
