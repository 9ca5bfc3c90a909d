"""The 18 joints that the posture model reads, and how they connect."""

from collections.abc import Iterable

JOINTS = (
    "nose", "neck",
    "right_shoulder", "right_elbow", "right_wrist", "left_shoulder", "left_elbow", "left_wrist",
    "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle",
    "right_eye", "left_eye", "right_ear", "left_ear",
)  # fmt: skip
INDEX = {joint: index for index, joint in enumerate(JOINTS)}

_CHAINS = (
    ("neck", "shoulder", "elbow", "wrist"),
    ("neck", "hip", "knee", "ankle"),
    ("nose", "eye", "ear"),
)


def _sided(side: str, part: str) -> str:
    return part if part in INDEX else f"{side}_{part}"


# Each joint's bone starts at its parent. The neck and the nose share theirs.
PARENT = {"nose": "neck", "neck": "nose"} | {
    _sided(side, chain[link + 1]): _sided(side, chain[link])
    for side in ("left", "right")
    for chain in _CHAINS
    for link in range(len(chain) - 1)
}

BONES = [(INDEX[joint], INDEX[parent]) for joint, parent in PARENT.items() if joint != "neck"]

REGIONS = {
    "upper body": JOINTS[1:8],
    "lower body": JOINTS[8:14],
    "face": (JOINTS[0], *JOINTS[14:]),
}


def get_opposite(joint: str) -> str:
    """The same joint on the other side of the body."""
    side, _, part = joint.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, joint)


def find_joints(columns: Iterable[object]) -> list[str]:
    """The joints that a table with these columns has, in its order."""
    names = dict.fromkeys(map(str, columns))
    return [name[:-2] for name in names if name.endswith("_x") and f"{name[:-2]}_y" in names]
