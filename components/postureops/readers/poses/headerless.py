"""Sheets whose joints are numbered or not named at all: Kinect, MediaPipe, MoveNet and the like."""

import re

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.numbers import parse_numbers
from postureops.readers.options import ReadOptions
from postureops.readers.poses.landmarks import name_parts
from postureops.readers.reading import Reading
from postureops.readers.sheets import Sheet
from postureops.readers.table import to_reading
from postureops.skeleton.layouts import LAYOUTS, find_layout, get_layout
from postureops.skeleton.names import squash
from postureops.tables import Floats

_SAMPLE = 200
_TICKS = 10_000_000  # in a second
_INFERRED = 0.25  # Kinect guessed the joint, so it stays under the confidence that counts as seen
_SHAPES = ((33, 4), (33, 3), (33, 2), (25, 3), (18, 3), (17, 3), (18, 2), (17, 2))
_WORD = "(?:landmark|lm|keypoint|kp|point|joint|p)?"
_PART = "(?P<part>x|y|z|v|vis|visibility|c|conf|confidence|score)"
_NUMBERED = [
    re.compile(rf"{_WORD}(?P<joint>\d+){_PART}"),
    re.compile(rf"{_WORD}{_PART}(?P<joint>\d+)"),
]
_MIN_NUMBERED = 17


def read_headerless(sheet: Sheet, options: ReadOptions) -> Reading:
    """The numbers are joints, perhaps after a frame number; text is a picture or a class."""
    top = sheet.cells.iloc[0].str.strip().tolist()
    start = top[0] == ""
    if top[start:] == [str(number) for number in range(len(top) - start)] and len(sheet.cells) > 1:
        # pandas' own header, and perhaps its index
        sheet.cells = sheet.cells.iloc[1:, int(start) :].set_axis(range(len(top) - start), axis=1)
    values, is_text = _sample(sheet, options)
    numeric = np.flatnonzero(~is_text & np.isfinite(values).any(0))
    if len(numeric) == 101 and np.isin(values[:, numeric[4::4]], (0, 1, 2)).all():
        return _read_kinect(sheet, options)
    shapes = (
        [(len(get_layout(options.layout)), k) for k in (4, 3, 2)] if options.layout else _SHAPES
    )
    count, width = next((s for s in shapes if 0 <= len(numeric) - s[0] * s[1] <= 1), (0, 0))
    if not count:
        raise InputError(
            f"it has no header, and {len(numeric)} numbers a row; "
            "add a header, or name the joints with --layout"
        )
    header = [""] * values.shape[1]
    if len(numeric) > count * width:
        ends = values[:, numeric[[0, -1]]]
        if np.all(np.diff(ends[:, 0]) > 0) and np.all(ends[:, 0] % 1 == 0):
            header[numeric[0]], numeric = "frame", numeric[1:]
        else:
            raise InputError(
                "it has no header, and one column of numbers that is no joint; add a header"
            )
    points = values[:, numeric].reshape(len(values), count, width)
    names = [
        f"{joint}_{part}"
        for joint in find_layout(points, options.layout)
        for part in name_parts(points)
    ]
    for column, name in zip(numeric, names, strict=True):
        header[column] = name
    for column in np.flatnonzero(is_text):
        header[column] = (
            "recording" if re.search(r"\.\w{3,4}$", str(sheet.cells[column].iloc[0])) else "label"
        )
    sheet.header = header
    return to_reading(sheet, options)


def name_numbered(sheet: Sheet, options: ReadOptions) -> None:
    """Rename columns such as `x0, y0, z0, v0` or `landmark_11_x` after their layout."""
    found = {
        column: (int(match["joint"]), match["part"])
        for column, name in enumerate(sheet.header)
        for form in _NUMBERED
        if (match := form.fullmatch(squash(name)))
    }
    places = {place: column for column, place in found.items()}
    numbers = sorted(n for n, part in places if part == "x" and (n, "y") in places)
    if sheet.cells.empty or not numbers or (len(numbers) < _MIN_NUMBERED and not options.layout):
        return
    points = _sample(sheet, options)[0][:, [[places[n, "x"], places[n, "y"]] for n in numbers]]
    if options.layout and len(layout := get_layout(options.layout)) > max(
        len(numbers), numbers[-1]
    ):
        joints = dict(enumerate(layout))  # a subset, numbered as the whole
    else:
        joints = dict(zip(numbers, find_layout(points, options.layout), strict=True))
    for column, (number, part) in found.items():
        if number in joints:
            sheet.header[column] = f"{joints[number]}_{part}"


def _sample(sheet: Sheet, options: ReadOptions) -> tuple[Floats, np.ndarray]:
    """The first rows as numbers, and which columns are text instead."""
    cells = sheet.cells[:_SAMPLE]
    parsed = parse_numbers(
        {f"{n + 1}": cells[n] for n in range(cells.shape[1])}, options.decimal, sheet.separator
    ).values()
    return np.column_stack([v for v, _ in parsed]), np.array(
        [len(bad) > v.count() for v, bad in parsed]
    )


def _read_kinect(sheet: Sheet, options: ReadOptions) -> Reading:
    joints = LAYOUTS["kinect25"]
    header = ["time", *(f"{joint}_{part}" for joint in joints for part in ("x", "y", "z", "conf"))]
    sheet.header = header + [""] * (sheet.cells.shape[1] - len(header))
    reading = to_reading(sheet, options)
    rows: pd.DataFrame = reading.rows
    rows["time"] = (rows["time"] - rows["time"].min()) / _TICKS
    for joint in joints:
        state = rows[f"{joint}_conf"]
        rows.loc[state == 0, [f"{joint}_{axis}" for axis in "xyz"]] = np.nan
        rows[f"{joint}_conf"] = state.map({0: 0, 1: _INFERRED, 2: 1}).astype(float)
    reading.format, reading.normalised, reading.axes = "Kinect-25", False, "x-yz"
    return reading
