"""OpenPose's JSON, a file for each picture, and ControlNet's, which adds the canvas size."""

import os
import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from postureops.errors import InputError
from postureops.readers.limits import MAX_FRAME_BYTES
from postureops.readers.numbering import number_frames
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading, from_bodies
from postureops.skeleton.layouts import find_layout


class Person(msgspec.Struct, gc=False):
    """Either key is used, whatever the file's `version` says."""

    pose_keypoints_2d: list[float] | None = None
    pose_keypoints: list[float] | None = None


class Picture(msgspec.Struct, gc=False):
    people: list[Person]
    canvas_width: float | None = None
    canvas_height: float | None = None


def read_folder(folder: Path, names: Sequence[str], options: ReadOptions) -> Reading:
    recordings, frames = number_frames(names, options.stills)
    if frames:
        order = np.lexsort((frames, recordings)).tolist()
        names, recordings = [names[i] for i in order], [recordings[i] for i in order]
        frames = [frames[i] for i in order]
    several = frames is None or len(set(recordings)) > 1
    return _gather(_decode(folder, names), options, recordings if several else None, frames)


def from_json(content: Any, options: ReadOptions) -> Reading:
    """One picture, or a list of a clip's frames."""
    try:
        pictures = msgspec.convert(
            content if isinstance(content, list) else [content], list[Picture]
        )
    except msgspec.ValidationError as error:
        raise InputError(f"it is not OpenPose's JSON: {error}") from None
    return _gather(
        iter(pictures), options, None, range(len(pictures)) if len(pictures) > 1 else None
    )


def _decode(folder: Path, names: Sequence[str]) -> Iterator[Picture]:
    """Opening tiny files is most of the work, so this goes to the system's own calls."""
    decode, directory = msgspec.json.Decoder(Picture).decode, os.open(folder, os.O_RDONLY)
    try:
        for name in names:
            file = os.open(name, os.O_RDONLY, dir_fd=directory)
            content = os.read(file, 2**16)
            if len(content) == 2**16:
                content += os.read(file, MAX_FRAME_BYTES)
            os.close(file)
            if len(content) > MAX_FRAME_BYTES:
                raise InputError(
                    f"{name} is over {MAX_FRAME_BYTES // 2**20} MB, the limit for a frame"
                )
            yield decode(content)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"{name} is not OpenPose's JSON: {error}") from None
    finally:
        os.close(directory)


def _gather(
    pictures: Iterator[Picture],
    options: ReadOptions,
    recordings: Sequence[str] | None,
    frames: Sequence[int] | None,
) -> Reading:
    first = next(pictures)
    packed, places, pack = bytearray(), [], None
    for place, picture in enumerate(chain([first], pictures)):
        for person in picture.people:
            if values := person.pose_keypoints_2d or person.pose_keypoints:
                pack = pack or struct.Struct(f"{len(values) // 3 * 3}d").pack
                try:
                    packed += pack(*values)
                except struct.error:
                    raise InputError(f"picture {place + 1} has a body of another length") from None
                places.append(place)
    if not places:
        raise InputError("it holds no bodies")
    points = np.frombuffer(packed).reshape(len(places), -1, 3)
    reading = from_bodies(
        "ControlNet" if first.canvas_width else "OpenPose",
        points,
        find_layout(points, options.layout),
        ("x", "y", "conf"),
        recording=None if recordings is None else np.array(recordings, object)[places],
        frame=None if frames is None else np.array(frames)[places],
    )
    if first.canvas_width and first.canvas_height:
        reading.image_size = first.canvas_width, first.canvas_height
    return reading
