"""Which way is down, from a body in 3D.

The clues are that planted feet are level, that the weight is over them, and that a resting trunk is
erect. The hip and shoulder lines are never clues, since their tilt is what gets measured.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from postureops.measures.anatomy import (
    DOWN,
    FORWARD,
    LEFT,
    find_centre_of_mass,
    get_across,
    get_centre,
    get_joint,
    get_length,
    get_pair,
    get_trunk,
)
from postureops.measures.filler import measure_torso
from postureops.measures.signals import RATE
from postureops.tables import Floats, compute_mean

_MOST_TIP = 40.0  # degrees; a body that is further from the sensor's vertical is lying down
_ROLLS = np.arange(-_MOST_TIP, _MOST_TIP, 0.1)
_SENSOR_ERROR = 10.0  # degrees, of a sensor's vertical that nothing confirms
_STRAIGHT = 0.96  # shoulders to ankles, as a share of the way along the body
_STANDING_ERROR = 2.5  # degrees by which people stand with their shoulders off their ankles
_ON_ITS_SIDE = 0.75  # the sine of the shoulder and hip lines' slope
_TURNING = 8 * RATE + 1  # samples


class Upright(NamedTuple):
    down: Floats  # a unit vector in the sensor's axes
    roll_error: float  # degrees, to the body's side
    pitch_error: float  # degrees, forwards or backwards


def find_upright(pose: Floats, guess: Floats) -> Upright:
    """Correct a `guess` of down, as far as (frames, joints, 3) shows that it is wrong."""
    across = _find_usual_heading(pose)
    if not abs(across @ guess) < _ON_ITS_SIDE:
        return Upright(guess, _SENSOR_ERROR, _SENSOR_ERROR)
    pose = pose[~(_list_headings(pose) @ across < 0.8)] / measure_torso(pose)  # facing one way
    own = _build_axes(across, guess)
    pitch, pitch_error = _find_pitch(pose @ own)
    down = own @ [0, np.cos(pitch), -np.sin(pitch)]
    for _ in range(2):  # under a roll, the first look may take one foot to be raised
        own = _build_axes(across, down)
        roll, roll_error = _find_roll(pose @ own)
        down = own @ [-np.sin(roll), np.cos(roll), 0]
    return Upright(down, roll_error, pitch_error)


def find_own_axes(pose: Floats, down: Floats) -> Floats:
    """Return (frames, 3, 3) such that `pose @ axes` points left, down and forward.

    The axes follow a person who turns round, but not each twist of the trunk. A body on its side
    gets the axes that it would have if it were rolled upright.
    """
    headings = np.nan_to_num(_list_headings(pose))
    across = np.broadcast_to(headings.mean(0), headings.shape)
    if len(pose) > _TURNING:  # a running median follows a turn at once, and no twist
        medians = np.column_stack([median_filter(axis, _TURNING) for axis in headings.T])
        across = gaussian_filter1d(medians, RATE / 2, axis=0) + 1e-3 * across
    if lies_on_its_side(pose, down):
        down = compute_mean(-get_trunk(pose), 0)
    axes = _build_axes(across, down)
    if _faces_backwards(pose @ axes):  # a file's axes may be of either hand
        axes[..., FORWARD] *= -1
    return axes


def lies_on_its_side(pose: Floats, down: Floats) -> bool:
    return bool(abs(_find_usual_heading(pose) @ down) >= _ON_ITS_SIDE)


def weigh_feet(pose: Floats) -> Floats:
    """Return (..., 2): each foot's share of the weight, for a pose in torso lengths.

    A foot that is well raised has none.
    """
    heights = get_pair(pose, "ankle")[..., DOWN]
    raised = np.fmax(heights[..., :1], heights[..., 1:]) - heights
    loads = np.clip((0.45 - raised) / 0.3, 0, 1)
    return np.asarray(loads / loads.sum(-1, keepdims=True))


def find_support(pose: Floats) -> Floats:
    """Return the point between the feet that bear weight."""
    return np.asarray((weigh_feet(pose)[..., None] * get_pair(pose, "ankle")).sum(-2))


def _list_headings(pose: Floats) -> Floats:
    """Unit vectors from the body's right to its left."""
    lines = np.stack([get_across(pose, "hip"), get_across(pose, "shoulder")])
    return _normalise(compute_mean(lines, 0))


def _find_usual_heading(pose: Floats) -> Floats:
    headings = np.nan_to_num(_list_headings(pose))
    sample = headings[:: len(headings) // 64 + 1]
    commonest = sample[(np.maximum(sample @ sample.T, 0) ** 8).sum(1).argmax()]
    return _normalise((headings @ commonest > 0.8) @ headings)


def _build_axes(across: Floats, down: Floats) -> Floats:
    down = np.broadcast_to(_normalise(down), across.shape)
    forward = _normalise(np.cross(down, across))
    return np.stack([np.cross(forward, down), down, forward], -1)


def _normalise(vectors: Floats) -> Floats:
    return np.asarray(vectors / (get_length(vectors)[..., None] + 1e-12))


def _measure_straightness(pose: Floats) -> Floats:
    """From 0 to 1 for each frame: 1 where the trunk and both legs are in one line."""
    knees, ankles = get_pair(pose, "knee"), get_pair(pose, "ankle")
    hips, trunk = get_pair(pose, "hip"), get_trunk(pose)[:, None]
    way = get_length(trunk) + get_length(hips - knees) + get_length(knees - ankles)
    shares: Floats = get_length(hips + trunk - ankles) / (way + 1e-12)
    return np.asarray(np.nan_to_num(shares.min(1)))


def _find_pitch(pose: Floats) -> tuple[float, float]:
    """Return how far a standing body seems to lean forwards, in radians, and its error."""
    line = get_centre(pose, "shoulder") - get_centre(pose, "ankle")
    leans = np.degrees(np.arctan2(line[:, FORWARD], -line[:, DOWN]))
    is_standing = (_measure_straightness(pose) > _STRAIGHT) & (np.abs(leans) < _MOST_TIP)
    if not is_standing.any():
        return 0.0, _SENSOR_ERROR
    return float(np.radians(np.median(leans[is_standing]))), _STANDING_ERROR


def _find_roll(pose: Floats) -> tuple[float, float]:
    """Return how far the body seems to lean to its left, in radians, and its error.

    Each clue votes with a heavy tail, so that two which agree overrule one that is a real fault.
    """
    restfulness = np.exp((_measure_straightness(pose) - 1) / 0.03) + 1e-30
    feet, trunk = get_across(pose, "ankle"), get_trunk(pose)
    weight = find_centre_of_mass(pose) - find_support(pose)
    stance = np.abs(feet[:, LEFT]) * weigh_feet(pose).min(1)
    # Each clue: how far it is off, over what distance, and how far it may be off for other reasons.
    clues = [
        (feet[:, DOWN], feet[:, LEFT], 0.01 + 0.05 * np.abs(feet[:, FORWARD])),
        (trunk[:, LEFT], -trunk[:, DOWN], np.full(len(pose), 0.035)),
        (weight[:, LEFT], -weight[:, DOWN], 0.025 + 0.1 * stance),
    ]
    log_chances = -((_ROLLS / _SENSOR_ERROR) ** 2) / 2
    for clue in clues:
        is_known = np.isfinite(np.sum(clue, 0))
        if is_known.any():
            off, over, slack = np.average(np.stack(clue)[:, is_known], 1, restfulness[is_known])
            misses = off * np.cos(np.radians(_ROLLS)) - over * np.sin(np.radians(_ROLLS))
            log_chances -= 1.5 * np.log1p((misses / (slack + 1e-12)) ** 2 / 2)
    chances = np.exp(log_chances - log_chances.max())
    roll = np.average(_ROLLS, weights=chances**3)  # near the likeliest, but without jumps
    return float(np.radians(roll)), float(np.average(np.abs(_ROLLS - roll), weights=chances))


def _faces_backwards(pose: Floats) -> bool:
    """Judge by the face, or else by the way that knees bend and hands hang.

    Feet are no guide, since they turn out and pose tools often miss them.
    """

    def measure_ahead(vector: Floats, up: Floats) -> Floats:
        return np.asarray(vector[:, DOWN] * up[:, FORWARD] - vector[:, FORWARD] * up[:, DOWN])

    hips, knees, ankles = (get_centre(pose, part) for part in ("hip", "knee", "ankle"))
    nose, shoulders, trunk = get_joint(pose, "nose"), get_centre(pose, "shoulder"), get_trunk(pose)
    bend = measure_ahead(knees - ankles, hips - ankles)
    clues = [
        measure_ahead(nose - get_centre(pose, "ear"), trunk),
        measure_ahead(nose - shoulders, trunk),
        np.nan_to_num(bend) + measure_ahead(get_centre(pose, "wrist") - shoulders, trunk),
        bend,
    ]
    means = (compute_mean(clue) for clue in clues)
    return bool(next((mean for mean in means if not np.isnan(mean)), 0) < 0)
