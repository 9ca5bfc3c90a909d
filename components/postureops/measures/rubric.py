"""From measurements to the seven indicators, and to one sentence for each weak one."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from postureops.measures.profiles import Profile
from postureops.vocabulary import BAND_EDGES

NEEDS = {
    "sae": "needs a side or 3D view of the trunk",
    "sgsp": "needs the ears, or both shoulders from the front or back",
    "cme": "needs the trunk in view for a second",
    "ppn": "needs both hips from the front or back",
    "lbjas": "needs a whole leg from the front or back",
    "ffwd": "needs the hips and ankles from the front or back",
}


@dataclass(frozen=True)
class Fault:
    indicator: str
    size: float  # in tolerances; NaN where it was not measured
    sentence: str


def list_faults(found: Mapping[str, float], profile: Profile) -> Iterator[Fault]:
    limits = profile.tolerances
    for name, target, words in (
        ("head_trunk_angle", profile.head_trunk, "The head is {} the line of the trunk"),
        ("trunk_thigh_angle", profile.trunk_thigh, "The trunk is {} the line of the thighs"),
        ("spine_bend", profile.spine_bend, "The upper back is {} the line of the lower"),
    ):
        where = f"{abs(found[name]):.0f}° {'ahead of' if found[name] > 0 else 'behind'}"
        aim = f"{abs(target):.0f}° {'ahead' if target > 0 else 'behind'}" if target else "straight"
        yield Fault(
            "sae",
            abs(found[name] - target) / limits.spine,
            f"{words.format(where)}; aim for {aim}.",
        )
    raised = float(np.maximum(profile.ear_height - found["ear_height"], 0))
    yield Fault(
        "sgsp",
        raised / limits.shoulder_elevation,
        f"The shoulders are raised by {raised:.2f} torso lengths; let them drop.",
    )
    for indicator, name, sentence in (
        (
            "sgsp",
            "shoulder_asymmetry",
            "The shoulders are {:.0f}° out of level with the head; even them out.",
        ),
        ("cme", "trunk_sway", "The trunk sways by {:.1f}°; hold it steadier."),
        ("cme", "pelvis_sway", "The pelvis sways by {:.2f} torso lengths; hold it steadier."),
        ("ppn", "pelvic_tilt", "The pelvis tilts sideways by {:.1f}°; level the hips."),
        (
            "lbjas",
            "knee_offset",
            "The knees are {:.2f} torso lengths out of line; keep them over the ankles.",
        ),
        (
            "ffwd",
            "foot_offset",
            "The pelvis is {:.2f} torso lengths off the feet; centre the weight.",
        ),
    ):
        yield Fault(indicator, found[name] / getattr(limits, name), sentence.format(found[name]))
    rate, regularity = found["breathing_rate"], found["breathing_regularity"]
    slowest, fastest = min(profile.breaths, default=0), max(profile.breaths, default=60)
    off = abs(rate - float(np.clip(rate, slowest, fastest))) / limits.breathing_rate
    yield Fault(
        "brc", off, f"Breathing is at {rate:.0f} a minute; aim for {slowest:g} to {fastest:g}."
    )
    yield Fault(
        "brc", 1 - regularity, f"Breathing is only {regularity:.0%} regular; keep one rhythm."
    )


def grade(found: Mapping[str, float], profile: Profile) -> tuple[dict[str, float], dict[str, str]]:
    """The measured indicators, and a sentence on the worst fault of each that needs improvement."""
    faults: dict[str, list[Fault]] = {}
    for fault in list_faults(found, profile):
        if not np.isnan(fault.size):
            faults.setdefault(fault.indicator, []).append(fault)
    scores = {
        name: 100 * max(1 - math.hypot(*(f.size for f in own)), 0.0) for name, own in faults.items()
    }
    weak = [name for name, score in scores.items() if score < BAND_EDGES[0]]
    return scores, {name: max(faults[name], key=lambda fault: fault.size).sentence for name in weak}
