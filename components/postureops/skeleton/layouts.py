"""The order in which each pose tool lists its joints."""

import warnings

import numpy as np

from postureops.errors import InputError
from postureops.skeleton.joints import JOINTS
from postureops.skeleton.names import squash, to_joint
from postureops.tables import Floats

Layout = tuple[str, ...]


def _pairs(*parts: str) -> Layout:
    return tuple(f"{side}_{part}" for part in parts for side in ("left", "right"))


def _side(side: str, *parts: str) -> Layout:
    return tuple(f"{side}_{part}" for part in parts)


def _limbs(sides: tuple[str, str], *parts: str) -> Layout:
    return _side(sides[0], *parts) + _side(sides[1], *parts)


_LEFT_FIRST, _RIGHT_FIRST = ("left", "right"), ("right", "left")
_ARM, _LEG = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")
_COCO = ("nose", *_pairs("eye", "ear", *_ARM, *_LEG))
_FEET = _limbs(_LEFT_FIRST, "big_toe", "small_toe", "heel")

LAYOUTS: dict[str, Layout] = {
    "coco17": _COCO,
    "coco18": JOINTS,
    "body25": (*JOINTS[:8], "pelvis", *JOINTS[8:], *_FEET),
    "body25b": (*_COCO, "neck", "head_top", *_FEET),
    "halpe26": (*_COCO, "head_top", "neck", "pelvis", *_pairs("big_toe", "small_toe", "heel")),
    "mediapipe33": (
        "nose", *_limbs(_LEFT_FIRST, "eye_inner", "eye", "eye_outer"),
        *_pairs("ear", "mouth", *_ARM, "pinky", "index", "thumb", *_LEG, "heel", "big_toe"),
    ),
    "h36m17": (
        "pelvis", *_limbs(_RIGHT_FIRST, *_LEG), "spine", "upper_spine", "nose", "head",
        *_limbs(_LEFT_FIRST, *_ARM),
    ),
    "kinect25": (
        "pelvis", "spine", "neck", "head", *_limbs(_LEFT_FIRST, *_ARM, "hand"),
        *_limbs(_LEFT_FIRST, *_LEG, "foot"), "upper_spine",
        *_limbs(_LEFT_FIRST, "hand_tip", "thumb"),
    ),
}  # fmt: skip
_BY_COUNT = {
    17: ("coco17", "h36m17"),
    18: ("coco18",),
    25: ("body25", "body25b"),
    26: ("halpe26",),
    33: ("mediapipe33",),
}
_FACE = ("nose", *_pairs("eye", "ear"))
_LARGEST_FACE = 0.55  # of the spread of the whole body


def get_layout(name: str) -> Layout:
    """A known layout, or the user's own joints between commas."""
    if "," in name:
        return tuple(to_joint(joint) or squash(joint) for joint in name.split(","))
    if squash(name) not in LAYOUTS:
        raise InputError(
            f"the layout must be {', '.join(LAYOUTS)}, or joints between commas, not {name!r}"
        )
    return LAYOUTS[squash(name)]


def find_layout(points: Floats, name: str | None) -> Layout:
    """The layout of (bodies, joints, axes). Of two as long, the one whose face is a face."""
    count = points.shape[1]
    if name:
        if len(layout := get_layout(name)) != count:
            raise InputError(
                f"its bodies have {count} joints, and --layout {name} has {len(layout)}"
            )
        return layout
    names = _BY_COUNT.get(count, ())
    if len(names) == 1:
        return LAYOUTS[names[0]]
    sample = points[:: max(len(points) // 100, 1), :, :2]
    sizes = [_measure_face(sample, LAYOUTS[name]) for name in names]
    if not np.isfinite(sizes).any():
        raise InputError(f"nothing says what its {count} joints are; name them with --layout")
    return LAYOUTS[names[int(np.nanargmin(sizes))]]


def _measure_face(points: Floats, layout: Layout) -> float:
    if not set(_FACE) < set(layout):
        return _LARGEST_FACE
    points = np.where((points == 0).all(2, keepdims=True), np.nan, points)
    face = points[:, [layout.index(joint) for joint in _FACE]]
    face[np.isfinite(face[..., 0]).sum(1) < 2] = np.nan
    with warnings.catch_warnings(action="ignore"):
        size = np.nanmedian(np.sqrt(np.nanvar(face, 1).sum(1) / np.nanvar(points, 1).sum(1)))
    return float(size) if np.isfinite(size) else _LARGEST_FACE / 2 if len(layout) == 17 else np.nan
