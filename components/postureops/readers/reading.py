"""What every reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.limits import check_shape
from postureops.tables import Floats
from postureops.vocabulary import Table


@dataclass
class Reading:
    """`rows` are indexed by their row in a sheet, or else their place among the bodies, from 1."""

    format: str
    table: Table
    rows: pd.DataFrame
    faults: dict[int, str] = field(default_factory=dict)  # rows that cannot be trusted
    ignored: list[str] = field(default_factory=list)  # columns
    doubts: list[str] = field(default_factory=list)  # what only the user can settle
    axes: str | None = None  # ours in terms of the file's, where the format says
    normalised: bool | None = None  # likewise
    visibilities: bool = False  # whether its confidences are MediaPipe's
    image_size: tuple[float, ...] | None = None
    recorded: str | None = None  # the moment in a video's or photo's metadata
    captured_fps: float | None = None  # likewise
    slowdown: float = 1.0  # how many times slower than life a video plays


def to_array(values: Any, width: int = 0) -> Floats:
    """(bodies, joints, values) from nested lists, or from flat lists of `width` values a joint."""
    if not len(values):
        raise InputError("it holds no bodies")
    try:
        array = np.asarray(values, float)
        array = array.reshape(len(array), -1, width) if width else array
    except (TypeError, ValueError, OverflowError):
        raise InputError("its bodies are not equally long lists of numbers") from None
    if array.ndim != 3 or not array.shape[1] or not 2 <= array.shape[2] <= 5:
        raise InputError(
            f"its keypoints have the shape {array.shape}, not (bodies, joints, 2 to 4)"
        )
    return array


def from_bodies(
    format: str, values: Floats, joints: Sequence[str], parts: Sequence[str], **facts: Any
) -> Reading:
    """A keypoint table from (bodies, joints, parts), where parts are such as x, y and conf."""
    check_shape(len(values), len(joints) * len(parts))
    if values.shape[1:] != (len(joints), len(parts)) or len(set(joints)) < len(joints):
        raise InputError(f"its {values.shape[1]} joints do not match its {len(set(joints))} names")
    index = pd.RangeIndex(1, len(values) + 1)
    columns = [f"{joint}_{part}" for joint in joints for part in parts]
    points = pd.DataFrame(values.reshape(len(values), -1), index, columns, copy=False)
    known = pd.DataFrame({name: fact for name, fact in facts.items() if fact is not None}, index)
    known = known.astype(
        {name: float if name in ("frame", "time") else "str" for name in known.columns}
    )
    return Reading(format, "keypoints", pd.concat([known, points], axis=1))


def from_flags(values: Floats) -> Floats:
    """Annotations have 0 (absent), 1 (hidden) or 2 (visible) where results have a confidence."""
    flags = values[..., -1]
    if np.isin(flags, (0, 1, 2)).all() and (flags == 2).any():
        values[..., -1] = flags / 2
    return values
