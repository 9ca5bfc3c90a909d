"""Random people who do random exercises: standing, seated and on the floor, well and badly.

A clip has the shape (frames, joints, 3), in torso lengths. The body's left is +x, y points down,
and it faces -z. Angles are degrees.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from postureops.measures.anatomy import COMMON_JOINTS, find_centre_of_mass, get_centre, get_pair

FRAMES = 12
SIGNS = np.array([1.0, -1.0])
LEFT, DOWN, AHEAD = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, -1]])

# Each kind of support: the ranges of the body's pitch and roll, and of hip and knee flexion.
SUPPORTS = {
    "chair": ((-20, 25), (-3, 3), (70, 105), (60, 115)),
    "floor sitting": ((-25, 30), (-3, 3), (75, 130), (0, 150)),
    "kneeling": ((-5, 15), (-3, 3), (0, 70), (90, 155)),
    "plank": ((62, 95), (-3, 3), (-15, 35), (0, 15)),
    "all fours": ((75, 105), (-3, 3), (70, 110), (80, 110)),
    "downward dog": ((115, 145), (-3, 3), (80, 105), (0, 30)),
    "on the back": ((-95, -85), (-3, 3), (0, 90), (0, 120)),
    "bridge": ((-122, -95), (-3, 3), (0, 45), (85, 120)),
    "on the side": ((-8, 8), (62, 95), (0, 45), (0, 70)),
}
SUPPORT_SHARES = np.array([8, 2, 1, 2, 1.5, 0.5, 2, 1.5, 1.5]) / 20


class Dice:
    """Draws values of shape (clips, 1, 1) or (clips, frames, 1); a last axis of 2 is the sides."""

    def __init__(self, random, clips):
        self.random = random
        self.clips = clips
        phase = random.uniform(0, np.pi, (clips, FRAMES, 1))
        swing = np.clip(1.15 * np.sin(phase) ** 2 - 0.1, 0, 1)
        is_hold = self.chance(0.25)
        self.progress = np.where(is_hold, 1 - swing * self.chance(0.3) * (swing > 0.9), swing)
        self.is_moving = ~is_hold
        turns = np.where(self.chance(0.25) & ~is_hold, random.choice(SIGNS, swing.shape), 1)
        self.side = turns * random.choice(SIGNS, (clips, 1, 1))  # +1 where the left side works

    def uniform(self, low, high, sides=1):
        return self.random.uniform(low, high, (self.clips, 1, sides))

    def normal(self, spread, sides=1):
        return spread * self.random.standard_t(5, (self.clips, 1, sides)).clip(-4, 4)

    def chance(self, share):
        return self.uniform(0, 1) < share

    def wobble(self, spread, sides=1):
        """A habit, a change that comes with the effort, and a little variety between frames."""
        shake = self.random.normal(0, spread / 4, (self.clips, FRAMES, sides)) * self.is_moving
        return self.normal(spread, sides) + self.normal(spread, sides) * self.progress / 2 + shake

    def move(self, share, low, high):
        """A movement that some clips have, from 0 at rest to a size between `low` and `high`."""
        return self.chance(share) * self.uniform(low, high) * self.progress

    def fault(self, size):
        """A fault of either sign. Faults are common here, so that none is explained away."""
        always = self.chance(0.4)
        return self.chance(0.55) * self.uniform(-size, size) * np.where(always, 1, self.progress)

    def working(self):
        """1 for the side that works, and 0 for the other."""
        return (1 + self.side * SIGNS) / 2


def turn(axes, *angles):
    """Rotation matrices of the angles' broadcast shape, about the body's moving axes."""
    angles = np.stack(np.broadcast_arrays(*angles), -1)
    rotations = Rotation.from_euler(axes, angles.reshape(-1, len(axes)), degrees=True)
    return rotations.as_matrix().reshape(*angles.shape[:-1], 3, 3)


def apply(matrices, vectors):
    return (matrices @ vectors[..., None])[..., 0]


def scale(lengths, direction):
    return lengths[..., None] * direction


def normalise(vectors):
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def simulate_clips(random, clips):
    """Return (clips, frames, joints, 3), of which about three in four are on their feet."""
    standing = stand(Dice(random, clips - clips // 4))
    resting = rest_on_something(Dice(random, clips // 4))
    # Some are also seen standing, before they sit or lie down.
    is_up = (random.random((len(resting), 1)) < 0.15) & (random.random(resting.shape[:2]) < 0.3)
    resting[..., 1] -= resting[..., 1].max((1, 2), keepdims=True)
    return np.concatenate(
        [standing, np.where(is_up[..., None, None], standing[: len(resting)], resting)]
    )


def stand(dice):
    """Bodies on one or both feet, with their weight roughly over them."""
    depth = dice.move(0.3, 0.05, 0.62)
    step = dice.chance(0.2)
    depth = np.where(step, dice.move(0.9, 0.05, 0.45), depth)
    lifts = dice.chance(0.25) & ~step & (depth.max(1, keepdims=True) < 0.3)
    lift = lifts * dice.working() * dice.progress
    is_busy = lifts | step | (depth.max(1, keepdims=True) > 0)
    lean = depth * dice.uniform(0, 95) + dice.move(0.15, -30, 95) + 1 + dice.wobble(3)
    side_lean = dice.side * dice.move(0.12, 5, 45) + dice.wobble(1.2 + 1.5 * is_busy)
    counterweight = lifts * dice.move(0.35, 0, 1)  # the trunk leans away from a lifted leg
    side_lean = side_lean - dice.side * counterweight * dice.uniform(0, 45)
    lean = lean + counterweight * dice.uniform(0, 70) * dice.chance(0.6)
    twist = dice.side * dice.move(0.12, 10, 75) + dice.wobble(3)
    tilt = dice.wobble(1.8) + dice.fault(13) + dice.uniform(0, 0.5) * side_lean
    tilt = tilt - lifts * dice.side * dice.progress * dice.uniform(-6, 24)
    pelvis = turn("YZ", 0.35 * twist + dice.wobble(2.5 + 2 * is_busy), tilt)
    chest = turn("ZXY", side_lean, lean, twist)
    pose = place_upper_body(dice, chest, pelvis)

    leg = dice.uniform(1.4, 1.8)
    feet = place_feet(dice, step)
    loads = np.clip(1 - 3 * lift, 0, 1)
    support = (scale(loads, feet)).sum(2, keepdims=True) / loads.sum(2)[..., None, None]
    sits = dice.chance(0.25) * (depth > 0) * dice.uniform(0, 1.6) * np.minimum(depth, 0.45)
    aside = dice.wobble(0.025) + dice.chance(0.6) * dice.fault(0.28) + step * dice.wobble(0.08)
    ahead = dice.uniform(-0.1, 0.15) + dice.wobble(0.03) - sits + step * dice.wobble(0.1)
    target = support + scale(aside, LEFT) + scale(ahead, AHEAD)
    reach = leg * (1 - np.abs(dice.normal(0.004)))
    free = swing_leg(dice, pelvis, leg)
    hips = get_pair(pose, "hip")
    centre = target * [1, 0, 1]
    for _ in range(3):  # move the pelvis until the centre of mass is over the target
        apart = np.linalg.norm((hips + centre - feet)[..., [0, 2]], axis=-1)
        highest = np.sqrt(np.maximum(reach**2 - apart**2, 0.2)) + hips[..., 1] + 9 * (1 - loads)
        height = np.minimum(highest.min(2, keepdims=True), leg * (1 - depth))
        planted = feet - centre + scale(height, DOWN)
        ankles = planted + scale(lift, hips + free - planted)
        get_pair(pose, "ankle")[:] = ankles
        get_pair(pose, "knee")[:] = (hips + ankles) / 2 + scale(0.9 * depth + 0.4 * lift, AHEAD)
        centre = (target - find_centre_of_mass(pose)[:, :, None]) * [1, 0, 1]
    bend_knees(dice, pose, leg, apply(pelvis, AHEAD))
    return pose - get_centre(pose, "ankle")[:, :, None] + feet.mean(2, keepdims=True)


def place_feet(dice, step):
    """Side by side on the floor, or with one foot a step ahead, behind or aside."""
    width = np.where(dice.chance(0.75), dice.uniform(0.12, 0.36), dice.uniform(0.08, 0.6))
    feet = scale(width * SIGNS, LEFT) + scale(dice.normal(0.025, 2), AHEAD)
    direction = apply(turn("Y", -dice.side * np.where(dice.chance(0.35), 90, 0)), AHEAD)
    length = dice.uniform(0.6, 1.8) * np.where(dice.chance(0.8), 1, -0.4)
    how_far = np.where(dice.chance(0.5), 1, np.minimum(2 * dice.progress, 1))
    heel = step * dice.chance(0.5) * dice.uniform(0, 0.2) * dice.progress * (1 - dice.working())
    return feet + scale(step * length * how_far * dice.working(), direction) - scale(heel, DOWN)


def swing_leg(dice, pelvis, leg):
    """From the hip to the ankle of a leg that is lifted forwards, sideways or backwards."""
    forwards = dice.chance(0.6)
    flexion = np.where(forwards, dice.uniform(-10, 90), dice.uniform(-50, 20))
    abduction = np.where(forwards, dice.normal(7), dice.uniform(-5, 55))
    length = leg * np.where(dice.chance(0.4), 0.99, dice.uniform(0.45, 0.98))
    return scale(length, apply(pelvis @ turn("ZX", -abduction * SIGNS, -flexion), DOWN))


def bend_knees(dice, pose, leg, ahead):
    """Put each knee where both its bones fit, pointing ahead, inwards or outwards."""
    hips, ankles = get_pair(pose, "hip"), get_pair(pose, "ankle")
    line = ankles - hips
    slack = np.sqrt(np.maximum(leg**2 - (line**2).sum(-1), 0)) / 2
    outwards = (dice.uniform(-20, 35) + dice.wobble(6, 2)) * SIGNS
    hinge = apply(turn("Y", -outwards), np.cross(ahead, DOWN))
    front = normalise(np.cross(line, hinge))
    knock = dice.normal(0.012) + dice.normal(0.008, 2) + dice.move(0.2, -0.06, 0.18)
    middle = hips + scale(dice.uniform(0.46, 0.53), line)
    get_pair(pose, "knee")[:] = middle + scale(slack, front) - scale(knock * SIGNS, LEFT)


def rest_on_something(dice):
    """Bodies on a chair or on the floor."""
    kinds = dice.random.choice(len(SUPPORTS), dice.clips, p=SUPPORT_SHARES)
    ranges = np.array(list(SUPPORTS.values()), float)[kinds].transpose(1, 2, 0)[..., None, None]
    pitch, roll, hip, knee = (dice.uniform(low, high) for low, high in ranges)
    is_erect = (np.abs(pitch) < 45) & (np.abs(roll) < 45)
    roll = roll * dice.random.choice(SIGNS, roll.shape)
    whole = turn("ZX", roll, np.where(is_erect, 0, pitch + dice.move(0.3, -20, 20)))
    lean = is_erect * pitch + dice.move(0.25, -10, 50) + dice.wobble(3)
    side_lean = is_erect * dice.side * dice.move(0.2, 5, 35) + dice.wobble(2.5)
    chest = turn("ZXY", side_lean, lean, dice.side * dice.move(0.15, 10, 60) + dice.wobble(3))
    pelvis = turn("YZ", dice.wobble(3), dice.wobble(2))
    pose = place_upper_body(dice, chest, pelvis, 85.0 * (pitch > 45) * dice.chance(0.8))

    works = np.where(dice.chance(0.5), dice.working(), 1)
    hip = hip + works * dice.move(0.3, -60, 70) * np.where(is_erect, 0.3, 1) + dice.wobble(3, 2)
    knee = np.clip(knee + works * dice.move(0.3, -90, 60) + dice.wobble(4, 2), 0, 155)
    apart = dice.uniform(-3, 20) + dice.chance(0.12) * dice.uniform(10, 45) + dice.wobble(3, 2)
    apart = apart + works * dice.move(0.15, 10, 40)
    rotated = dice.wobble(7, 2) - np.maximum(apart - 20, 0) * dice.uniform(0, 3)
    thigh = turn("XZY", -hip, -apart * SIGNS, rotated * SIGNS)
    leg = dice.uniform(1.4, 1.8)
    share = dice.uniform(0.46, 0.53)
    knees = get_pair(pose, "hip") + scale(leg * share, apply(thigh, DOWN))
    shin = apply(thigh @ turn("X", knee), DOWN)
    get_pair(pose, "knee")[:] = knees
    get_pair(pose, "ankle")[:] = knees + scale(leg * (1 - share), shin)
    return apply(whole, pose)


def place_upper_body(dice, chest, pelvis, propped=0.0):
    """A pose about the pelvis, with its legs still to place. `propped` raises both arms ahead."""
    pose = np.zeros((dice.clips, FRAMES, len(COMMON_JOINTS), 3))
    get_pair(pose, "hip")[:] = scale(dice.uniform(0.15, 0.24) * SIGNS, apply(pelvis, LEFT))
    upper, lower, raised = swing_arms(dice, propped)
    shrug = dice.wobble(0.008, 2) + dice.move(0.2, 0, 0.1) + dice.fault(0.08) * SIGNS
    shrug = shrug + dice.uniform(0, 0.16) * raised
    width = dice.uniform(0.3, 0.43) - dice.uniform(0, 0.13) * raised
    shoulders = scale(width * SIGNS, LEFT) - scale(1 + shrug, DOWN)
    shoulders = shoulders + scale(dice.wobble(0.012, 2), AHEAD)
    for part, place in (("shoulder", 0), ("elbow", upper), ("wrist", upper + lower)):
        get_pair(pose, part)[:] = apply(chest, shoulders + place)

    neck = turn(
        "XZ", dice.uniform(-5, 28) + dice.wobble(6) + dice.move(0.2, -25, 30), dice.wobble(3)
    )
    skull = -DOWN - scale(dice.uniform(0.24, 0.42), apply(neck, DOWN))
    looks_away = dice.chance(0.2) * dice.wobble(25)
    head = turn("YXZ", dice.wobble(4) + looks_away, dice.wobble(12), dice.wobble(3))
    ears = skull + scale(dice.uniform(0.12, 0.17) * SIGNS, apply(head, LEFT))
    nose = scale(dice.uniform(0.16, 0.25), AHEAD) + scale(dice.uniform(-0.02, 0.08), DOWN)
    get_pair(pose, "ear")[:] = apply(chest, ears)
    pose[:, :, -1:] = apply(chest, skull + apply(head, nose))
    return pose


def swing_arms(dice, propped):
    """Return the upper arms, the forearms, and from 0 to 1 how far each arm is raised."""

    def draw(share):
        is_used = dice.chance(share)
        is_straight = dice.chance(0.5)
        plane = np.where(dice.chance(0.3), dice.normal(10), dice.uniform(-20, 110))
        plane = np.where(dice.chance(0.12), dice.uniform(-100, -60), plane)
        elevation = dice.uniform(10, np.where(plane < -30, 70, 178))
        flexion = np.where(is_straight, dice.uniform(0, 20), dice.uniform(0, 145))
        hanging = (dice.uniform(-20, 50), dice.uniform(2, 14), dice.normal(15), dice.uniform(3, 25))
        used = (plane, elevation, dice.uniform(-70, 90), flexion)
        return np.where(is_used, np.stack(used), np.stack(hanging))

    rest, peak = draw(0.3), draw(0.85)
    rest[0] = np.where(rest[1] < 15, np.where(dice.chance(0.7), peak[0], rest[0]), rest[0])
    only_rotates = np.array([0, 0, 1, 0])[:, None, None, None]
    peak = np.where(dice.chance(0.12), rest + only_rotates * dice.uniform(-110, 110), peak)
    works = np.where(dice.chance(0.4), dice.working(), 1) * dice.chance(0.7)
    rest = np.where(dice.chance(0.15), rest + (draw(0.5) - rest) * dice.working(), rest)
    plane, elevation, rotation, flexion = rest + (peak - rest) * works * dice.progress
    plane = np.where(propped, 90, plane) + dice.wobble(5, 2)
    elevation = np.where(propped, propped, elevation) + dice.wobble(2.5, 2)
    rotation = rotation + dice.wobble(6, 2)
    arm = turn("YZY", plane * SIGNS, -elevation * SIGNS, -(plane + rotation) * SIGNS)
    length = dice.uniform(0.48, 0.63)
    forearm = apply(arm @ turn("X", -flexion - dice.wobble(4, 2)), DOWN)
    return (
        scale(length, apply(arm, DOWN)),
        scale(length * dice.uniform(0.82, 1.02), forearm),
        np.clip(elevation / 180, 0, 1) ** 1.5,
    )
