"""Time reading an OpenPose folder beside a plain loop, and the indicators against real time.

    OMP_NUM_THREADS=1 python benchmarks/reading.py

The inputs are simulated. Each figure is the best of five.
"""

import json
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import postureops
from postureops.simulation.motion import Performance, simulate_take

EMPTY_PARTS = ("face", "hand_left", "hand_right")


def best(call):
    return min(timeit.repeat(call, number=1, repeat=5))


def write_folder(folder, frames, people):
    """As OpenPose 1.3 writes it."""
    take = simulate_take(Performance(), np.random.default_rng(0), seconds=frames / 30)
    points = take.filter(regex="_[xy]$").to_numpy().reshape(frames, -1, 2)
    empty = {f"{part}_keypoints_{d}": [] for part in EMPTY_PARTS for d in ("2d", "3d")}
    for number, body in enumerate(np.dstack([points, np.full(points.shape[:2], 0.812345)])):
        bodies = [np.nan_to_num(np.add(body, [300 * n, 0, 0])).round(3) for n in range(people)]
        listed = [
            {"person_id": [-1], "pose_keypoints_2d": b.ravel().tolist(), **empty} for b in bodies
        ]
        text = json.dumps({"version": 1.3, "people": listed}, separators=(",", ":"))
        (folder / f"clip_{number:012d}_keypoints.json").write_text(text)


def read_plainly(folder):
    bodies = []
    for path in sorted(folder.glob("*.json")):
        with path.open() as file:
            bodies += [person["pose_keypoints_2d"] for person in json.load(file)["people"]]
    return np.array(bodies).reshape(len(bodies), -1, 3)


def main():
    for frames, people in ((120, 1), (1800, 1), (18_000, 1), (1800, 4), (18_000, 4)):
        with tempfile.TemporaryDirectory() as scratch:
            write_folder(Path(scratch), frames, people)
            ours, plain = (
                best(partial(read, Path(scratch))) for read in (postureops.read, read_plainly)
            )
        print(
            f"{frames:,} frames of {people}: {ours:.4f} s, loop {plain:.4f} s, {plain / ours:.1f}x"
        )
    for seconds, view in ((10, "front"), (30, "front"), (30, "3d"), (3600, "front")):
        take = simulate_take(Performance(), np.random.default_rng(0), view, seconds)
        speed = seconds / best(partial(postureops.indicators, take))
        print(f"indicators, {seconds} s {view}: {speed:,.0f}x real time")


if __name__ == "__main__":
    main()
