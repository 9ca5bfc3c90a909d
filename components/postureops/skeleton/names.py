"""Joint names in any usual spelling: `RShoulder`, `RIGHT_SHOULDER`, `ShoulderRight`."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product

_PAIRED = {
    "eye": (), "eye_inner": (), "eye_outer": (), "ear": (), "mouth": (),
    "shoulder": ("sho",), "elbow": ("elb",), "wrist": ("wri",),
    "hand": (), "hand_tip": (), "thumb": (), "index": (), "pinky": (),
    "hip": (), "knee": ("kne",), "ankle": ("ank",),
    "heel": (), "foot": (), "big_toe": ("footindex", "toe"), "small_toe": (),
}  # fmt: skip
_CENTRAL = {
    "nose": (),
    "head": (),
    "head_top": ("tophead",),
    "neck": ("upperneck", "neckbase"),
    "upper_spine": ("thorax", "spineshoulder", "chest"),
    "spine": ("spinemid", "midspine"),
    "pelvis": ("midhip", "hip", "chip", "root", "spinebase", "hipcenter", "hipcentre"),
}
_AXES = {"x": "x", "y": "y", "z": "z"} | dict.fromkeys(
    ("conf", "confidence", "score", "visibility", "vis", "likelihood", "prob", "c", "v"), "conf"
)


@lru_cache(4096)
def squash(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


_SPELLINGS = {
    squash(word): joint for joint, more in _CENTRAL.items() for word in (joint, *more)
} | {
    spelling: f"{side}_{part}"
    for (part, more), side in product(_PAIRED.items(), ("left", "right"))
    for word, mark in product((squash(part), *more), (side, side[0]))
    for spelling in (mark + word, word + mark)
}
_COLUMNS = {
    spelling: f"{joint}_{axis}"
    for (word, joint), (letter, axis) in product(_SPELLINGS.items(), _AXES.items())
    for spelling in (word + letter, letter + word)
    if letter in "xyz" or spelling == word + letter
}


def to_joint(name: str) -> str | None:
    return _SPELLINGS.get(squash(name))


def to_joint_column(name: str) -> str | None:
    """`RIGHT_SHOULDER_visibility` is `right_shoulder_conf`."""
    return _COLUMNS.get(squash(name))


def name_joints(names: Iterable[str], rename: Mapping[str, str]) -> tuple[str, ...]:
    """Our name for each, after the user's mapping. Those that we do not know keep their own."""
    mapping = {squash(old): new for old, new in rename.items()}
    renamed = [mapping.get(squash(name), name) for name in names]
    joints: list[str] = []
    for name in renamed:
        joint = to_joint(name)
        joints.append(joint if joint and joint not in joints else f"marker_{squash(name)}")
    return tuple(joints)
