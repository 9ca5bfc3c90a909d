"""From measurements to the seven indicators, and to one sentence for each weak one."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np

from postureops.measures.profiles import Profile
from postureops.tables import Floats
from postureops.vocabulary import BAND_EDGES

NEEDS = {
    "sae": "needs a side or 3D view of the trunk",
    "sgsp": "needs the ears, or both shoulders from the front or back",
    "cme": "needs the trunk in view for a second",
    "ppn": "needs both hips from the front or back",
    "lbjas": "needs a whole leg from the front or back",
    "ffwd": "needs the hips and ankles from the front or back",
}
_BEST_AT_ZERO = {
    "shoulder_asymmetry": (
        "sgsp",
        "The shoulders are {:.0f}° out of level with the head; even them out.",
    ),
    "trunk_sway": ("cme", "The trunk sways by {:.1f}°; hold it steadier."),
    "pelvis_sway": ("cme", "The pelvis sways by {:.2f} torso lengths; hold it steadier."),
    "pelvic_tilt": ("ppn", "The pelvis tilts sideways by {:.1f}°; level the hips."),
    "knee_offset": (
        "lbjas",
        "The knees are {:.2f} torso lengths out of line; keep them over the ankles.",
    ),
    "foot_offset": ("ffwd", "The pelvis is {:.2f} torso lengths off the feet; centre the weight."),
}


@dataclass(frozen=True)
class Fault:
    indicator: str
    sizes: Floats  # in tolerances; NaN where it was not measured
    sentence: Callable[[float], str]
    figures: Floats  # what the sentence quotes


def list_faults(found: Mapping[str, Floats], profile: Profile) -> Iterator[Fault]:
    limits = profile.tolerances
    for name, target, words in (
        ("head_trunk_angle", profile.head_trunk, "The head is {} the line of the trunk"),
        ("trunk_thigh_angle", profile.trunk_thigh, "The trunk is {} the line of the thighs"),
        ("spine_bend", profile.spine_bend, "The upper back is {} the line of the lower"),
    ):
        sizes = np.abs(found[name] - target) / limits.spine
        yield Fault("sae", sizes, partial(_tell_angle, words, target), found[name])
    raised = np.maximum(profile.ear_height - found["ear_height"], 0)
    words = "The shoulders are raised by {:.2f} torso lengths; let them drop."
    yield Fault("sgsp", raised / limits.shoulder_elevation, words.format, raised)
    for name, (indicator, words) in _BEST_AT_ZERO.items():
        yield Fault(indicator, found[name] / getattr(limits, name), words.format, found[name])
    rate, regularity = found["breathing_rate"], found["breathing_regularity"]
    slowest, fastest = min(profile.breaths, default=0), max(profile.breaths, default=60)
    off = np.abs(rate - rate.clip(slowest, fastest)) / limits.breathing_rate
    words = f"Breathing is at {{:.0f}} a minute; aim for {slowest:g} to {fastest:g}."
    yield Fault("brc", off, words.format, rate)
    words = "Breathing is only {:.0%} regular; keep one rhythm."
    yield Fault("brc", 1 - regularity, words.format, regularity)


def grade(found: Mapping[str, Floats], profile: Profile) -> tuple[Floats, list[str]]:
    """(takes, indicators), and for each take a sentence on the worst fault of each weak one."""
    scores, sentences = [], defaultdict(list)
    for _, group in groupby(list_faults(found, profile), attrgetter("indicator")):
        faults = list(group)
        sizes = np.stack([fault.sizes for fault in faults])
        known = np.nan_to_num(sizes)
        score = 100 * np.maximum(1 - np.array(list(map(math.hypot, *known.tolist()))), 0)
        scores.append(np.where(np.isnan(sizes).all(0), np.nan, score))
        weak = np.flatnonzero(score < BAND_EDGES[0])
        for take, worst in zip(weak.tolist(), known[:, weak].argmax(0).tolist(), strict=True):
            sentences[take].append(faults[worst].sentence(faults[worst].figures[take]))
    return np.column_stack(scores), [" ".join(sentences[take]) for take in range(len(scores[0]))]


def _tell_angle(words: str, target: float, angle: float) -> str:
    where = f"{abs(angle):.0f}° {'ahead of' if angle > 0 else 'behind'}"
    aim = f"{abs(target):.0f}° {'ahead' if target > 0 else 'behind'}" if target else "straight"
    return f"{words.format(where)}; aim for {aim}."
