"""MMPose: `{meta_info, instance_info}`, a bare list of frames, or one picture's instances."""

from typing import Any

import numpy as np

from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading, from_bodies, to_array
from postureops.skeleton.layouts import find_layout
from postureops.skeleton.names import name_joints


def from_json(content: Any, options: ReadOptions) -> Reading:
    meta = content.get("meta_info", {}) if isinstance(content, dict) else {}
    frames = content["instance_info"] if isinstance(content, dict) else content
    is_clip = bool(frames) and "instances" in frames[0]
    frames = frames if is_clip else [{"instances": frames}]
    found = [
        (frame.get("frame_id", n), body)
        for n, frame in enumerate(frames)
        for body in frame["instances"]
    ]
    points = to_array([body["keypoints"] for _, body in found])[..., :3]
    scores = [body.get("keypoint_scores", [1] * points.shape[1]) for _, body in found]
    names = [
        name
        for _, name in sorted(
            meta.get("keypoint_id2name", {}).items(), key=lambda pair: int(pair[0])
        )
    ]
    if names and not options.layout and meta.get("dataset_name") != "h36m":
        joints = name_joints(names, options.rename)
    else:  # Human3.6M calls its ankles feet, and its nose the base of the neck
        joints = find_layout(points, options.layout or ("h36m17" if names else None))
    values = np.dstack([points, np.asarray(scores, float)])
    parts = (*"xyz"[: points.shape[2]], "conf")
    return from_bodies(
        "MMPose", values, joints, parts, frame=[n for n, _ in found] if is_clip else None
    )
