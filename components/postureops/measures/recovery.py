"""Recovering a body that stays in one place: its depth, its own axes, and how far to trust them."""

from typing import NamedTuple

import numpy as np

from postureops.measures import filler, lifter
from postureops.measures.anatomy import (
    JOINTS,
    LEFT,
    OPPOSITES,
    get_across,
    get_centre,
    get_joint,
    get_length,
    get_pair,
    get_trunk,
)
from postureops.measures.curves import CURVES, LIMITS
from postureops.measures.signals import compute_quantiles, interpolate
from postureops.measures.upright import find_own_axes, find_upright, lies_on_its_side
from postureops.skeleton.joints import get_opposite
from postureops.tables import Flags, Floats, compute_mean

LIFT_EVERY = 3  # samples; smoothed movement needs no more than 10 lifts a second
_DEPTH_ERROR = 0.3  # of each curve's limit, for a 3D sensor that keeps bones within `_RIGID`
_RIGID = 0.04
_LEG_SWING = 0.15  # torso lengths that a knee must travel to begin to show the length of its leg
_SLANT_ERROR = 0.45  # of each curve's limit, from 45 degrees off its best view
_LEVEL = np.array([0.0, 1.0, 0.0])
_MIRROR = np.array([-1.0, 1.0, 1.0])
_OPPOSITE_CURVES = [list(CURVES).index(get_opposite(name)) for name in CURVES]
_IS_FRONTAL = np.array([curve.view == "front" for curve in CURVES.values()])
_IS_LEVELLED = np.array([curve.lever > 0 for curve in CURVES.values()])
_WIDTHS = {"ear": 0.28, "shoulder": 0.72, "hip": 0.36}  # in torso lengths
_STRAIGHT_LEG = 0.12  # of that doubt remains, since a slight bend hardly shortens a leg
_SIDE_ON = 0.45  # the most `facing` at which a whole side of the body can be hidden


class Stay(NamedTuple):
    pose: Floats
    observed: Floats
    errors: Floats  # (samples, curves)
    facing: Floats  # (samples,): 1 towards the camera, 0 side on, -1 away
    on_its_side: Floats  # (samples,): 1 or 0


def stand_up(points: Floats) -> Stay:
    """Turn a sensor's 3D points upright."""
    pose = _fill_hidden_side(points)
    upright = find_upright(pose[::LIFT_EVERY], _LEVEL)
    sensor = _DEPTH_ERROR * max(filler.measure_stretch(points[::LIFT_EVERY]) / _RIGID, 1)
    tipped = [
        curve.lever * (upright.roll_error if curve.view == "front" else upright.pitch_error)
        for curve in CURVES.values()
    ]
    errors = np.hypot(sensor * LIMITS, tipped)
    return _to_stay(pose, points, upright.down, np.tile(errors, (len(points), 1)))


def lift(points: Floats) -> Stay:
    """Give depth to a picture's points. Its mirror image is lifted too, and the two averaged."""
    picture = lifter.frame_picture(points[..., 0] + 1j * points[..., 1])
    chosen = np.unique(np.append(np.arange(0, len(points), LIFT_EVERY), len(points) - 1))
    sample = picture._replace(points=picture.points[chosen])
    weights = lifter.load_weights()
    plain, mirrored = (
        lifter.run_network(weights, *lifter.encode(one)) for one in (sample, sample.mirror())
    )
    lifted = (plain.pose + mirrored.pose[:, OPPOSITES[: lifter.COUNT]] * _MIRROR) / 2
    down = (plain.down + mirrored.down * _MIRROR)[0]
    log_errors = lifter.estimate_log_errors(weights, plain.hidden)
    log_errors += lifter.estimate_log_errors(weights, mirrored.hidden)[:, _OPPOSITE_CURVES]

    flat = np.stack([picture.points.real, picture.points.imag], -1)
    pose = np.full((len(points), len(JOINTS), 3), np.nan)
    pose[:, : lifter.COUNT] = interpolate(lifted, chosen)
    get_joint(pose, "head")[:, 2] = get_centre(pose, "ear")[:, 2]
    get_joint(pose, "spine")[:, 2] = (get_centre(pose, "hip") + get_trunk(pose) / 2)[:, 2]
    spread = 1 + (plain.nearness + mirrored.nearness).item() / 2 * pose[..., 2:]
    np.copyto(pose[..., :2], flat * spread, where=np.isfinite(flat))
    pose[np.isnan(pose).any(-1)] = np.nan
    down = find_upright(pose[chosen], down / get_length(down)).down
    stay = _to_stay(pose, flat, down, np.exp(interpolate(log_errors, chosen) / 2))
    errors = np.hypot(stay.errors, _doubt_view(stay))
    errors[_find_one_sided(flat) & (np.abs(stay.facing) > _SIDE_ON)] += LIMITS
    return stay._replace(errors=errors)


def _doubt_view(stay: Stay) -> Floats:
    """(samples, curves): an error that grows as the camera comes to look along what is measured.

    There, the lifter and the pose tool both answer with what is usual, whatever the person does.
    From in front, a bent leg looks like a short one, unless it is also seen to straighten.
    """
    tangent = np.sqrt(np.maximum(1 - stay.facing**2, 0.01) / np.maximum(stay.facing**2, 0.01))
    thighs = get_pair(stay.pose, "knee") - get_pair(stay.pose, "hip")
    low, high = compute_quantiles(thighs.T, 0.05, 0.95)
    stillness = np.clip(2 - np.nan_to_num(high - low).max() / _LEG_SWING, _STRAIGHT_LEG, 1)
    slants = {
        "front": tangent,
        "side": 1 / tangent,
        "side or moving": stillness / tangent,
        "square": 0 * tangent,
    }
    slant: Floats = np.column_stack([slants[curve.view] for curve in CURVES.values()])
    return np.asarray(_SLANT_ERROR * LIMITS * slant)


def _to_stay(pose: Floats, observed: Floats, down: Floats, errors: Floats) -> Stay:
    axes, torso = find_own_axes(pose, down), filler.measure_torso(pose)
    on_its_side = lies_on_its_side(pose, down)
    is_unknown = (_IS_LEVELLED & on_its_side) | (_IS_FRONTAL & _find_one_sided(observed)[:, None])
    errors = np.where(is_unknown, errors + 2 * LIMITS, errors)
    hips = get_centre(pose, "hip")
    origin = np.where(np.isnan(hips), get_centre(pose, "shoulder") + torso * down, hips)
    if observed.shape[-1] == 3:
        observed = observed @ axes[len(axes) // 2]
    own = (pose - origin[:, None]) @ axes / torso
    return Stay(own, observed / torso, errors, axes[:, 0, LEFT], np.full(len(pose), on_its_side))


def _find_one_sided(points: Floats) -> Flags:
    """The samples that show neither both shoulders nor both hips, and so not the way they face."""
    return np.isnan(get_across(points, "shoulder")[:, 0]) & np.isnan(
        get_across(points, "hip")[:, 0]
    )


def _fill_hidden_side(points: Floats) -> Floats:
    """Put a hidden ear, shoulder or hip across from its partner, so that the trunk has a centre."""
    across = compute_mean(np.stack([get_across(points, part) for part in _WIDTHS]), 0)
    if np.isnan(across).all():  # one side of a body moves in a plane, and across is square to it
        offsets = np.nan_to_num(points - compute_mean(points, 1)[:, None]).reshape(-1, 3)
        across[:] = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    across = np.where(np.isnan(across), compute_mean(across, 0), across)
    across *= filler.measure_torso(points) / (get_length(across)[:, None] + 1e-12)
    points = points.copy()
    for part, width in _WIDTHS.items():
        pair = get_pair(points, part)
        guess = pair[:, ::-1] + width * across[:, None] * np.array([[1], [-1]])
        np.copyto(pair, guess, where=np.isnan(pair))
    return points
