"""YOLO-pose: a text file for each picture, and a line of class, box and joints for each body."""

from collections.abc import Sequence
from pathlib import Path

from postureops.errors import InputError
from postureops.readers.limits import MAX_FRAME_BYTES, check_bytes
from postureops.readers.numbering import number_frames
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading, from_bodies, from_flags, to_array
from postureops.readers.sheets import read_text
from postureops.skeleton.layouts import get_layout

_BOX = 5
_TRAILING = 2  # an optional confidence and track id


def read_yolo(paths: Sequence[Path], options: ReadOptions) -> Reading:
    joints = get_layout(options.layout or "coco17")
    recordings, frames = number_frames([path.name for path in paths], options.stills)
    lines = [(place, line) for place, path in enumerate(paths) for line in _read_lines(path)]
    lines.sort(key=lambda found: (recordings[found[0]], frames[found[0]] if frames else 0))
    width = 3 if not lines or len(lines[0][1]) >= _BOX + 3 * len(joints) else 2
    end = _BOX + width * len(joints)
    for place, fields in lines:
        if not end <= len(fields) <= end + _TRAILING:
            raise InputError(
                f"a line of {paths[place].name} has {len(fields)} fields, not {end}; see --layout"
            )
    values = to_array([fields[_BOX:end] for _, fields in lines], width)
    reading = from_bodies(
        "YOLO-pose",
        from_flags(values) if width == 3 else values,
        joints,
        ("x", "y", "conf")[:width],
        recording=[recordings[place] for place, _ in lines] if len(set(recordings)) > 1 else None,
        frame=frames and [frames[place] for place, _ in lines],
    )
    reading.normalised = True
    return reading


def _read_lines(path: Path) -> list[list[str]]:
    if not path.stat().st_size:  # nobody was in the picture
        return []
    check_bytes(path, MAX_FRAME_BYTES)
    return [fields for line in read_text(path).splitlines() if (fields := line.split())]
