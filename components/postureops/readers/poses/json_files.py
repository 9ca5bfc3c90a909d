"""A JSON file goes to the reader that its structure calls for."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from postureops.errors import InputError
from postureops.readers.limits import MAX_JSON_BYTES, MAX_NESTING, check_bytes
from postureops.readers.options import ReadOptions
from postureops.readers.poses import coco, landmarks, mmpose, openpose
from postureops.readers.reading import Reading

_DEPTHS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(set(range(256)) - set(b"[{]}"))


def read_json(path: Path, options: ReadOptions) -> Reading:
    check_bytes(path, MAX_JSON_BYTES)
    raw = path.read_bytes()
    steps = np.frombuffer(raw.translate(_DEPTHS, _OTHER_BYTES), np.int8)
    if steps.cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(f"it is nested over {MAX_NESTING} deep, which is the limit")
    try:
        content = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from None
    try:
        return _dispatch(content, options)
    except InputError:
        raise
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"its structure breaks off from the pose tool's: {error!r}") from None


def _dispatch(content: Any, options: ReadOptions) -> Reading:
    first = content[0] if isinstance(content, list) and content else content
    keys = set(first) if isinstance(first, dict) else set()
    if "people" in keys:
        return openpose.from_json(content, options)
    if "annotations" in keys:
        return coco.from_annotations(content, options)
    if {"image_id", "keypoints"} <= keys:
        return coco.from_results(content, options)
    if keys & {"instance_info", "instances", "keypoint_scores"}:
        return mmpose.from_json(content, options)
    return landmarks.from_json(content, options)
