"""Time and tracks: when each body was seen, and which bodies are one person."""

from typing import Any

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading
from postureops.skeleton.points import to_points
from postureops.skeleton.tracking import ANCHORS, assign_tracks, find_lasting

_CLIP = ["person", "date", "recording", "exercise", "view", "rater"]
_MAX_SECONDS_A_FRAME = 10
_GLIMPSE_SECONDS = 0.5


def set_time(reading: Reading, options: ReadOptions) -> None:
    """A frame's own time comes first. With `fps`, rows that have no numbers are frames in order."""
    rows = reading.rows
    if options.stills:
        if "recording" not in rows and "frame" in rows:
            rows = rows.assign(recording=rows["frame"].map("frame {:g}".format).astype("str"))
        rows = rows.drop(columns=["frame", "time"], errors="ignore")
    elif options.fps and ("time" not in rows or _is_in_milliseconds(rows)):
        frames = (
            rows["frame"]
            if "frame" in rows
            else _group(rows, [*_CLIP, "track"]).cumcount().astype(float)
        )
        rows = pd.concat(
            [
                pd.DataFrame({"frame": frames, "time": frames / options.fps}),
                rows.drop(columns=["frame", "time"], errors="ignore"),
            ],
            axis=1,
        )
    elif "time" in rows and _is_in_milliseconds(rows):
        reading.doubts.append(
            "its times are too far apart to be seconds; give --fps, or --stills if they are"
        )
    reading.rows = rows


def _is_in_milliseconds(rows: pd.DataFrame) -> bool:
    steps = rows["time"].diff()
    return bool(steps[steps > 0].median() > _MAX_SECONDS_A_FRAME)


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
