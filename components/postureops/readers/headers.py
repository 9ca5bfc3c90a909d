"""Column names as people write them."""

from collections.abc import Mapping, Sequence

from postureops.errors import InputError
from postureops.skeleton.joints import find_joints
from postureops.skeleton.names import squash, to_joint_column
from postureops.vocabulary import INDICATORS, RESERVED_COLUMNS, Table, to_plain

MILLISECONDS = ("timems", "timestampms")
_PEOPLE = (
    "person",
    "participant",
    "student",
    "pupil",
    "learner",
    "subject",
    "patient",
    "athlete",
    "player",
)
_ALIASES = {
    "person": (*(word + end for end in ("id", "", "name") for word in _PEOPLE), "name", "fullname"),
    "recording": ("recordingid", "clip", "video", "file", "filename"),
    "track": ("trackid",),
    "date": ("assessmentdate", "sessiondate", "datum", "day"),
    "rater": ("raterid", "instructor", "assessor"),
    "score": ("qualityscore", "score0100", "mark", "marks"),
    "frame": ("frameid", "frameindex", "framenumber", "frameno"),
    "time": ("times", "timesec", "seconds"),
}
_TABLE_ALIASES: dict[Table, dict[str, tuple[str, ...]]] = {
    "keypoints": {
        "time": ("timestamp", *MILLISECONDS),
        "label": ("classname", "posture", "pose", "class", "classno", "classid"),
    },
    "quality": {"group": ("class",), "exercise": ("posture", "pose")},
}
_KNOWN = {
    "aliases",
    "consent",
    "surname",
    "lastname",
    *RESERVED_COLUMNS,
    *INDICATORS,
    *(word for words in _ALIASES.values() for word in words),
}
_MIN_JOINTS = 3


def is_known(name: str) -> bool:
    return squash(name) in _KNOWN or to_joint_column(name) is not None


def name_columns(
    header: Sequence[str], rename: Mapping[str, str], table: Table | None = None
) -> tuple[Table, list[str]]:
    """Which table this is, and our name for each column.

    An alias counts only where the proper name is absent.
    """
    header = [_rename(name, rename) for name in header]
    joints = [to_joint_column(name) for name in header]
    table = table or ("keypoints" if len(find_joints(joints)) >= _MIN_JOINTS else "quality")
    names = [
        joint if joint and table == "keypoints" else to_plain(name)
        for joint, name in zip(joints, header, strict=True)
    ]
    for proper, aliases in (_ALIASES | _TABLE_ALIASES[table]).items():
        squashed = [squash(name) for name in names]
        if alias := next((word for word in (proper, *aliases) if word in squashed), None):
            names[squashed.index(alias)] = proper
    names = [name or f"unnamed_{number}" for number, name in enumerate(names, 1)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two columns are both {twice!r}; rename or remove one")
    return table, names


def _rename(name: str, rename: Mapping[str, str]) -> str:
    """The user's mapping names a whole column, or the joint of several."""
    joint, _, part = to_plain(name).rpartition("_")
    for old, new in rename.items():
        if squash(old) == squash(name):
            return new
        if squash(old) == squash(joint) and to_joint_column(f"{new}_{part}"):
            return f"{new}_{part}"
    return name
