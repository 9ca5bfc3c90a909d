"""Breathing, from the rise and fall of the shoulders. It is a proxy, and often not measurable."""

from dataclasses import dataclass

import numpy as np

from postureops.measures.signals import RATE, find_longest_run
from postureops.tables import Floats

MIN_SECONDS = 15  # over 5 s, the rate errs by several breaths a minute
_BAND = 0.1, 0.67  # Hz
_MIN_SIGNAL_TO_NOISE = 20
_MIN_AMPLITUDE = 0.001  # torso lengths
_MAX_TRAVEL = 0.08
_NEIGHBOURHOOD = 0.35  # Hz


@dataclass(frozen=True)
class Breathing:
    rate: float = np.nan  # a minute
    regularity: float = np.nan  # the share of the band's power that lies at that rate
    why_not: str = ""


def measure_breathing(height: Floats, travel: float) -> Breathing:
    """`travel` is how far the trunk strays meanwhile, since slow rocking looks like breathing."""
    if travel > _MAX_TRAVEL:
        return Breathing(why_not="needs a still hold")
    signal = height[find_longest_run(~np.isnan(height))]
    if len(signal) < MIN_SECONDS * RATE - RATE // 4:
        return Breathing(why_not=f"needs the shoulders held in view for {MIN_SECONDS} s")
    time, window = np.linspace(-1, 1, len(signal)), np.hanning(len(signal))
    signal = signal - np.polynomial.polynomial.polyval(
        time, np.polynomial.polynomial.polyfit(time, signal, 2)
    )
    size = 2 ** int(np.ceil(np.log2(8 * len(signal))))
    hertz, power = np.fft.rfftfreq(size, 1 / RATE), np.abs(np.fft.rfft(signal * window, size)) ** 2
    lobe = max(2 * RATE / len(signal), 0.05)
    band = np.flatnonzero((hertz >= 0.97 * _BAND[0]) & (hertz <= 1.01 * _BAND[1]))
    peak = band[power[band].argmax()]
    apart = np.abs(hertz - hertz[peak])
    noise = np.median(power[(apart > lobe) & (apart < _NEIGHBOURHOOD + lobe)])
    slower = power[(hertz < hertz[peak] - lobe) & (apart < 2 * lobe)].max(initial=0)
    stands_out = (
        power[peak] > _MIN_SIGNAL_TO_NOISE * noise
        and slower < power[peak]
        and peak not in band[[0, -1]]
    )
    if not stands_out or 2 * np.sqrt(power[peak]) / window.sum() < _MIN_AMPLITUDE:
        return Breathing(why_not="no breathing stands out from the noise")
    at_rate = power[band][apart[band] <= lobe / 2].sum() / power[band].sum()
    return Breathing(60 * hertz[peak], min(at_rate / 0.92, 1))  # a pure tone has 92% in there
