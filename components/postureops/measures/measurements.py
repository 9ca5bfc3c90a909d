"""What the seven indicators rest on, in degrees or torso lengths. Mirroring changes none."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from postureops.measures.motion import DOWN, FORWARD, SIDEWAYS, Motion, get_length
from postureops.measures.signals import RATE, compute_median, low_pass
from postureops.tables import Floats, compute_mean

_TREND = 0.5  # Hz; in repetitions, anything slower is the exercise itself


def get_pitch(vector: Floats) -> Floats:
    """Degrees forward of straight up."""
    return np.degrees(np.arctan2(vector[..., FORWARD, :], -vector[..., DOWN, :]))


def get_roll(vector: Floats) -> Floats:
    """Degrees to the side. A trunk that points at the camera looks short, but leans no more."""
    sine: Floats = vector[SIDEWAYS] / np.maximum(get_length(vector), 0.5)
    return np.degrees(np.arcsin(sine))


def get_slope(pair: Floats) -> Floats:
    """Degrees of a left-right line from the horizontal."""
    line = pair[0] - pair[1]
    slope: Floats = np.arctan2(line[DOWN], np.abs(line[SIDEWAYS]))
    return np.asarray(np.degrees(slope) * np.sign(compute_mean(line[SIDEWAYS])))


def wrap(degrees: Floats) -> Floats:
    return (degrees + 180) % 360 - 180


def measure(motion: Motion, one_leg: bool, moving: bool) -> dict[str, float]:
    """Each is NaN where the view or the joints do not show it."""
    hips, knees, ankles = (motion.pair(part) for part in ("hip", "knee", "ankle"))
    pelvis, shoulders, ears = (motion.centre(part) for part in ("hip", "shoulder", "ear"))
    trunk, spine = shoulders - pelvis, motion.joint("spine")
    head = np.where(np.isnan(ears[DOWN]), motion.joint("head"), ears)
    legs = [_find_standing_leg(ankles)] if one_leg else [0, 1]
    level = get_slope(motion.pair("ear"))
    along = (knees - hips)[:, DOWN] / _nonzero((ankles - hips)[:, DOWN])
    knee_offsets = (knees - hips)[:, SIDEWAYS] - along.clip(0, 1) * (ankles - hips)[:, SIDEWAYS]
    series = {
        "head_trunk_angle": wrap(get_pitch(head - shoulders) - get_pitch(trunk)),
        "trunk_thigh_angle": wrap(
            get_pitch(trunk) - compute_mean(get_pitch(hips - knees)[legs], 0)
        ),
        "spine_bend": wrap(get_pitch(shoulders - spine) - get_pitch(spine - pelvis)),
        "ear_height": _project(ears - shoulders, trunk),
        "shoulder_asymmetry": get_slope(motion.pair("shoulder"))
        - np.where(np.isnan(level), get_roll(trunk), level),
        "pelvic_tilt": get_slope(hips),
        "foot_offset": (ankles[legs].mean(0) - pelvis)[SIDEWAYS],
    }
    found = dict(zip(series, compute_median(np.stack(list(series.values()))).tolist(), strict=True))
    found |= {
        name: abs(found[name]) for name in ("shoulder_asymmetry", "pelvic_tilt", "foot_offset")
    }
    found["knee_offset"] = float(compute_mean(np.abs(compute_median(knee_offsets[legs]))))
    lean = np.stack([get_pitch(trunk), get_roll(trunk)])
    lean = wrap(lean - compute_median(lean)[:, None])
    return found | {
        "trunk_sway": _measure_sway(lean, moving),
        "pelvis_sway": _measure_sway(pelvis, moving),
    }


def _find_standing_leg(ankles: Floats) -> int:
    return int(np.nan_to_num(compute_median(ankles[:, DOWN]), nan=-np.inf).argmax())


def _nonzero(values: Floats) -> Floats:
    return np.where(np.abs(values) < 1e-9, np.nan, values)


def _project(vector: Floats, trunk: Floats) -> Floats:
    """Along the trunk, or straight up where the hips are hidden."""
    along = np.nansum(vector * trunk, 0) / _nonzero(get_length(trunk)) + 0 * vector[DOWN]
    return np.asarray(np.where(np.isnan(trunk[DOWN]), -vector[DOWN], along))


def _measure_sway(signals: Floats, moving: bool) -> float:
    """The median standard deviation over 1 s windows, a third of a second apart."""
    if signals.shape[-1] < RATE:
        return np.nan
    signals = signals[~np.isnan(signals).all(1)]
    signals = signals - low_pass(signals, _TREND) if moving else signals
    variances = sliding_window_view(signals, RATE, -1)[:, :: RATE // 3].var(-1)
    return float(compute_median(np.sqrt(variances.sum(0)))) if len(signals) else np.nan
