"""Time and tracks: when each body was seen, and which bodies are one person."""

from typing import Any

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.headers import name_columns
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading
from postureops.readers.sheets import Sheet
from postureops.skeleton.points import to_points
from postureops.skeleton.tracking import ANCHORS, assign_tracks, find_lasting
from postureops.vocabulary import to_plain

_CLIP = ["person", "date", "recording", "exercise", "view", "rater"]
_MAX_SECONDS_A_FRAME = 3
_GLIMPSE_SECONDS = 0.5
_LEAST_SLOWDOWN = 1.5
_SLOW_MOTION_FPS = 100  # a phone that notes a lower rate may only have dropped frames in dim light


def set_time(reading: Reading, options: ReadOptions) -> None:
    """A frame's own time comes first. With `fps`, rows that have no numbers are frames in order."""
    rows = reading.rows
    if options.stills:
        if "recording" not in rows and "frame" in rows:
            rows = rows.assign(recording=rows["frame"].map("frame {:g}".format).astype("str"))
        rows = rows.drop(columns=["frame", "time"], errors="ignore")
    elif reading.format == "video":
        reading.slowdown = _find_slowdown(reading, options.fps)
        rows = rows.assign(time=rows["time"] / reading.slowdown)
    elif "time" in rows:
        step = rows["time"].diff().where(lambda steps: steps > 0).median()
        fits_rate = options.fps and 500 < step * options.fps < 2000
        if options.time_unit == "ms" or (fits_rate and not options.time_unit):
            rows = rows.assign(time=rows["time"] / 1000)
        elif step > _MAX_SECONDS_A_FRAME and not options.time_unit:
            reading.doubts.append(
                f"its times are {step:g} apart; give --time-unit ms or --time-unit s"
            )
    elif options.fps:
        frames = (
            rows["frame"]
            if "frame" in rows
            else _group(rows, [*_CLIP, "track"]).cumcount().astype(float)
        )
        clock = pd.DataFrame({"frame": frames, "time": frames / options.fps})
        rows = pd.concat([clock, rows.drop(columns="frame", errors="ignore")], axis=1)
    reading.rows = rows


def _find_slowdown(reading: Reading, fps: float | None) -> float:
    """A video that was captured at a much higher rate than it plays at is in slow motion."""
    frames, seconds = np.ptp(reading.rows[["frame", "time"]].to_numpy(), axis=0)
    noted = reading.captured_fps or 0
    captured = fps or (noted if noted >= _SLOW_MOTION_FPS else 0)
    slowdown = captured * seconds / max(frames, 1)
    return float(slowdown) if slowdown > _LEAST_SLOWDOWN else 1.0


def name_tracker_column(sheet: Sheet) -> None:
    """Among frames, a `person_id` that counts from 0 is a tracker's number, and names nobody."""
    names = [to_plain(name) for name in sheet.header]
    if "person_id" in names and "track" not in names and len(sheet.cells):
        column = names.index("person_id")
        numbers = pd.to_numeric(sheet.cells[column], errors="coerce")
        if (
            numbers.notna().all()
            and numbers.min() <= 0
            and {"frame", "time"} & set(name_columns(sheet.header, {})[1])
        ):
            sheet.header[column] = "track"


def _group(rows: pd.DataFrame, keys: list[str]) -> "pd.api.typing.DataFrameGroupBy[Any, Any]":
    present = [rows[key] for key in keys if key in rows]
    return rows.groupby(present or np.zeros(len(rows)), dropna=False, sort=False)


def set_tracks(reading: Reading) -> None:
    """Give a `track` to bodies that share a frame or a picture, unless the file has one."""
    rows = reading.rows
    step = rows.get("frame", rows.get("time"))
    is_sheet = reading.format == "table"
    if "track" in rows or (is_sheet and (step is None or "person" in rows)):
        return
    if step is not None and step.is_unique:
        return
    steps = np.zeros(len(rows)) if step is None else step.to_numpy()
    points, tracks = to_points(rows, ANCHORS, floor=0), np.ones(len(rows), int)
    for places in _group(rows, _CLIP).indices.values():
        if not (is_sheet and (np.diff(steps[places]) < 0).any()):  # else they are clips in a row
            tracks[places] = assign_tracks(points[places], steps[places])
    if tracks.max() > 1:
        reading.rows = pd.concat(
            [pd.Series(tracks, rows.index, name="track").astype("str"), rows], axis=1
        )


def drop_glimpses(reading: Reading) -> None:
    """In a video, a body that shows for a moment beside a lasting one is a false detection."""
    rows = reading.rows
    if reading.format == "video" and "track" in rows:
        times = rows.groupby("track")["time"]
        seconds = times.transform("max") - times.transform("min")
        rows = rows[(seconds >= _GLIMPSE_SECONDS) | (seconds.max() < 4 * _GLIMPSE_SECONDS)]
        reading.rows = rows if rows["track"].nunique() > 1 else rows.drop(columns="track")


def choose_tracks(reading: Reading, chosen: dict[str, str], for_one_person: bool) -> None:
    """Keep and name the tracks that the user chose. One person's file must show one person."""
    rows = reading.rows
    tracks = rows["track"] if "track" in rows else pd.Series("1", rows.index)
    if chosen:
        if absent := set(chosen) - set(tracks):
            known = ", ".join(sorted(tracks.dropna().unique())[:20])
            raise InputError(f"it has no track {min(absent)}; its tracks are {known}")
        rows = rows[tracks.isin(chosen)]
        if any(chosen.values()):
            rows = rows.assign(
                person=tracks[rows.index].map(chosen).replace("", None).astype("str")
            )
    if for_one_person and "track" in rows and "person" not in rows:
        lengths = rows["track"].value_counts().sort_index()
        lasting = lengths.index[find_lasting(np.asarray(lengths, np.intp))]
        if len(lasting) > 1:
            reading.doubts.append(
                f"it shows {len(lasting)} people, in tracks {', '.join(lasting)}; "
                "see them with `postureops inspect`, "
                "then pick one with --track 1 or name each with --track 1=NAME"
            )
        rows = rows[rows["track"].isin(lasting)]
    reading.rows = rows
