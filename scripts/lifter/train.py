"""Train the lifter, and write its weights into the package.

    python scripts/lifter/train.py exercises.parquet

The table is UI-PRMD's motion capture as 3D keypoints, with `person`, `exercise` and `recording`.
"""

import argparse
from pathlib import Path

import bodies
import cameras
import captures
import fitting
import numpy as np
import pandas as pd
import safetensors.torch
import torch

from postureops.measures import lifter
from postureops.measures.anatomy import JOINTS, get_centre, get_length, get_trunk
from postureops.measures.curves import CURVES, LIMITS, compute_curves
from postureops.measures.upright import find_own_axes, find_upright

BATCH = 256  # clips
CAPTURED_SHARE = 0.25
CHUNK = 10_000


def make_clips(motion, random, count):
    captured = int(CAPTURED_SHARE * CHUNK)
    parts = []
    for _ in range(count // CHUNK):
        parts.append(bodies.simulate_clips(random, CHUNK - captured).astype(np.float32))
        parts.append(captures.sample_clips(motion, random, captured).astype(np.float32))
    return np.concatenate(parts)


def train_depth(clips, random, steps):
    def film():
        return cameras.film(clips[random.integers(len(clips), size=BATCH)], random)

    weights = fitting.make_weights(lifter.encode(film().picture)[0].shape[-1])
    return fitting.optimise(weights, lambda: fitting.compute_misfit(weights, film()), steps)


def train_errors(weights, clips, random, count):
    """Teach a last layer how far each curve will be from the true body's, under true gravity."""
    hidden, errors = [], []
    for _ in range(count // BATCH):
        chosen = clips[random.integers(len(clips), size=BATCH)]
        filmed = cameras.film(chosen, random)
        lifted = fitting.lift(weights, filmed.picture)
        downs = torch.nn.functional.normalize(lifted.down.float(), dim=-1)[:, 0].numpy()
        found = [
            to_own_axes(pose, find_upright(pose, down).down)
            for pose, down in zip(add_absent_joints(lifted.pose.numpy()), downs, strict=True)
        ]
        true = [to_own_axes(pose, bodies.DOWN) for pose in add_absent_joints(chosen)]
        gaps = compute_curves(np.stack(found)) - compute_curves(np.stack(true))
        # No simulated body has a spine joint, so the neck's error stands in for that of its bend.
        gaps[list(CURVES).index("spine_bend")] = gaps[list(CURVES).index("head_trunk_angle")]
        errors.append(
            torch.from_numpy(np.moveaxis(gaps, 0, -1) / LIMITS).abs().float().flatten(0, 1)
        )
        hidden.append(lifted.hidden.flatten(0, 1))
    hidden, errors = torch.cat(hidden), torch.cat(errors).clamp(max=6)
    layers = fitting.make_layers("errors", len(CURVES))

    def compute_loss():  # Laplace's, whose best scale is the mean absolute error
        rows = torch.randint(len(hidden), (2048,))
        logs = lifter.estimate_log_errors(layers, hidden[rows].float()).clamp(-4, 4)
        return (errors[rows] / logs.exp() + logs).mean()

    layers = fitting.optimise(layers, compute_loss, count // 40)
    layers["errors.out.bias"] += torch.from_numpy(np.log(LIMITS))  # back to each curve's own unit
    return layers


def add_absent_joints(clips):
    absent = len(JOINTS) - lifter.COUNT
    return np.pad(
        clips.astype(float), ((0, 0), (0, 0), (0, absent), (0, 0)), constant_values=np.nan
    )


def to_own_axes(pose, down):
    centred = pose - get_centre(pose, "hip")[:, None]
    return centred @ find_own_axes(pose, down) / np.median(get_length(get_trunk(pose)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("motion", type=Path)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--out", type=Path, default=lifter.WEIGHTS_FILE)
    options = parser.parse_args()
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    clips = make_clips(pd.read_parquet(options.motion), random, max(25 * options.steps, CHUNK))
    weights = train_depth(clips, random, options.steps)
    weights |= train_errors(weights, clips, random, 6 * options.steps)
    safetensors.torch.save_file({name: one.half() for name, one in weights.items()}, options.out)


if __name__ == "__main__":
    main()
