"""MediaPipe and MoveNet landmarks as JSON, and any layout as a NumPy array."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from postureops.errors import InputError
from postureops.readers.limits import check_shape
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading, from_bodies, to_array
from postureops.skeleton.layouts import LAYOUTS, Layout, find_layout
from postureops.skeleton.names import name_joints, squash
from postureops.tables import Floats

_LISTS = (
    "keypoints",
    "landmarks",
    "poselandmarks",
    "landmark",
    "worldlandmarks",
    "poseworldlandmarks",
    "poses",
    "frames",
)
_CONFIDENCES = ("visibility", "score", "confidence")
_SECONDS = {"time": 1, "timestampms": 0.001}
_FORMATS = {33: "MediaPipe", 17: "MoveNet"}


def read_npy(path: Path, options: ReadOptions) -> Reading:
    """(frames, joints, values), or (frames, people, joints, values)."""
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, TypeError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(f"it is not a plain array of numbers: {error}") from None
    if not options.layout:
        raise InputError(
            f"an array does not name its joints; give --layout, one of {', '.join(LAYOUTS)}"
        )
    check_shape(array.size, 1)
    array = array[None] if array.ndim == 2 else array
    people = array.shape[1] if array.ndim == 4 else 1
    values = to_array(
        np.array(array.reshape(-1, *array.shape[2:]) if array.ndim == 4 and array.size else array)
    )
    frames = np.arange(len(values)) // people
    return _from_values("NumPy", values, find_layout(values, options.layout), frames)


def from_json(content: Any, options: ReadOptions) -> Reading:
    """Frames of bodies, where a body is a list of landmarks and a landmark a list or an object."""
    content = _unwrap(content)
    frames = [content] if _is_body(content) else content
    found = [(n, frame, body) for n, frame in enumerate(frames) for body in _find_bodies(frame)]
    if not found:
        raise InputError("it is JSON, but in no pose tool's structure that postureops knows")
    first = found[0][2]
    numbers = np.array([_get(frame, "frame", n) for n, frame, _ in found], float)
    if isinstance(first[0], dict):
        keys = [
            key
            for key in (*"xyz", next((k for k in _CONFIDENCES if k in first[0]), ""))
            if key in first[0]
        ]

        named, bodies = "name" in first[0] and not options.layout, [body for _, _, body in found]
        if named:  # in the first frame's order, whatever the others'
            by_name = [{point["name"]: point for point in body} for body in bodies]
            bodies = [[points.get(point["name"], {}) for point in first] for points in by_name]
        values = to_array([[[point.get(key) for key in keys] for point in body] for body in bodies])
        joints = (
            name_joints([p["name"] for p in first], options.rename)
            if named
            else find_layout(values, options.layout)
        )
        parts = tuple(key if key in "xyz" else "conf" for key in keys)
        reading = _from_values(
            _FORMATS.get(len(joints), "landmarks"), values, joints, numbers, parts
        )
    else:
        values = to_array([body for _, _, body in found])
        joints = find_layout(values, options.layout)
        reading = _from_values(_FORMATS.get(len(joints), "landmarks"), values, joints, numbers)
        reading.format += " arrays" * (len(joints) == 17)
    for key, unit in _SECONDS.items():
        if _get(found[0][1], key, None) is not None:
            reading.rows.insert(
                0, "time", [unit * float(_get(frame, key, np.nan)) for _, frame, _ in found]
            )
            break
    return reading


def _from_values(
    format: str, values: Floats, joints: Layout, frames: np.ndarray, parts: tuple[str, ...] = ()
) -> Reading:
    parts = parts or name_parts(values)
    return from_bodies(
        format, values[..., : len(parts)], joints, parts, frame=frames if frames.any() else None
    )


def name_parts(values: Floats) -> tuple[str, ...]:
    """A third value is a confidence if it stays between 0 and about 1, and otherwise depth."""
    if values.shape[2] != 3:
        return ("x", "y", "z", "conf")[: values.shape[2]]
    third = np.nan_to_num(values[..., 2])
    in_metres = (values[..., :2] < -0.1).mean() > 0.2
    return ("x", "y", "z" if in_metres or third.min() < 0 or third.max() > 1.2 else "conf")


def _get(frame: Any, name: str, default: Any) -> Any:
    keys = {squash(key): value for key, value in frame.items()} if isinstance(frame, dict) else {}
    return keys.get(name, default)


def _unwrap(content: Any) -> list[Any]:
    while isinstance(content, dict):
        content = next(filter(None, (_get(content, name, None) for name in _LISTS)), [])
    return content if isinstance(content, list) else []


def _is_body(items: list[Any]) -> bool:
    point = items[0] if items else None
    if isinstance(point, dict):
        return "x" in point and "y" in point
    return isinstance(point, list) and bool(point) and not isinstance(point[0], list | dict)


def _find_bodies(content: Any) -> list[list[Any]]:
    items = _unwrap(content)
    return [items] if _is_body(items) else [body for item in items for body in _find_bodies(item)]
