"""Bring any reader's keypoints into one frame: y down, one unit, missing joints empty."""

import re
import warnings

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers import picture
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading
from postureops.skeleton.joints import find_joints, get_opposite
from postureops.skeleton.points import MIN_CONFIDENCE, to_points
from postureops.tables import Floats

WORLD = "_world"

_SAMPLE = 200
_METRES = 20  # more than any room
_VISIBLE = 0.65
_NEARLY_ALL = 0.8
_PROBES = [f"{s}_{part}" for part in ("eye", "shoulder", "hip", "knee") for s in ("left", "right")]


def straighten(reading: Reading, options: ReadOptions) -> None:
    """What the file leaves open goes into `reading.doubts`."""
    reading.rows = rows = _blank_zeros(reading.rows)
    if reading.visibilities or "left_pinky_conf" in rows:
        _doubt_guesses(rows)
    sample = rows[:: max(len(rows) // _SAMPLE, 1)]
    normalised = _is_normalised(sample) if reading.normalised is None else reading.normalised
    axes = options.axes or reading.axes or _guess_axes(reading, sample)
    if axes not in (None, "xy", "xyz"):
        rows = _turn(rows, str(axes))
    size = options.image_size or reading.image_size
    if size and len(size) != 2:
        raise InputError(f"the image size is a width and a height, not {size}")
    if normalised and size:
        rows = picture.to_pixels(reading, rows, size, options.padded)
    elif normalised:
        reading.doubts.append(picture.NEEDS_SIZE)
    if size:
        rows = picture.doubt_edges(rows, size)
    in_pixels = (
        options.mirror and np.nanmax(rows.filter(regex="_x$").to_numpy(), initial=0) > _METRES
    )
    reading.rows = (
        _mirror(rows, size[0] if size and in_pixels else None) if options.mirror else rows
    )


def _blank_zeros(rows: pd.DataFrame) -> pd.DataFrame:
    """Pose tools write 0,0 for a joint they missed, unless the body is centred on that joint."""
    joints = find_joints(rows.columns)
    names = [name for joint in joints for axis in "xyz" if (name := f"{joint}_{axis}") in rows]
    values = rows[names].to_numpy(float, copy=True)
    x, y = (values[:, [names.index(f"{joint}_{axis}") for joint in joints]] for axis in "xy")
    missing = (x == 0) & (y == 0)
    if not missing.any():
        return rows
    if (x < 0).any(1).mean() > 0.5:
        missing[:, missing.all(0) & np.isin(joints, ("pelvis", "neck", "nose"))] = False
    values[missing[:, [joints.index(name[:-2]) for name in names]]] = np.nan
    blanked = pd.DataFrame(values, rows.index, names, copy=False)
    return pd.concat([rows.drop(columns=names), blanked], axis=1)[rows.columns]


def _doubt_guesses(rows: pd.DataFrame) -> None:
    """BlazePose gives legs behind a desk a visibility of up to 0.6, which must count as unseen."""
    found = rows.filter(regex="_conf$")
    rows[found.columns] = found.where(found >= _VISIBLE, found * MIN_CONFIDENCE / _VISIBLE)


def _is_normalised(sample: pd.DataFrame) -> bool:
    joints = [joint for joint in find_joints(sample.columns) if not joint.endswith(WORLD)]
    points = to_points(sample, joints).reshape(-1, 2)
    x, y = points[np.isfinite(points[:, 0])].T
    depth = np.nan_to_num(sample.filter(regex="_z$").to_numpy())
    if not len(x) or np.abs(depth.mean() if depth.size else 0) > 1:
        return False
    return bool(
        np.mean((x >= 0) & (x <= 1) & (y >= 0) & (y <= 4)) > 0.9 and np.quantile(y, 0.25) < 1
    )


def _guess_axes(reading: Reading, sample: pd.DataFrame) -> str | None:
    """Notice bodies that all lie on their side or stand on their heads."""
    with warnings.catch_warnings(action="ignore"):
        pairs = to_points(sample, _PROBES, floor=0).reshape(len(sample), -1, 2, 2)
        eyes, shoulders, hips, knees = np.nanmean(pairs, 2).transpose(1, 0, 2)
        up = np.where(np.isnan(hips), eyes - shoulders, shoulders - hips)
        rise = np.nanmedian(
            np.subtract(*to_points(sample, ["left_shoulder", "left_hip"], "z").T[0])
        )
        if rise > 2 * np.nanmedian(np.hypot(*up.T)) and reading.format == "MMPose":
            return "x-zy"
    across = np.abs(pairs[:, 1, 0] - pairs[:, 1, 1])

    def mostly(held: np.ndarray) -> bool:
        return bool(held.sum() > _NEARLY_ALL * np.isfinite(up[:, 0]).sum())

    if reading.format == "MoveNet arrays" and mostly(_along(up, 0)):
        return "yx"  # its own tensors list y first
    if rise > 4 * np.abs(np.nan_to_num(up)).mean():
        reading.doubts.append(
            "its bodies stand along z; give --axes x-zy if z is up, or --axes xyz if they lie down"
        )
    elif mostly(_along(up, 0) & _along(across, 1) & (across[:, 1] > 0.4 * np.abs(up[:, 0]))):
        reading.doubts.append(
            "its bodies lie on their side; give --axes yx if x and y are swapped, "
            "or --axes xy if they do"
        )
    elif mostly(_along(up, 1) & (up[:, 1] > 0) & ~(knees[:, 1] > hips[:, 1])):
        reading.doubts.append(
            "its bodies are upside down; give --axes x-y if y points up, or --axes xy if they are"
        )
    return None


def _along(vectors: Floats, axis: int) -> np.ndarray:
    return np.asarray(np.abs(vectors[:, axis]) > 1.5 * np.abs(vectors[:, 1 - axis]))


def _turn(rows: pd.DataFrame, axes: str) -> pd.DataFrame:
    """`axes` lists the file's axes that become our x, y and z: `x-zy` is for z up."""
    chosen = re.findall(r"(-?)([xyz])", axes)
    letters = sorted(letter for _, letter in chosen)
    if "".join(map("".join, chosen)) != axes or letters not in (["x", "y"], ["x", "y", "z"]):
        raise InputError(f"--axes reads like yx, x-y or x-zy, not {axes!r}")
    turned = {
        f"{joint}_{ours}": rows.get(f"{joint}_{theirs}", np.nan) * (-1 if minus else 1)
        for joint in find_joints(rows.columns)
        for ours, (minus, theirs) in zip("xyz", chosen, strict=False)
        if f"{joint}_{ours}" in rows
    }
    return rows.assign(**turned).copy()


def _mirror(rows: pd.DataFrame, width: float | None) -> pd.DataFrame:
    """Flip x and swap the sides, within the picture where its width is known."""
    flipped = {
        f"{joint}_x": (0 if joint.endswith(WORLD) else width or 0) - rows[f"{joint}_x"]
        for joint in find_joints(rows.columns)
    }
    return rows.assign(**flipped).rename(columns=get_opposite).copy()
