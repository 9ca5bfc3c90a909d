"""Each pose tool's format, written here from one known body."""

import json

import numpy as np

from helpers import film
from postureops.skeleton.layouts import LAYOUTS
from postureops.skeleton.points import to_points

TAKE = film("3d", noise=0, tilt=5)[150:162].reset_index(drop=True)
CHECKED = ["left_shoulder", "right_wrist", "left_hip", "right_ankle"]
TRUTH = to_points(TAKE, CHECKED)
SIZE = 1600, 900
STAND_INS = {"toe": "ankle", "heel": "ankle", "foot": "ankle", "hand": "wrist", "tip": "wrist"}


def bodies(layout, parts="xyc"):
    """(frames, joints, parts). Joints that the simulator lacks lie at a neighbour."""

    def find(joint):
        side, part = joint.split("_")[0], joint.split("_")[-1]
        choices = (
            joint,
            f"{side}_{STAND_INS.get(part)}",
            "left_hip" if part in ("pelvis", "spine") else "nose",
        )
        return next(name for name in choices if f"{name}_x" in TAKE)

    points = to_points(TAKE, [find(joint) for joint in LAYOUTS[layout]], "xyz")
    return np.dstack([points, np.full(points.shape[:2], 0.9)])[
        ..., ["xyzc".index(part) for part in parts]
    ]


def flat(layout, parts="xyc"):
    return bodies(layout, parts).reshape(len(TAKE), -1)


def as_json(folder, content):
    (folder / "file.json").write_text(json.dumps(content, default=np.ndarray.tolist))
    return folder / "file.json"


def as_lines(folder, rows, separator=",", name="file.csv"):
    (folder / name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return folder / name


def openpose(folder, frames, key="pose_keypoints_2d"):
    for number, people in enumerate(frames):
        content = {"version": 1.3, "people": [{key: list(person)} for person in people]}
        (folder / f"clip_{number}_keypoints.json").write_text(json.dumps(content))
    return folder


def normalised(layout, parts):
    return bodies(layout, parts) / [
        {"x": SIZE[0], "y": SIZE[1], "z": 1e4, "c": 1}[part] for part in parts
    ]


def yolo(folder, extra=()):
    for number, body in enumerate(normalised("coco17", "xyc")):
        as_lines(
            folder, [[0, 0.5, 0.5, 0.2, 0.6, *body.ravel(), *extra]], " ", f"clip_{number}.txt"
        )
    return folder


def mmpose(points):
    return [
        {"frame_id": n, "instances": [{"keypoints": body, "keypoint_scores": [1] * 17}]}
        for n, body in enumerate(points)
    ]


def trc(folder, points):
    names = ["LShoulder", "RWrist", "LHip", "RAnkle"]
    header = [
        ["PathFileType", 4],
        ["DataRate"],
        [30],
        ["Frame#", "Time", *(f"{name}\t\t" for name in names)],
        ["", "", "X1"],
        [],
    ]
    return as_lines(
        folder,
        header + [[n + 1, n / 30, *body.ravel()] for n, body in enumerate(points)],
        "\t",
        "file.trc",
    )


def kinect(folder):
    states = bodies("kinect25", "xyzc") * [1, -1, 1, 0] + [0, 0, 0, 2]
    return as_lines(
        folder, [[89810293609 + 333333 * n, *body.ravel(), ""] for n, body in enumerate(states)]
    )


def npy(folder):
    np.save(folder / "file.npy", bodies("coco18", "xy"))
    return folder / "file.npy"


def objects(layout, keys, parts):
    return [
        [dict(zip(keys, point, strict=True)) for point in body]
        for body in normalised(layout, parts).tolist()
    ]


def padded():
    return (bodies("coco17", "yxc") + np.array([350, 0, 0])) / [1600, 1600, 1]


SIZED = {"image_size": SIZE}
UNPADDED = SIZED | {"padded": "no"}
H36M = {"dataset_name": "h36m", "keypoint_id2name": dict(enumerate("abcdefghijklmnopq"))}
NAMED = {"keypoint_id2name": dict(enumerate(LAYOUTS["coco17"]))}
FORMATS = {
    "openpose coco18": (lambda d: openpose(d, flat("coco18")[:, None], "pose_keypoints"), {}),
    "openpose body25": (lambda d: openpose(d, flat("body25")[:, None]), {}),
    "openpose body25b": (lambda d: openpose(d, flat("body25b")[:, None]), {}),
    "controlnet": (
        lambda d: as_json(
            d,
            [
                {
                    "people": [{"pose_keypoints_2d": b.ravel()}],
                    "canvas_width": SIZE[0],
                    "canvas_height": SIZE[1],
                }
                for b in normalised("coco18", "xyc")
            ],
        ),
        {},
    ),
    "coco annotations": (
        lambda d: as_json(
            d,
            {
                "annotations": [
                    {"image_id": 7 * n, "keypoints": b}
                    for n, b in enumerate(np.where(flat("coco17") == 0.9, 2, flat("coco17")))
                ]
            },
        ),
        {},
    ),
    "coco results": (
        lambda d: as_json(
            d, [{"image_id": n, "keypoints": b} for n, b in enumerate(flat("coco17"))]
        ),
        {},
    ),
    "alphapose": (
        lambda d: as_json(
            d, [{"image_id": f"{n}.jpg", "keypoints": b} for n, b in enumerate(flat("halpe26"))]
        ),
        {},
    ),
    "mmpose": (
        lambda d: as_json(d, {"meta_info": NAMED, "instance_info": mmpose(bodies("coco17", "xy"))}),
        {},
    ),
    "mmpose bare h36m": (lambda d: as_json(d, mmpose(bodies("h36m17", "xy"))), {}),
    "mmpose z up": (
        lambda d: as_json(
            d, {"meta_info": H36M, "instance_info": mmpose(bodies("h36m17", "xzy") * [1, 1, -1])}
        ),
        {},
    ),
    "yolo": (yolo, SIZED),
    "yolo with confidence and track": (lambda d: yolo(d, (0.8, 1)), SIZED),
    "mediapipe arrays": (lambda d: as_json(d, bodies("mediapipe33", "xyz")), {}),
    "mediapipe objects": (
        lambda d: as_json(
            d,
            {
                "frames": [
                    {"poseLandmarks": b}
                    for b in objects("mediapipe33", ["x", "y", "z", "visibility"], "xyzc")
                ]
            },
        ),
        SIZED,
    ),
    "mediapipe headerless": (
        lambda d: as_lines(d, [["a.png", "up", *b] for b in flat("mediapipe33", "xyz")]),
        {},
    ),
    "mediapipe numbered": (
        lambda d: as_lines(
            d,
            [
                [f"{p}{n}" for n in range(1, 34) for p in "xyzv"],
                *normalised("mediapipe33", "xyzc").reshape(12, -1),
            ],
        ),
        SIZED,
    ),
    "a headerless subset": (
        lambda d: as_lines(d, TRUTH.reshape(12, -1), ";"),
        {"layout": "LShoulder,RWrist,LHip,RAnkle"},
    ),
    "movenet tensors": (lambda d: as_json(d, normalised("coco17", "yxc")[:, None, None]), UNPADDED),
    "movenet in a padded square": (lambda d: as_json(d, padded()), SIZED | {"padded": "yes"}),
    "arrays with x first": (lambda d: as_json(d, normalised("coco17", "xyc")), UNPADDED),
    "movenet objects": (
        lambda d: as_json(
            d, [[{"keypoints": b}] for b in objects("coco17", ["x", "y", "score"], "xyc")]
        ),
        UNPADDED,
    ),
    "trc": (lambda d: trc(d, to_points(TAKE, CHECKED, "xyz") * [1, -1, 1]), {}),
    "trc in pixels": (lambda d: trc(d, to_points(TAKE, CHECKED, "xyz") * [1, 1, 0]), {}),
    "kinect": (kinect, {}),
    "npy": (npy, {"layout": "coco18"}),
}
