"""TRC: tabs, five header lines, named markers, y up."""

from pathlib import Path

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading
from postureops.readers.sheets import read_text, split_records, to_sheet
from postureops.readers.table import to_reading
from postureops.skeleton.names import name_joints
from postureops.skeleton.points import to_points
from postureops.tables import compute_mean

_PIXELS = 50  # no body spans as many metres


def read_trc(path: Path, options: ReadOptions) -> Reading:
    records = split_records(read_text(path), "\t")
    top = [record for _, record in zip(range(5), records, strict=False)]
    if len(top) < 5 or len(top[3]) < 3:
        raise InputError("a TRC file has five header lines, with the markers' names on the fourth")
    joints = name_joints([name for name in top[3][2:] if name.strip()], options.rename)
    header = ["frame", "time", *(f"{joint}_{axis}" for joint in joints for axis in "xyz")]
    reading = to_reading(to_sheet(records, header, first_row=6), options)
    if reading.table != "keypoints":
        raise InputError(
            "its markers are no joints that postureops knows; map them with --rename MARKER=JOINT"
        )
    rows = reading.rows
    reading.format, reading.normalised, reading.axes = "TRC", False, "x-yz"
    if not options.axes and _stands_along_z(rows):
        reading.doubts.append(
            "its bodies stand along z, though TRC has y up; "
            "give --axes x-zy if z is up, or --axes x-yz if they lie down"
        )
    if not np.nan_to_num(rows.filter(regex="_z$")).any():
        # Sports2D writes flat files, and those in pixels also say `m`, but have y down.
        reading.rows = rows.drop(columns=rows.filter(regex="_z$").columns)
        reading.axes = "xy" if (rows.filter(regex="_y$") > _PIXELS).any(axis=None) else "x-y"
    return reading


def _stands_along_z(rows: pd.DataFrame) -> bool:
    shoulders, hips = (
        compute_mean(to_points(rows, [f"left_{part}", f"right_{part}"], "xyz"), 1)
        for part in ("shoulder", "hip")
    )
    _, y, z = compute_mean(shoulders - hips, 0)
    return bool(z > 2 * abs(y))
