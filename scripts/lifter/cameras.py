"""Clips as a pose tool would give them, through any camera that people use."""

from typing import NamedTuple

import numpy as np
from bodies import DOWN, FRAMES, Dice, apply, turn

from postureops.measures.anatomy import COMMON_JOINTS, get_across, get_pair
from postureops.measures.lifter import COUNT, Picture, frame_picture

# Parts that go unseen together, and in what share of the clips.
HIDDEN_TOGETHER = {
    ("ankle",): 0.05,
    ("ankle", "knee"): 0.04,
    ("ankle", "knee", "hip"): 0.04,
    ("ankle", "knee", "hip", "wrist", "elbow"): 0.01,
    ("ear",): 0.05,
    ("ear", "nose"): 0.04,
    ("wrist",): 0.03,
    ("wrist", "elbow"): 0.03,
}
PARTS = np.array([joint.rpartition("_")[2] for joint in COMMON_JOINTS])


class Filmed(NamedTuple):
    picture: Picture
    pose: np.ndarray  # what the pose tool aimed at, in the picture's axes and units
    down: np.ndarray
    nearness: np.ndarray


def film(clips, random):
    dice = Dice(random, len(clips))
    care = dice.uniform(0, 1)[..., None]  # how badly this pose tool places joints
    pose = clips + (0.003 + 0.02 * care**2) * random.standard_t(5, (len(clips), 1, COUNT, 3))
    rotation = aim_camera(dice)
    turning = dice.chance(0.06) * dice.normal(30) * random.normal(size=(len(clips), FRAMES, 1))
    pose = pose @ (rotation[:, None] @ turn("Y", turning[..., 0])).mT
    seen = find_seen(dice, pose)

    shares = seen[..., None] / seen.sum(2)[..., None, None]
    centres = (shares * pose).sum(2, keepdims=True)
    drift = dice.chance(0.2)[..., None] * random.normal(0, 0.3, centres.shape)
    pose = pose - np.where(dice.chance(0.08)[..., None], centres, centres.mean(1)[:, None] + drift)
    nearness = np.where(dice.chance(0.08), 1e-3, np.exp(dice.uniform(np.log(0.07), np.log(0.3))))
    distance = np.maximum(1 + nearness * pose[..., 2], 0.3)
    frame_distance = (shares[..., 0] * distance).sum(2, keepdims=True)
    points = (pose[..., 0] + 1j * pose[..., 1]) / distance
    placed = misplace(dice, points, care[..., 0], find_far_side(pose))
    picture = frame_picture(np.where(seen, placed, np.nan))

    depth = (distance / frame_distance - 1) / nearness
    size = np.abs(picture.unit)
    flat = (points - picture.origin) * (1 + nearness * depth) / picture.unit
    down = apply(rotation, DOWN)[:, None]
    down_flat = (down[..., :1] + 1j * down[..., 1:2]) * size / picture.unit
    return Filmed(
        picture,
        np.stack([flat.real, flat.imag, depth / size], -1),
        np.concatenate([down_flat.real, down_flat.imag, down[..., 2:]], -1),
        nearness * size,
    )


def aim_camera(dice):
    """Mostly in front or at the side, and from the floor to the ceiling."""
    around = np.where(dice.chance(0.55), dice.normal(22), dice.uniform(-125, 125))
    around = np.where(dice.chance(0.2), dice.uniform(-180, 180), around)
    above = np.where(dice.chance(0.8), dice.uniform(-18, 20), dice.uniform(-25, 50))
    roll = np.where(dice.chance(0.85), dice.normal(4), dice.uniform(-35, 35))
    return turn("ZXY", roll, above, around)[:, 0, 0]


def find_far_side(pose):
    """(clips, frames, sides): 1 for a side that is right behind the other, which gets -1."""
    across = get_across(pose, "shoulder") + get_across(pose, "hip")
    return across[..., 2:] / np.linalg.norm(across, axis=-1, keepdims=True) * [1, -1]


def find_seen(dice, pose):
    """(clips, frames, joints): cropped parts, the far side of the body and stray misses are not."""
    random = dice.random
    seen = random.random(pose.shape[:3]) > dice.chance(0.3) * dice.uniform(0, 0.06)
    for parts, share in HIDDEN_TOGETHER.items():
        how_often = np.where(dice.chance(0.75), 1, dice.uniform(0, 1))
        is_hidden = dice.chance(share) & (random.random((*pose.shape[:2], 1)) < how_often)
        seen &= ~(is_hidden & np.isin(PARTS, parts))
    away = find_far_side(pose)
    hides = dice.chance(0.5)
    for part, share in (("ear", 0.5), ("elbow", 0.8), ("wrist", 0.8), ("knee", 0.5),
                        ("ankle", 0.35), ("hip", 0.1), ("shoulder", 0.06)):  # fmt: skip
        limit = dice.uniform(0.5, 1) + random.normal(0, 0.03, away.shape)
        get_pair(seen[..., None], part)[..., 0] &= ~(hides & dice.chance(share) & (away > limit))
    seen[..., 2:4] |= (seen.sum(2, keepdims=True) < 4) | ~seen[..., 2:4].any(2, keepdims=True)
    return seen


def misplace(dice, points, care, away):
    """Add jitter, a bias that is larger on the far side, wild joints, and a lens's stretch."""

    def draw(*shape):
        return dice.random.normal(size=shape) + 1j * dice.random.normal(size=shape)

    clips = len(points)
    wild = (dice.random.random(points.shape) < 0.02 * care**3) * 0.15
    jitter = (dice.uniform(0, 0.014) + 0.012 * care**3 + wild) * draw(*points.shape)
    points = points + jitter + 0.018 * care**3 * draw(clips, 1, COUNT)
    behind = np.tile(away.clip(0) ** 4, COUNT // 2)
    points[..., :-1] += 0.04 * care**2 * behind * draw(clips, 1, COUNT - 1)
    return points + 0.008 * draw(clips, 1, 1) * points.conj()
