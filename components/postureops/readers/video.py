"""Videos and photos: MediaPipe-33 landmarks, in pixels and in metres, for everybody in view."""

import math
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from postureops import progress
from postureops.errors import InputError
from postureops.readers.geometry import WORLD
from postureops.readers.limits import PHOTOS
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading, from_bodies
from postureops.skeleton.layouts import LAYOUTS
from postureops.vision.blazepose import BlazePose
from postureops.vision.crowd import Crowd
from postureops.vision.pictures import Footage, open_photo, open_video

_MAX_SIDE = 1500  # pixels; the networks see 256
_load_pose = lru_cache(maxsize=1)(BlazePose)


def open_footage(path: Path) -> AbstractContextManager[Footage]:
    return open_photo(path) if path.suffix.lower() in PHOTOS else open_video(path)


def read_pictures(path: Path, options: ReadOptions) -> Reading:
    seen = []
    with open_footage(path) as footage:
        crowd, total = Crowd(_load_pose(options.pose_models)), int(10 * (footage.seconds or 0)) + 1
        for picture in footage.pictures:
            progress.report("Finding bodies", min(int(10 * picture.time), total), total)
            shrink = math.ceil(max(picture.image.size) / _MAX_SIDE)
            seen.append(
                (
                    picture.number,
                    picture.time,
                    crowd.follow(picture.image.reduce(shrink), picture.time),
                )
            )
        progress.report("Finding bodies", total, total)
    found = [
        (n, time, b.image * [shrink, shrink, shrink, 1], b.world)
        for n, time, bodies in seen
        for b in bodies
    ]
    if not found:
        raise InputError("nobody was found in it; the head must be in view")
    frames, times, image, world = map(np.array, zip(*found, strict=True))
    joints, is_video = LAYOUTS["mediapipe33"], footage.seconds is not None
    when = {"frame": frames, "time": times.round(6)} if is_video else {}
    reading = from_bodies(
        "video" if is_video else "photo", image.round(3), joints, ("x", "y", "z", "conf"), **when
    )
    metres = from_bodies("", world.round(4), [joint + WORLD for joint in joints], "xyz")
    reading.rows = pd.concat([reading.rows, metres.rows], axis=1)
    reading.axes, reading.normalised = "xyz", False
    reading.image_size, reading.recorded = picture.image.size, footage.recorded
    reading.captured_fps = footage.captured_fps
    return reading
