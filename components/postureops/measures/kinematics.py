"""How the body moved: each angle's and distance's level, spread, range, speed and smoothness."""

import numpy as np

from postureops.measures.measurements import get_pitch, get_roll, get_slope
from postureops.measures.motion import FORWARD, SIDEWAYS, Motion, get_length
from postureops.measures.signals import RATE, compute_median, compute_quantiles
from postureops.tables import Floats, compute_mean

_ANGLES = {
    "elbow_angle": ("shoulder", "elbow", "wrist"),
    "shoulder_angle": ("hip", "shoulder", "elbow"),
    "hip_angle": ("shoulder", "hip", "knee"),
    "knee_angle": ("hip", "knee", "ankle"),
}
_PATHS = ("shoulder", "elbow", "wrist", "knee", "ankle")
_STATISTICS = ("low", "median", "high", "range", "spread", "speed", "smoothness")


def summarise_motion(motion: Motion) -> dict[str, float]:
    """A pair's statistics are the mean of its sides, and signed series lose their sign."""
    pelvis = motion.centre("hip")
    trunk, shift = motion.centre("shoulder") - pelvis, pelvis - compute_median(pelvis)[:, None]
    across = np.subtract(*motion.pair("shoulder"))
    sided = {name: _get_angle(*map(motion.pair, parts)) for name, parts in _ANGLES.items()}
    signed = {
        "side_lean": get_roll(trunk),
        "shoulder_slope": get_slope(motion.pair("shoulder")),
        "hip_slope": get_slope(motion.pair("hip")),
        "trunk_twist": np.degrees(np.arctan2(across[FORWARD], np.abs(across[SIDEWAYS]))),
        "pelvis_sideways": shift[SIDEWAYS],
    }
    plain = {
        "forward_lean": get_pitch(trunk),
        "pelvis_height": -shift[1],
        "pelvis_forward": shift[FORWARD],
        **{
            f"{part}_distance": get_length(np.subtract(*motion.pair(part)))
            for part in ("wrist", "knee", "ankle")
        },
    }
    series = (
        sided
        | {name: np.stack([x, -x]) for name, x in signed.items()}
        | {n: np.stack([x, x]) for n, x in plain.items()}
    )
    found = compute_mean(_describe(np.stack(list(series.values()))))
    return _describe_paths(motion) | {
        f"{name}_{statistic}": value
        for name, values in zip(series, found.T.tolist(), strict=True)
        for statistic, value in zip(_STATISTICS, values, strict=True)
        if name not in signed or statistic in _STATISTICS[3:]
    }


def _describe_paths(motion: Motion) -> dict[str, float]:
    """How far each pair of joints travels in a second, and how jerkily, about the pelvis."""
    pelvis = motion.centre("hip")
    steps = np.diff(np.stack([motion.pair(part) - pelvis * (part != "ankle") for part in _PATHS]))
    travel, change = (compute_mean(compute_mean(get_length(x))) for x in (steps, np.diff(steps)))
    found = {"travel": travel * RATE, "jerkiness": change / (travel + 1e-9)}
    return {
        f"{part}_{name}": value
        for name, x in found.items()
        for part, value in zip(_PATHS, x.tolist(), strict=True)
    }


def _get_angle(start: Floats, corner: Floats, end: Floats) -> Floats:
    a, b = start - corner, end - corner
    cosine: Floats = np.nansum(a * b, -2) / (get_length(a) * get_length(b) + 1e-12)
    return np.asarray(np.degrees(np.arccos(cosine.clip(-1, 1))))


def _describe(series: Floats) -> Floats:
    """(statistics, ...). Speed is a second's; smoothness, from 0 to 1, is the steadiness of it."""
    low, lower, median, upper, high = compute_quantiles(series, 0.05, 0.16, 0.5, 0.84, 0.95)
    steps = np.diff(series)
    speed, change = compute_median(np.abs(steps)), compute_median(np.abs(np.diff(steps)))
    return np.stack(
        [
            low,
            median,
            high,
            high - low,
            (upper - lower) / 2,
            speed * RATE,
            (speed + 1e-9) / (speed + change + 1e-9),
        ]
    )
