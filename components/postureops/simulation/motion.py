"""Moving skeletons whose faults are known: a person steps into a pose, holds it and leaves it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from postureops.simulation.body import Pose, place_joints, project
from postureops.skeleton.joints import JOINTS

_YAWS = {"front": 0, "side": 90, "back": 180}
_TORSO_PIXELS = 150
_MOVE_SECONDS = 1.5


@dataclass(frozen=True)
class Performance:
    """Angles are degrees, and lengths torso lengths."""

    slouch: float = 0.0  # the head ahead of the trunk
    shrug: float = 0.0
    sway: float = 0.0  # the amplitude of the trunk's wobble
    tilt: float = 0.0  # of the pelvis
    knees_in: float = 0.0
    feet_aside: float = 0.0
    breaths: float = 14.0  # a minute
    unevenness: float = 0.0  # how much the breathing rate wanders, as a share
    breath_depth: float = 0.012
    bend: float = 0.0  # the trunk's forward lean in the pose
    repetitions: int = 0  # of raising the arms, instead of holding them out


def simulate_take(
    performance: Performance,
    random: np.random.Generator,
    view: str = "front",
    seconds: float = 24,
    fps: float = 30,
    noise: float = 0.008,
) -> pd.DataFrame:
    """Pixels from the `front`, `side` or `back`, or `3d` points, with jitter and misses."""
    time = np.arange(round(seconds * fps)) / fps
    joints = place_joints(_to_pose(performance, time, seconds), len(time))
    seen = joints if view == "3d" else project(joints, _YAWS[view])
    points = np.stack([seen[joint] for joint in JOINTS], 1)
    points = (points + random.normal(0, noise, points.shape)) * _TORSO_PIXELS + 500
    points[random.random(points.shape[:2]) < 2 * noise] = np.nan
    columns = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"[: points.shape[2]]]
    table = pd.DataFrame(points.reshape(len(time), -1), columns=columns)
    return pd.concat([pd.DataFrame({"view": view, "time": time}), table], axis=1)


def _to_pose(performance: Performance, time: np.ndarray, seconds: float) -> Pose:
    edge = np.clip((np.minimum(time, seconds - time) - 0.5) / _MOVE_SECONDS, 0, 1)
    held = (1 - np.cos(np.pi * edge)) / 2
    swing = (1 - np.cos(2 * np.pi * performance.repetitions * time / seconds)) / 2
    arms = 5 + 80 * (swing if performance.repetitions else held)
    breaths = performance.breaths / 60 * (time + performance.unevenness * 2 * np.sin(time / 2))
    shrug = performance.shrug * held + performance.breath_depth * np.sin(2 * np.pi * breaths)
    return Pose(
        lean=performance.bend * held + performance.sway * np.sin(2 * np.pi * 0.9 * time),
        side_lean=performance.sway * np.sin(2 * np.pi * 1.1 * time + 1),
        nod=performance.slouch * held,
        pelvic_tilt=performance.tilt * held,
        shrug=(shrug, shrug),
        knees_in=performance.knees_in * held,
        feet_aside=performance.feet_aside * held,
        arms=(arms, arms),
        forearms=(arms, arms),
    )
