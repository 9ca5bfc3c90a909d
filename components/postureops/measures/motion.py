"""One take in the body's own axes and units, with whatever its view cannot see left NaN."""

from dataclasses import dataclass

import numpy as np

from postureops.measures.signals import RATE, compute_median, low_pass, resample
from postureops.tables import Floats, compute_mean
from postureops.vocabulary import fold_term

PAIRS = ("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = (
    *(f"{side}_{part}" for part in PAIRS for side in ("left", "right")),
    "nose",
    "head",
    "spine",
)
SIDEWAYS, DOWN, FORWARD = 0, 1, 2

_MIN_PIXELS = 5
_CUTOFF = 3.0  # Hz
_FRONTAL = 0.38  # shoulder width in torso lengths, above which the camera faces the chest or back
_VIEWS = {
    **dict.fromkeys(("front", "frontal", "anterior"), "front"),
    **dict.fromkeys(("back", "rear", "dorsal", "posterior"), "back"),
    **dict.fromkeys(("side", "sagittal", "lateral", "profile"), "side"),
    **dict.fromkeys(("left", "right", "leftside", "rightside"), "side"),
}


@dataclass(frozen=True)
class Motion:
    points: Floats  # (joints, 3, samples): sideways, down and forward, in torso lengths
    view: str
    squareness: float  # 1 where the camera looks along a body axis, less where it is oblique

    def pair(self, part: str) -> Floats:
        """(2, 3, samples): left, then right."""
        first = 2 * PAIRS.index(part)
        return self.points[first : first + 2]

    def joint(self, name: str) -> Floats:
        return np.asarray(self.points[JOINTS.index(name)])

    def centre(self, part: str) -> Floats:
        """From the side, the near joint stands for both."""
        pair = self.pair(part)
        return compute_mean(pair, 0) if self.view == "side" else np.asarray(pair.mean(0))

    def during(self, span: slice) -> "Motion":
        return Motion(self.points[..., span], self.view, self.squareness)

    @property
    def seconds(self) -> float:
        return float(self.points.shape[-1] / RATE)


def get_length(vectors: Floats) -> Floats:
    """(..., 3, samples) to (..., samples), over the axes that the view has."""
    return np.asarray(np.sqrt(np.nansum(vectors**2, -2)) + 0 * vectors[..., DOWN, :])


def from_points(points: Floats, time: Floats, declared: object) -> Motion:
    """`points` is (frames, JOINTS, 3) in the camera's axes, with z NaN where there is none."""
    samples = resample(points.reshape(len(points), -1).T, time)
    points = low_pass(samples, _CUTOFF).reshape(len(JOINTS), 3, -1)
    seen = Motion(points, "side", 1)
    flat = points[:, :2]
    trunk = seen.centre("shoulder") - seen.centre("hip")
    width = float(compute_median(np.hypot(*np.subtract(*seen.pair("shoulder"))[:2])))
    torso = float(compute_median(np.hypot(*trunk[:2])))
    declared = fold_term(str(declared))
    if _has_depth(seen, torso, declared):
        torso = float(compute_median(get_length(trunk)))
        return _face_forward(Motion(_to_body_axes(seen) / (torso or np.nan), "3d", 1))
    torso = torso if torso > 0 else 1.4 * width or np.nan
    ratio = np.nan_to_num(width / torso)
    view = _VIEWS.get(declared) or ("front" if ratio > _FRONTAL else "side")
    squareness = 1 - (ratio - 0.15) / 0.3 if view == "side" else (ratio - 0.3) / 0.3
    axes = [np.full_like(flat[:, 0], np.nan), flat[:, 1], flat[:, 0]]
    points = np.stack(axes if view == "side" else axes[::-1], 1) / torso
    return _face_forward(Motion(points, view, float(np.clip(squareness, 0.1, 1))))


def _has_depth(seen: Motion, torso: float, declared: str) -> bool:
    """A picture's landmarks have a z that is measured from the hips, and is no real depth."""
    hips = seen.centre("hip")
    x, y, z = compute_median(np.stack([hips[0], hips[1], np.abs(hips[2])]))
    in_picture = declared != "3d" and min(x, y) > 0.3 * torso and (torso > _MIN_PIXELS or x < 1)
    return bool(
        np.nansum(np.abs(seen.points[:, 2] - hips[2])) > 0 and not (in_picture and z < 0.03 * torso)
    )


def _to_body_axes(seen: Motion) -> Floats:
    lines = np.concatenate([np.subtract(*seen.pair(part)) for part in ("hip", "shoulder")], -1)
    heading = np.nansum(lines[0] + 1j * lines[2])
    turned = (seen.points[:, 0] + 1j * seen.points[:, 2]) * np.exp(-1j * np.angle(heading))
    return np.stack([turned.real, seen.points[:, 1], turned.imag], 1)


def _face_forward(motion: Motion) -> Motion:
    """Settle the facing once for the take: by the face, else the way the knees bend or hands hang.

    Feet are no guide, since they turn out and pose tools often miss them.
    """
    trunk = motion.centre("shoulder") - motion.centre("hip")

    def ahead(vector: Floats, up: Floats) -> Floats:
        return np.asarray(vector[DOWN] * up[FORWARD] - vector[FORWARD] * up[DOWN])

    hips, knees, ankles = (motion.centre(part) for part in ("hip", "knee", "ankle"))
    nose, shoulders = motion.joint("nose"), motion.centre("shoulder")
    clues = [
        ahead(nose - motion.centre("ear"), trunk),
        ahead(nose - shoulders, trunk),
        np.nan_to_num(ahead(knees - ankles, hips - ankles))
        + ahead(motion.centre("wrist") - shoulders, trunk),
        ahead(knees - ankles, hips - ankles),
    ]
    if next((mean for clue in clues if not np.isnan(mean := compute_mean(clue))), 0) < 0:
        motion.points[:, FORWARD] *= -1
    return motion
