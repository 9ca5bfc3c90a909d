"""Why a figure is missing, in words that say how to film it next time."""

from collections.abc import Mapping
from math import isnan

from postureops.measures.curves import CURVES
from postureops.measures.kinematics import SIDED_ANGLES
from postureops.measures.measurements import SOURCES
from postureops.measures.profiles import Profiles
from postureops.measures.rubric import ON_THE_FEET
from postureops.vocabulary import INDICATORS

_NO_EXERCISE = (
    "needs a hold or a repetition, done in one place and in view, at 2 frames a second or more"
)
_CAMERA = {
    "front": "needs the whole body filmed from straight in front, at about hip height",
    "side": "needs the whole body filmed from the side, at about hip height",
    "side or moving": "needs the whole body filmed from the side, at about hip height",
    "square": "needs the camera square on to that movement",
}
_NOT_ON_FEET = "applies only with the weight on the feet"

# Each indicator's main measurement, and the joints that it needs.
_RESTS_ON = {
    "sae": ("trunk_thigh_angle", "the shoulders, hips and knees"),
    "sgsp": ("shoulder_asymmetry", "both shoulders"),
    "ppn": ("pelvic_tilt", "both hips and the legs"),
    "lbjas": ("knee_offset", "a whole leg"),
    "ffwd": ("foot_offset", "the hips and both ankles"),
}


def explain_missing(
    profiles: Profiles, found: Mapping[str, float], exercise: str, no_breathing: str
) -> str:
    """List one take's empty indicators and ranges of motion, each with its cause."""
    if not (found["repetitions"] or found["hold_seconds"]):
        return "; ".join(f"{name} {_NO_EXERCISE}" for name in INDICATORS)
    causes = {"cme": "needs the shoulders and hips in view for a second", "brc": no_breathing}
    for indicator, (name, joints) in _RESTS_ON.items():
        is_off_feet = name in ON_THE_FEET and found["on_feet"] <= 0.5
        if is_off_feet and not isnan(found["foot_offset_error"]):
            causes[indicator] = _NOT_ON_FEET
        else:
            causes[indicator] = _explain(found, name, joints) or "needs both feet in view"
    if not isnan(found["trunk_thigh_angle"]) or (exercise and not profiles.knows(exercise)):
        causes["sae"] = _explain_no_target(exercise, profiles, found["repetitions"] > 0)
    if isnan(found["shoulder_asymmetry"]) and not isnan(found["ear_height"]):
        causes["sgsp"] = _CAMERA["front"]
    lines = [f"{name} {causes[name]}" for name in INDICATORS if isnan(found[name])]
    for angle in SIDED_ANGLES:
        if isnan(found[f"{angle}_range"]):
            lines.append(f"{angle} {_explain(found, angle, 'that limb') or _CAMERA['square']}")
    return "; ".join(lines)


def _explain(found: Mapping[str, float], name: str, joints: str) -> str:
    """Why a measurement is empty, or nothing if it is not."""
    if isnan(found[f"{name}_error"]):
        return f"needs {joints} in view"
    return _CAMERA[CURVES[SOURCES[name]].view] if isnan(found[name]) else ""


def _explain_no_target(exercise: str, profiles: Profiles, is_moving: bool) -> str:
    if not exercise:
        return "needs the exercise's name, since this is not plain standing"
    if profiles.is_neutral(exercise):
        return "needs another profile than “neutral”, since this is not standing still"
    if profiles.get(exercise).motion == ("hold" if is_moving else "repetitions"):
        return (
            f"needs {'a hold' if is_moving else 'repetitions'}, as the profile of “{exercise}” says"
        )
    if profiles.knows(exercise):
        return f"needs a target in the profile of “{exercise}”"
    return f"needs a profile, and there is none for {profiles.describe_unknown(exercise)}"
