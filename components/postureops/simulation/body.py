"""A jointed body in torso lengths, and a camera to see it with.

The body faces -z, its left is +x, and y points down. Every field may be one value or one per row.
"""

from dataclasses import dataclass

import numpy as np

from postureops.tables import Floats

Value = float | Floats
Joints = dict[str, Floats]

SIDES = {"left": 1.0, "right": -1.0}


@dataclass(frozen=True)
class Pose:
    """Angles are in degrees; pairs are (left, right)."""

    lean: Value = 0.0  # of the trunk, forwards
    side_lean: Value = 0.0
    nod: Value = 0.0  # of the head, against the trunk
    pelvic_tilt: Value = 0.0
    shrug: tuple[Value, Value] = (0.0, 0.0)  # in torso lengths
    hips: tuple[Value, Value] = (0.0, 0.0)  # of the thighs, forwards from straight down
    shins: tuple[Value, Value] = (0.0, 0.0)  # likewise
    knees_in: Value = 0.0  # in torso lengths
    feet_aside: Value = 0.0  # in torso lengths
    arms: tuple[Value, Value] = (5.0, 5.0)
    forearms: tuple[Value, Value] = (10.0, 10.0)


def place_joints(pose: Pose, rows: int) -> Joints:
    """Each joint as (rows, 3), with the pelvis at the origin."""

    def vector(x: Value, y: Value, z: Value) -> Floats:
        return np.stack([np.broadcast_to(part, rows) for part in (x, y, z)], 1)

    def hang(degrees: Value) -> Floats:
        return vector(0, np.cos(np.radians(degrees)), -np.sin(np.radians(degrees)))

    def turn_sideways(degrees: Value) -> Floats:
        return vector(np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0)

    def rise(degrees: Value) -> Floats:
        side, upright = np.radians(pose.side_lean), hang(180 - degrees)
        return vector(-upright[:, 1] * np.sin(side), upright[:, 1] * np.cos(side), upright[:, 2])

    neck, across, up = rise(pose.lean), turn_sideways(pose.side_lean), rise(pose.lean + pose.nod)
    ahead, skull = rise(pose.lean + pose.nod + 90), neck + 0.36 * up
    joints = {"nose": skull + 0.2 * ahead - 0.03 * up, "neck": neck}
    for index, (side, sign) in enumerate(SIDES.items()):
        shoulder = neck + 0.36 * sign * across + vector(0, -pose.shrug[index], 0)
        elbow = shoulder + 0.58 * hang(pose.arms[index]) + 0.05 * sign * across
        hip = 0.2 * sign * turn_sideways(pose.pelvic_tilt)
        thigh, shin = 0.85 * hang(pose.hips[index]), 0.82 * hang(pose.shins[index])
        planted = hip * [1, 0, 1]  # a tilt of the pelvis does not lift a foot off the floor
        parts = {
            "shoulder": shoulder,
            "elbow": elbow,
            "wrist": elbow + 0.52 * hang(pose.forearms[index]),
            "hip": hip,
            "knee": (hip + planted) / 2
            + thigh
            + vector(pose.feet_aside / 2 - sign * pose.knees_in, 0, 0),
            "ankle": planted + thigh + shin + vector(pose.feet_aside, 0, 0),
            "eye": skull + 0.16 * ahead + 0.04 * up + 0.06 * sign * across,
            "ear": skull + 0.14 * sign * across,
        }
        joints |= {f"{side}_{part}": point for part, point in parts.items()}
    return joints


def project(joints: Joints, yaw: Value, pitch: Value = 0.0) -> Joints:
    """(rows, 2) as seen from `yaw` degrees around the body and `pitch` degrees above it."""
    yaw, pitch = np.radians(yaw), np.radians(pitch)
    seen = {}
    for name, point in joints.items():
        x, y, z = point.T
        depth = z * np.cos(yaw) + x * np.sin(yaw)
        seen[name] = np.stack(
            [x * np.cos(yaw) - z * np.sin(yaw), y * np.cos(pitch) - depth * np.sin(pitch)], 1
        )
    return seen
