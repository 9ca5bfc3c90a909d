"""Stills of people at desks, in the four classes of MSBN-SPose."""

import numpy as np
import pandas as pd

from postureops.simulation.body import Joints, Pose, place_joints, project
from postureops.skeleton.joints import JOINTS, REGIONS
from postureops.tables import Floats

CLASSES = ("Upright", "HandOnChin", "HeadDown", "Standing")
_YAWS = {"front": 0, "left": 45, "right": -45, "side": 85}


def simulate_stills(people: list[str], each: int, random: np.random.Generator) -> pd.DataFrame:
    person = np.repeat(np.arange(len(people)), each)
    label, view = random.integers(len(CLASSES), size=(2, len(person)))
    habit = random.normal(0, 5, len(people))[person]
    joints = _pose(label, habit, random)
    yaw = np.array(list(_YAWS.values()))[view] + random.normal(0, 12, len(person))
    seen = project(joints, yaw, random.uniform(0, 20, len(person)))
    points = np.stack([seen[joint] for joint in JOINTS], 1)
    points += random.normal(0, 0.035, points.shape)
    points = points * random.uniform(70, 130, (len(person), 1, 1)) + random.uniform(
        350, 600, (len(person), 1, 2)
    )
    points[_hide(label, random)] = np.nan
    table = pd.DataFrame(
        points.reshape(len(person), -1).round(1), columns=[f"{j}_{a}" for j in JOINTS for a in "xy"]
    )
    facts = {
        "person": np.array(people)[person],
        "view": np.array(list(_YAWS))[view],
        "label": np.array(CLASSES)[label],
    }
    return pd.concat([pd.DataFrame(facts), table], axis=1)


def _pose(label: np.ndarray, habit: Floats, random: np.random.Generator) -> Joints:
    def vary(by_class: tuple[float, ...], spread: float) -> Floats:
        return np.asarray(np.array(by_class)[label] + random.normal(0, spread, len(label)))

    def pair(by_class: tuple[float, ...], spread: float) -> tuple[Floats, Floats]:
        return vary(by_class, spread), vary(by_class, spread)

    pose = Pose(
        lean=vary((4, 16, 38, 2), 8) + habit,
        side_lean=vary((0, 0, 0, 0), 4),
        nod=vary((6, 8, 42, 5), 11),
        hips=pair((85, 85, 85, 4), 8),
        shins=pair((0, 0, 0, -2), 12),
        arms=pair((25, 35, 50, 5), 12),
        forearms=pair((85, 85, 95, 25), 22),
    )
    joints = place_joints(pose, len(label))
    hand = random.integers(2, size=len(label))
    for index, side in enumerate(("left", "right")):
        rests = (label == CLASSES.index("HandOnChin")) & (hand == index)
        chin = joints["nose"] + random.normal((0, 0.25, 0), 0.08, (len(label), 3))
        joints[f"{side}_wrist"][rests] = chin[rests]
    return joints


def _hide(label: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(rows, joints): a desk hides the legs, or the hips too; a pose tool misses a few more."""
    desk = random.random((len(label), 1))
    lower = np.isin(JOINTS, REGIONS["lower body"])
    legs = lower & ~np.isin(JOINTS, ("left_hip", "right_hip"))
    return np.asarray(
        (legs & (desk < 0.35))
        | (lower & (desk < 0.12))
        | (random.random((len(label), len(JOINTS))) < 0.02)
    )
