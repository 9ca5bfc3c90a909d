"""The lifter's layers, its loss and its training loop."""

import time

import numpy as np
import torch
from torch.nn import functional

from postureops.measures import lifter
from postureops.measures.anatomy import get_across, get_centre, get_pair

WIDTH = 256
RATE, MATRIX_RATE = 2e-3, 2e-3


def make_layer(name, inputs, outputs, gain=1.0):
    weight = gain * torch.randn(inputs, outputs) / inputs**0.5
    return {f"{name}.weight": weight, f"{name}.bias": torch.zeros(outputs)}


def make_layers(name, outputs):
    return make_layer(f"{name}.in", WIDTH, WIDTH) | make_layer(f"{name}.out", WIDTH, outputs, 0.1)


def make_weights(inputs):
    weights = make_layer("input", inputs, WIDTH) | make_layer(
        "joints", WIDTH, 3 * lifter.COUNT, 0.1
    )
    for block in range(lifter.BLOCKS):
        weights |= make_layers(f"block{block}", WIDTH)
    for block in lifter.POOLED_BLOCKS:
        weights |= make_layers(f"pool{block}", WIDTH)
    weights |= make_layers("camera", 4)
    weights["camera.out.bias"] = torch.tensor([0.0, 1, 0, 0.8])
    return weights


def optimise(weights, compute_loss, steps):
    """Muon for the square layers and Adam for the rest, at a rate that rises, then falls."""
    for tensor in weights.values():
        tensor.requires_grad_()
    square = [tensor for tensor in weights.values() if tensor.shape == (WIDTH, WIDTH)]
    others = [tensor for tensor in weights.values() if tensor.shape != (WIDTH, WIDTH)]
    optimisers = [
        torch.optim.Muon(square, MATRIX_RATE, 0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others, RATE, (0.9, 0.99)),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(one, lambda step: min((step + 1) / 100, 1 - step / steps))
        for one in optimisers
    ]
    start, losses = time.perf_counter(), []
    for step in range(1, steps + 1):
        loss = compute_loss()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            seconds = time.perf_counter() - start
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}, {seconds:.0f} s", flush=True)
    return {name: tensor.detach() for name, tensor in weights.items()}


def lift(weights, picture):
    """Run the network with its layers in bfloat16, which is several times as fast."""
    inputs, flat, unseen = map(torch.from_numpy, lifter.encode(picture))
    short = {name: tensor.bfloat16() for name, tensor in weights.items()}
    return lifter.run_network(short, inputs.bfloat16(), flat, unseen)


def compute_misfit(weights, filmed):
    """How far the lifted body is from the true one, both in the camera's axes and in its own."""
    found = lift(weights, filmed.picture)
    pose, down, nearness = (torch.from_numpy(values).float() for values in filmed[1:])
    found_down = functional.normalize(found.down.float(), dim=-1)
    torso = (get_centre(pose, "shoulder") - get_centre(pose, "hip")).norm(dim=-1).mean(1)
    is_seen = torch.from_numpy(~np.isnan(filmed.picture.points))
    trust = 0.3 + 0.7 * (is_seen[..., lifter.LINE_ENDS] & is_seen[..., lifter.LINE_STARTS])
    scale = (trust / torso[:, None, None])[..., None]

    ours, theirs = to_own_axes(found.pose, found_down), to_own_axes(pose, down)
    gaps = (ours - theirs) / torso[:, None, None, None]
    knees = get_pair(gaps, "knee") - (get_pair(gaps, "hip") + get_pair(gaps, "ankle")) / 2
    judged = (
        get_across(gaps, "hip")[..., 1] * 3,
        get_across(gaps, "shoulder")[..., 1],
        knees[..., 0] * 1.5,
        (get_centre(gaps, "ankle") - get_centre(gaps, "hip"))[..., 0],
    )
    return (
        3 * (scale * list_lines(found.pose - pose)).abs().mean()
        + 3 * (scale * list_lines(ours - theirs)).abs().mean()
        + 0.7 * sum(gap.abs().mean() for gap in judged)
        + 0.1 * (found.pose - pose)[..., 2].abs().mean()
        + (found_down - down).abs().mean()
        + 0.05 * (found.down.float().norm(dim=-1) - 1).abs().mean()
        + 0.3 * (found.nearness - nearness).abs().mean()
    )


def list_lines(pose):
    return pose[..., lifter.LINE_ENDS, :] - pose[..., lifter.LINE_STARTS, :]


def to_own_axes(pose, down):
    across = (get_across(pose, "hip") + get_across(pose, "shoulder")).mean(1, keepdim=True)
    back = functional.normalize(torch.linalg.cross(across, down), dim=-1, eps=0.3)
    axes = torch.stack([torch.linalg.cross(down, back), down, back], -1)
    return (pose.flatten(1, 2) @ axes[:, 0]).view(pose.shape)
