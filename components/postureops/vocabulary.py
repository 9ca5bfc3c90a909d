"""The words that tables, models and the workspace share."""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache
from typing import Literal

Kind = Literal["posture", "quality"]
KINDS: tuple[Kind, ...] = ("posture", "quality")
Table = Literal["keypoints", "quality"]
ANSWER: dict[Kind, str] = {"posture": "label", "quality": "score"}

INDICATOR_NAMES = {
    "sae": "Spine", "sgsp": "Shoulders", "cme": "Core", "ppn": "Pelvis",
    "lbjas": "Knees", "ffwd": "Feet", "brc": "Breathing",
}  # fmt: skip
INDICATORS = tuple(INDICATOR_NAMES)
# Raise it with any change that moves the measurements, so that older models do not read them.
MEASUREMENT_VERSION = 2
TEXT_COLUMNS = (
    "person", "recording", "track", "exercise", "view", "group", "rater", "label", "origin",
)  # fmt: skip
MAX_TEXT = 200
RESERVED_COLUMNS = (*TEXT_COLUMNS, "date", "frame", "time", "score", "simulated")

# Rows that were labelled for being hard train a model, but would bias its evaluation.
UNBIASED_ORIGINS = ("given", "cold_start", "spot_check")
BIASED_ORIGINS = ("abstention", "override")

BANDS = ("Needs Improvement", "Satisfactory", "Excellent")
BAND_EDGES = (60, 80)


def fold_name(name: str) -> str:
    """The form in which two spellings of a name compare equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(4096)
def fold_term(term: str) -> str:
    """Like `fold_name`, for classes and exercises: `Head down` is `HeadDown`."""
    return re.sub(r"[ _]|\.$|(?<=[^\W\d])-(?=[^\W\d])", "", fold_name(term))


def to_plain(name: str) -> str:
    """`Sleep Quality` is `sleep_quality`."""
    return re.sub(r"[\W_]+", "_", fold_name(name)).strip("_")


def to_band(score: float) -> str:
    """The band of a score as it is published, to one decimal."""
    return BANDS[bisect_right(BAND_EDGES, round(score, 1))]
