"""One take as a body in its own axes, with the error to expect of each curve in each frame."""

from dataclasses import dataclass

import numpy as np

from postureops.measures import filler, lifter
from postureops.measures.anatomy import JOINTS, get_pair
from postureops.measures.curves import CURVES, compute_curves
from postureops.measures.recovery import LIFT_EVERY, Stay, lift, stand_up
from postureops.measures.signals import compute_median, low_pass, resample
from postureops.measures.walking import find_stays
from postureops.tables import Flags, Floats
from postureops.vocabulary import fold_term

_CUTOFF = 3.0  # Hz
_LIFT_AT_ONCE = 1200  # lifts, or two minutes
_FEWEST_JOINTS = 4
_VIEWS = {
    **dict.fromkeys(("front", "frontal", "anterior"), "front"),
    **dict.fromkeys(("back", "rear", "dorsal", "posterior"), "back"),
    **dict.fromkeys(("side", "sagittal", "lateral", "profile"), "side"),
    **dict.fromkeys(("left", "right", "leftside", "rightside"), "side"),
}


@dataclass(frozen=True)
class Body:
    """Samples are `RATE` a second, and lengths are in torsos. Walking is NaN throughout."""

    pose: Floats  # (samples, joints, 3) about the pelvis, with a guess for some unseen joints
    seen: Flags  # (samples, joints)
    observed: Floats  # (samples, joints, 2 or 3): as the camera gave them, turned upright
    curves: dict[str, Floats]  # NaN where their joints are unseen
    errors: dict[str, Floats]  # likewise
    on_its_side: Flags  # (samples,): there, `pose` is as if rolled upright
    clock: Floats  # each sample's time in the file
    view: str


def build_body(points: Floats, time: Floats, declared_view: object, may_have_depth: bool) -> Body:
    """Rebuild a body from (frames, joints, 3) in a camera's axes, with z NaN if there is none."""
    declared = fold_term(str(declared_view))
    is_3d = np.isfinite(points[..., 2]).any() and (
        declared == "3d" or (may_have_depth and filler.has_real_depth(points))
    )
    points = filler.remove_filler(points if is_3d else points[..., :2], time)
    if not is_3d:
        points = filler.remove_guessed_hips(points)
    samples, clock = resample(points.reshape(len(points), -1).T, time)
    points = low_pass(samples, _CUTOFF).T.reshape(-1, *points.shape[1:])
    is_usable = np.isfinite(points[:, : lifter.COUNT, 0]).sum(1) >= _FEWEST_JOINTS
    is_usable &= np.isfinite(get_pair(points, "shoulder")).any((1, 2))

    shapes = ((len(JOINTS), 3), points.shape[1:], (len(CURVES),), (), ())
    whole = Stay(*(np.full((len(points), *shape), np.nan) for shape in shapes))
    for stay in find_stays(points):
        rows = stay.start + np.flatnonzero(is_usable[stay])
        for part in np.array_split(rows, len(rows) // (LIFT_EVERY * _LIFT_AT_ONCE) + 1):
            if len(part) and filler.measure_torso(points[part]) > 0:
                found = stand_up(points[part]) if is_3d else lift(points[part])
                for values, own in zip(whole, found, strict=True):
                    values[part] = own

    seen = np.isfinite(whole.observed[..., 0])
    is_shown = np.stack([_shows(seen, curve.needs) for curve in CURVES.values()])
    curves = np.where(is_shown, compute_curves(whole.pose), np.nan)
    errors = np.where(np.isnan(curves), np.nan, whole.errors.T)
    return Body(
        whole.pose,
        seen,
        whole.observed,
        dict(zip(CURVES, curves, strict=True)),
        dict(zip(CURVES, errors, strict=True)),
        whole.on_its_side == 1,
        clock,
        "3d" if is_3d else _VIEWS.get(declared) or _name_view(whole.facing),
    )


def _shows(seen: Flags, needs: tuple[str, ...]) -> Flags:
    """In which samples all of `needs` are seen. A head joint stands in for the ears."""
    shown = np.ones(len(seen), bool)
    for need in needs:
        names = (need, f"left_{need}", f"right_{need}", "head" if need == "ear" else "")
        shown &= seen[:, [JOINTS.index(name) for name in names if name in JOINTS]].any(1)
    return shown


def _name_view(facing: Floats) -> str:
    degrees = np.degrees(np.arccos(np.clip(compute_median(facing), -1, 1)))
    if np.isnan(degrees):
        return "unknown"
    names = ("front", "oblique", "side", "oblique", "back")
    return names[np.searchsorted([32, 58, 122, 148], degrees)]
