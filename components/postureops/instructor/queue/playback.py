"""The recordings behind an item: skeletons to draw, and the clips that they lie over."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from postureops.datasets import parquet_store, routing
from postureops.datasets.columns import select_for, with_text_columns
from postureops.datasets.row_ids import name_assessments
from postureops.errors import UnknownError
from postureops.identity.actors import Actor
from postureops.ingestion.video_cache import get_clip
from postureops.ledger.store import LAST_DAY, Entry
from postureops.people.groups import list_reached
from postureops.posture.episodes import ASSUMED_FPS
from postureops.skeleton.joints import BONES, INDEX, JOINTS
from postureops.skeleton.points import to_skeletons
from postureops.workspace.folder import Workspace

# Each with the side that gives it its colour.
SIDED_BONES = [
    *((joint, parent, JOINTS[joint].partition("_")[0]) for joint, parent in BONES),
    (INDEX["left_hip"], INDEX["right_hip"], ""),
]
_MAX_FRAMES, _MAX_TAKES = 3000, 24


def has_takes(space: Workspace, item: Entry) -> bool:
    return bool(_list_files(space, item))


def list_takes(space: Workspace, actor: Actor, item: Entry) -> list[dict[str, Any]]:
    if not (files := _list_files(space, item)):
        return []
    rows = with_text_columns(parquet_store.read_files(space, files))
    if item["model"] == "quality":
        rows = rows[name_assessments(rows, space.settings.data.by_recording) == item.key]
        rows = select_for(rows, "quality", space.settings.build_profiles())
    else:
        rows = rows[rows["id"] == item.key.partition(":")[0]]
        if item["start_step"] is not None:
            rows = rows[rows["step"].between(item["start_step"], item["end_step"])]
    rows = rows.drop_duplicates(["id", "step"], keep="last").sort_values(
        ["exercise", "view", "step"]
    )
    takes = [take for _, take in rows.groupby("id", sort=False)]
    return [_describe_take(space, actor, take) for take in takes[:_MAX_TAKES]]


def find_clip(space: Workspace, actor: Actor, number: int) -> Path:
    """A clip is for those who may see everybody whose rows came from it."""
    source = space.ledger.find("source", str(number))
    if source and (path := get_clip(space, source)):
        files = space.ledger.latest("file", "stored")
        shown = {file.person for file in files if number in file["sources"]}
        if actor.groups is None or (shown and shown <= list_reached(space, actor).keys()):
            return path
    raise UnknownError("there is no such clip")


def _list_files(space: Workspace, item: Entry) -> list[Entry]:
    own = [file for file in space.ledger.latest("file", "stored") if file.person == item.person]
    return [file for file in routing.select(own, "keypoints") if _may_hold(file, item)]


def _may_hold(file: Entry, item: Entry) -> bool:
    if item["model"] == "posture":
        return item.key.partition(":")[0] in file["takes"] or item["source"] in file["sources"]
    if not item.person:
        return bool(file["takes"]) and item["source"] in file["sources"]
    first, last = file["days"] or ("", LAST_DAY)
    return bool(file["takes"]) and (not item.day or first <= item.day <= last)


def _describe_take(space: Workspace, actor: Actor, take: pd.DataFrame) -> dict[str, Any]:
    take = take[:: math.ceil(len(take) / _MAX_FRAMES)]
    first, points = take.iloc[0], to_skeletons(take)
    times = take.reindex(columns=["time"])["time"].fillna(take["step"] / ASSUMED_FPS).fillna(0)
    source = space.ledger.find("source", str(first["source"]))
    assert source
    try:
        clip = find_clip(space, actor, int(first["source"])).suffix[1:]
    except UnknownError:
        clip = None
    # Coordinates become shares of the picture, or without one, of the box around the body.
    seen = points[~np.isnan(points[..., 0])]
    low, high = (seen.min(0), seen.max(0)) if len(seen) else np.array([[0.0, 0], [1, 1]])
    side = 1.2 * (high - low).max() or 1.0
    size = np.array(source["image_size"]) if clip else np.array([4 / 3 * side, side])
    shares = (points - (0 if clip else (low + high - size) / 2)) / size
    return {
        "title": ", ".join(first[["exercise", "view"]].dropna()).replace("_", " "),
        "source": int(first["source"]),
        "clip": clip,
        "mirrored": bool(source["options"].get("mirror")),
        "slowdown": source.payload.get("slowdown", 1),
        "size": size.tolist(),
        "times": times.round(3).tolist(),
        "frames": np.nan_to_num(1000 * shares, nan=-9999)
        .round()
        .astype(int)
        .reshape(len(take), -1)
        .tolist(),
    }
