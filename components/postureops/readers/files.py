"""Read any supported file. Its structure says what it is, not its name."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from postureops.errors import InputError, naming
from postureops.readers import geometry, takes, who
from postureops.readers.folders import is_yolo, list_frames, read_head
from postureops.readers.limits import PHOTOS, VIDEOS, check_bytes, get_byte_limit
from postureops.readers.options import ReadOptions
from postureops.readers.poses import headerless, openpose
from postureops.readers.poses.json_files import read_json
from postureops.readers.poses.landmarks import read_npy
from postureops.readers.poses.trc import read_trc
from postureops.readers.poses.yolo import read_yolo
from postureops.readers.reading import Reading
from postureops.readers.seats import name_tracks
from postureops.readers.spreadsheet import read_sheet
from postureops.readers.table import to_reading
from postureops.settings_parser import override
from postureops.tables import unify_terms
from postureops.vocabulary import fold_name, to_plain

Reader = Callable[[Path, ReadOptions], Reading]


def examine(path: Path, options: ReadOptions, read_footage: Reader | None = None) -> Reading:
    """Read as well as possible, and list in `doubts` what the user must settle."""
    with naming(path):
        description = who.describe(path, options)
        if description.unknown and path.suffix.lower() in VIDEOS:  # before the long work
            raise InputError(description.unknown)
        reading = (
            _read_folder(path, options)
            if path.is_dir()
            else _read_format(path, options, read_footage)
        )
        if reading.table == "keypoints":
            geometry.straighten(reading, options)
            takes.set_time(reading, options)
            takes.set_tracks(reading)
            takes.drop_glimpses(reading)
            whose = [
                options.person,
                *(facts.get("person") for facts in (description.matched, *description.listed)),
            ]
            chosen = (
                name_tracks(reading, options.seats)
                if options.seats
                else description.choose_tracks(options)
            )
            takes.choose_tracks(reading, chosen, any(whose))
        who.fill_in(reading, description, options)
        return reading


def read_file(path: Path, options: ReadOptions, read_footage: Reader | None = None) -> Reading:
    reading = examine(path, options, read_footage)
    if reading.doubts:
        raise InputError(f"{path}: {'; also, '.join(reading.doubts)}")
    return reading


def read_table(path: Path, options: ReadOptions) -> pd.DataFrame:
    """With no quarantine at hand, a row that cannot be read is an error."""
    reading = read_file(path, options)
    if reading.faults:
        row, others = min(reading.faults), len(reading.faults) - 1
        more = f" (and {others} more bad rows)" * bool(others)
        raise InputError(f"{path}: row {row}: {reading.faults[row]}{more}")
    rows = reading.rows.reset_index(drop=True)
    return rows.assign(person=unify_terms(rows["person"], fold_name)) if "person" in rows else rows


def read(
    path: str | Path,
    fps: float | None = None,
    image_size: tuple[float, float] | None = None,
    layout: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A file, or a folder of frames, as a keypoint or quality table. See `ReadOptions`."""
    given = {
        name: str(value) if isinstance(value, Path) else value for name, value in options.items()
    }
    given |= {"fps": fps, "image_size": image_size, "layout": layout}
    return read_table(Path(path), override(ReadOptions(), given))


def _read_folder(folder: Path, options: ReadOptions) -> Reading:
    names = list_frames(folder)
    if not names:
        raise InputError("it is a folder, but not of OpenPose or YOLO frames")
    if names[0].endswith(".json"):
        return openpose.read_folder(folder, names, options)
    return read_yolo([folder / name for name in names], options)


def _read_format(path: Path, options: ReadOptions, read_footage: Reader | None) -> Reading:
    check_bytes(path, get_byte_limit(path))
    head = read_head(path)
    if path.suffix.lower() in VIDEOS + PHOTOS or head[4:8] == b"ftyp":
        from postureops.readers.video import read_pictures

        return (read_footage or read_pictures)(path, options)
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if head.startswith(b"\x93NUMPY"):
        return read_npy(path, options)
    if path.suffix.lower() == ".json" or re.match(rb'[{[]\s*[{["]', start):
        return read_json(path, options)
    if start.startswith(b"PathFileType"):
        return read_trc(path, options)
    if is_yolo(start):
        return read_yolo([path], options)
    sheet = read_sheet(path, options.sheet)
    if not sheet.header and not sheet.cells.empty:
        return headerless.read_headerless(sheet, options)
    headerless.name_numbered(sheet, options)
    takes.name_tracker_column(sheet)
    reading = to_reading(sheet, options)
    reading.visibilities = any(
        to_plain(name).endswith(("_visibility", "_v")) for name in sheet.header
    )
    return reading
