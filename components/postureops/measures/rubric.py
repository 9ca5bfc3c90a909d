"""From measurements to the seven indicators, with advice where one is clearly at fault."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from postureops.measures.profiles import STANDING, Profile, Profiles
from postureops.tables import Flags, Floats
from postureops.vocabulary import BAND_EDGES, INDICATORS

_CLEARLY = 2.0  # expected errors; nearly nine in ten real errors are smaller
_ANGLES = {
    "head_trunk_angle": ("head_trunk", "The head is {} the line of the trunk"),
    "trunk_thigh_angle": ("trunk_thigh", "The trunk is {} the line of the thighs"),
    "spine_bend": ("spine_bend", "The upper back is {} the line of the lower"),
}
_BEST_AT_ZERO = {
    "shoulder_asymmetry": ("sgsp", "The shoulders are {:.0f}° out of level; even them out."),
    "trunk_sway": ("cme", "The trunk sways by {:.1f}°; hold it steadier."),
    "pelvis_sway": ("cme", "The pelvis sways; hold it steadier."),
    "pelvic_tilt": ("ppn", "The pelvis tilts sideways by {:.0f}°; level the hips."),
    "knee_offset": ("lbjas", "The knees are out of line; keep them over the ankles."),
    "foot_offset": ("ffwd", "The pelvis is off to one side of the feet; centre the weight."),
}
ON_THE_FEET = ("knee_offset", "foot_offset")


@dataclass(frozen=True)
class Fault:
    """One way to be wrong, with a figure for each of several takes."""

    indicator: str
    sizes: Floats  # in tolerances; NaN where it was not measured, or has no target
    errors: Floats | float  # in tolerances
    sentence: Callable[[float], str]
    figures: Floats  # what the sentence quotes


@dataclass(frozen=True)
class Grades:
    scores: Floats  # (takes, indicators)
    feedback: list[str]


def grade(found: Mapping[str, Floats], exercise: str, profiles: Profiles) -> Grades:
    """Grade takes of one exercise. Only those that its profile fits get targets and advice."""
    fits = find_fitting(found, exercise, profiles)
    faults = list(_list_faults(found, profiles.get(exercise), fits))
    scores, sentences = [], [list[str]() for _ in fits]
    for indicator in INDICATORS:
        own = [fault for fault in faults if fault.indicator == indicator]
        sizes = np.stack([fault.sizes for fault in own])
        score = 100 * np.maximum(1 - np.sqrt(np.nansum(sizes**2, 0)), 0)
        scores.append(np.where(np.isnan(sizes).all(0), np.nan, score))
        beyond = np.nan_to_num([fault.sizes - _CLEARLY * fault.errors for fault in own])
        for take in np.flatnonzero(fits & (score < BAND_EDGES[0]) & (beyond > 0).any(0)):
            worst = own[beyond[:, take].argmax()]
            sentences[take].append(worst.sentence(worst.figures[take]))
    return Grades(np.column_stack(scores), [" ".join(own) for own in sentences])


def find_fitting(found: Mapping[str, Floats], exercise: str, profiles: Profiles) -> Flags:
    """Which takes their exercise's profile fits. With no name, only plain standing has one."""
    if profiles.is_neutral(exercise):
        return found["stands_still" if exercise else "stands_at_ease"] > 0.5
    is_moving = found["repetitions"] > 0
    as_expected = {"auto": is_moving | True, "hold": ~is_moving, "repetitions": is_moving}
    return as_expected[profiles.get(exercise).motion] & profiles.knows(exercise)


def _list_faults(found: Mapping[str, Floats], profile: Profile, fits: Flags) -> Iterator[Fault]:
    limits = profile.tolerances

    def find_target(name: str) -> Floats:
        own = getattr(profile, name)
        if own is None:
            return np.where(fits & (found["stands_still"] > 0.5), STANDING[name], np.nan)
        return np.where(fits, own, np.nan)

    for name, (target, words) in _ANGLES.items():
        sizes = np.abs(found[name] - find_target(target)) / limits.spine
        sentence = partial(_tell_angle, words, getattr(profile, target) or 0)
        yield Fault("sae", sizes, found[f"{name}_error"] / limits.spine, sentence, found[name])
    raised = np.maximum(find_target("ear_height") - found["ear_height"], 0)
    sizes, errors = np.stack([raised, found["ear_height_error"]]) / limits.shoulder_elevation
    yield Fault("sgsp", sizes, errors, "The shoulders are raised; let them drop.".format, raised)
    for name, (indicator, words) in _BEST_AT_ZERO.items():
        limit = getattr(limits, name)
        applies = found["on_feet"] > 0.5 if name in ON_THE_FEET else True
        sizes = np.where(applies, found[name] / limit, np.nan)
        yield Fault(
            indicator, sizes, found.get(f"{name}_error", 0) / limit, words.format, found[name]
        )
    rate, regularity = found["breathing_rate"], found["breathing_regularity"]
    slowest, fastest = min(profile.breaths, default=0), max(profile.breaths, default=60)
    off = np.abs(rate - rate.clip(slowest, fastest)) / limits.breathing_rate
    words = f"Breathing is at {{:.0f}} a minute; aim for {slowest:g} to {fastest:g}."
    yield Fault("brc", off, 0, words.format, rate)
    words = "Breathing is only {:.0%} regular; keep one rhythm."
    yield Fault("brc", 1 - regularity, 0, words.format, regularity)


def _tell_angle(words: str, target: float, angle: float) -> str:
    where = f"{abs(angle):.0f}° {'ahead of' if angle > 0 else 'behind'}"
    aim = f"{abs(target):.0f}° {'ahead' if target > 0 else 'behind'}" if target else "straight"
    return f"{words.format(where)}; aim for {aim}."
