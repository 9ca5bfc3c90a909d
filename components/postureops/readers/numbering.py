"""Frame numbers in file names. `10_keypoints.json` comes after `2_keypoints.json`."""

import re
from collections.abc import Sequence

import numpy as np

_NUMBERED = re.compile(r"(.*\D|)(\d{1,15})(?:_keypoints)?(?:\.[a-zA-Z]\w*)?")
_MIN_FRAMES = 3


def to_stem(name: str) -> str:
    return re.sub(r"(_keypoints)?\.\w+$", "", name)


def number_frames(names: Sequence[str], stills: bool) -> tuple[list[str], list[int] | None]:
    """Each name's recording and frame number, or no numbers where they are separate pictures.

    They are frames if every name ends in a number and most of those are evenly spaced.
    """
    matches = [match for match in map(_NUMBERED.fullmatch, names) if match]
    numbers = [int(match[2]) for match in matches]
    steps = np.diff(np.unique(numbers))
    even = len(steps) + 1 >= _MIN_FRAMES and 2 * (steps == steps.min()).sum() >= len(steps)
    if stills or len(matches) < len(names) or not even:
        return [to_stem(name) for name in names], None
    return [match[1].rstrip("-_. ") for match in matches], numbers
