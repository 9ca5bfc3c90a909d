"""A body whose every angle is known, and a phone that films it from anywhere."""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import postureops
from postureops.simulation.body import Pose, place_joints

FPS = 20
SIZE = (1080, 1920)


def clock(seconds):
    return np.arange(round(seconds * FPS)) / FPS


def swing(time, count, start=1.0, each=2.5):
    """From 0 to 1 and back, `count` times."""
    phase = np.clip((time - start) / each, 0, count)
    return (1 - np.cos(2 * np.pi * phase)) / 2


def stand(time, **angles):
    """Joints as (frames, 3) in torso lengths, with the lower foot planted and y down."""
    joints = place_joints(Pose(**angles), len(time))
    ankles = np.stack([joints["left_ankle"], joints["right_ankle"]])
    floor = ankles.mean(0)
    floor[:, 1] = ankles[..., 1].max(0)
    return {name: point - floor for name, point in joints.items()}


def squat(time, depth, **faults):
    """At a depth of 1, the knees bend by 115 degrees and the hips by 125."""
    legs = {"hips": (85 * depth,) * 2, "shins": (-30 * depth,) * 2}
    return stand(time, lean=40 * depth, **legs, **faults)


def turn(joints, axes, degrees):
    return {
        name: Rotation.from_euler(axes, degrees, degrees=True).apply(point)
        for name, point in joints.items()
    }


def sense(time, joints, **facts):
    """A 3D table in metres, from a sensor three metres away."""
    columns = {
        f"{name}_{axis}": values
        for name, point in joints.items()
        for axis, values in zip("xyz", (point / 2 + [0, 1, 3]).T, strict=True)
    }
    return pd.DataFrame({**facts, "time": time, **columns})


def shoot(time, joints, around=0, above=0, roll=0, distance=6, seed=0, **facts):
    """A table of pixels with jitter. `distance`, in torso lengths, may change with time."""
    random, columns = np.random.default_rng(seed), {}
    height = np.mean([point[:, 1] for point in joints.values()])
    centred = {name: point - [0, height, 0] for name, point in joints.items()}
    for name, point in turn(centred, "yxz", [around, above, roll]).items():
        pixels = 1500 * point[:, :2] / (point[:, 2] + distance)[:, None] + np.divide(SIZE, 2)
        pixels += random.normal(0, 1.5, pixels.shape)
        columns |= {f"{name}_x": pixels[:, 0], f"{name}_y": pixels[:, 1]}
    return pd.DataFrame({**facts, "time": time, **columns})


def measure(table, **options):
    return postureops.indicators(table, **options).iloc[0]
