"""What a file was read as, for the user to check before ingesting it."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from postureops.errors import InputError
from postureops.files import write_atomically
from postureops.readers.options import FACTS
from postureops.readers.reading import Reading
from postureops.reports.skeletons import draw_body, draw_text, fit_into
from postureops.skeleton.joints import INDEX, JOINTS, find_joints
from postureops.skeleton.points import to_points, to_skeletons
from postureops.tables import Floats, find_indicators

_LISTED = 12
_CANVAS = 800, 600


def describe(reading: Reading) -> dict[str, Any]:
    rows = reading.rows
    found: dict[str, Any] = {"format": reading.format, "table": reading.table, "rows": len(rows)}
    if reading.table == "keypoints":
        steps: Any = np.diff(np.unique(rows["time"].dropna())) if "time" in rows else []
        tracks = rows.get("track", pd.Series(dtype="str")).value_counts()
        found |= {
            "joints": [
                joint for joint in find_joints(rows.columns) if not joint.endswith("_world")
            ],
            "frames": rows.get("frame", rows.get("time", pd.Series())).nunique(),
            "fps": round(1 / float(np.median(steps)), 2) if len(steps) else None,
            "image_size": reading.image_size and list(reading.image_size),
            "tracks": tracks.sort_index(key=lambda names: names.str.zfill(9)).to_dict(),
        }
    else:
        found |= {
            "indicators": find_indicators(rows),
            "scores": int(rows.get("score", pd.Series()).count()),
        }
    for name in (*FACTS, "recording", "rater"):
        if name in rows:
            values = sorted(rows[name].dropna().unique())
            found[name] = (
                values
                if len(values) <= _LISTED
                else [values[0], f"... ({len(values):,} in all)", values[-1]]
            )
    faults = [f"row {row}: {cause}" for row, cause in sorted(reading.faults.items())]
    return found | {"ignored": reading.ignored, "bad_rows": faults, "doubts": reading.doubts}


def pick_moment(rows: pd.DataFrame) -> pd.DataFrame:
    """The bodies of one picture: the one that shows the most joints."""
    keys = [key for key in ("recording", "date", "view", "frame", "time") if key in rows]
    pictures = pd.Series(0 if "track" in rows else rows.index, rows.index)
    if keys and "track" in rows:
        pictures = rows.groupby(keys, dropna=False, sort=False).ngroup()
    seen = pd.Series(np.isfinite(to_points(rows, JOINTS)[..., 0]).sum(1), rows.index)
    return rows[pictures == seen.groupby(pictures).sum().idxmax()]


def sketch(moment: pd.DataFrame) -> str:
    return draw_text(_to_bodies(moment), _caption(moment))


def write_picture(out: Path, moment: pd.DataFrame, background: Image.Image | None) -> None:
    if out.suffix.lower() != ".png":
        raise InputError(f"{out}: the picture is a .png file")
    bodies = _to_bodies(moment) if background else fit_into(_to_bodies(moment), *_CANVAS)
    image = background or Image.new("RGB", _CANVAS, "#20242b")
    for body, caption in zip(bodies, _caption(moment), strict=True):
        draw_body(image, body, caption)
    image.save(content := io.BytesIO(), "png")
    write_atomically(out, content.getvalue())


def _caption(moment: pd.DataFrame) -> list[str]:
    return list(moment["track"].fillna("")) if "track" in moment else [""] * len(moment)


def _to_bodies(moment: pd.DataFrame) -> Floats:
    """A head stands in for a missing nose."""
    bodies = to_skeletons(moment)
    nose = bodies[:, INDEX["nose"]]
    np.copyto(nose, to_points(moment, ["head"])[:, 0], where=np.isnan(nose))
    return bodies


def find_background(
    path: Path, reading: Reading, moment: pd.DataFrame, mirrored: bool
) -> Image.Image | None:
    """The picture that `moment` was seen in, if the file is a video or a photo."""
    if reading.format not in ("video", "photo"):
        return None
    from postureops.readers.video import open_footage

    number = moment["frame"].iloc[0] if "frame" in moment else 0
    with open_footage(path) as footage:
        image = next(picture.image for picture in footage.pictures if picture.number == number)
    return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else image
