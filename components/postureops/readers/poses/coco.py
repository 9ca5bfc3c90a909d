"""COCO annotations and results, and AlphaPose's results, which are numbered frames."""

from typing import Any

from postureops.readers.numbering import number_frames, to_stem
from postureops.readers.options import ReadOptions
from postureops.readers.reading import Reading, from_bodies, from_flags, to_array
from postureops.skeleton.layouts import find_layout
from postureops.skeleton.names import name_joints

_PARTS = ("x", "y", "conf")


def from_annotations(content: dict[str, Any], options: ReadOptions) -> Reading:
    records = [record for record in content["annotations"] if record.get("keypoints")]
    values = from_flags(to_array([record["keypoints"] for record in records], 3))
    images = {image["id"]: to_stem(image["file_name"]) for image in content.get("images", ())}
    names = next(
        (c["keypoints"] for c in content.get("categories", ()) if c.get("keypoints")), None
    )
    joints = (
        name_joints(names, options.rename)
        if names and not options.layout
        else find_layout(values, options.layout)
    )
    recordings = [images.get(record["image_id"], record["image_id"]) for record in records]
    return from_bodies("COCO annotations", values, joints, _PARTS, recording=recordings)


def from_results(records: list[dict[str, Any]], options: ReadOptions) -> Reading:
    values = from_flags(to_array([record["keypoints"] for record in records], 3))
    is_alphapose = "idx" in records[0] or "." in str(records[0]["image_id"])
    names = [str(record["image_id"]) for record in records]
    recordings, frames = number_frames(names, options.stills or not (is_alphapose or options.fps))
    return from_bodies(
        "AlphaPose" if is_alphapose else "COCO results",
        values,
        find_layout(values, options.layout),
        _PARTS,
        recording=recordings if frames is None or len(set(recordings)) > 1 else None,
        frame=frames,
    )
