"""Signals with gaps. Time is the last axis, and nothing reaches across a long gap."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from postureops.tables import Flags, Floats

RATE = 30  # samples a second
MAX_GAP = 0.5  # seconds; shorter gaps are bridged


def resample(values: Floats, time: Floats) -> Floats:
    """From (signals, frames) at increasing `time` to `RATE`. A pause shrinks to twice `MAX_GAP`."""
    time = np.append(0, np.minimum(np.diff(time), 2 * MAX_GAP).cumsum())
    grid = np.arange(round(time[-1] * RATE) + 1) / RATE
    out = np.full((len(values), len(grid)), np.nan)
    for signal, row in zip(values, out, strict=True):
        known = ~np.isnan(signal)
        if len(at := time[known]):
            nearest = np.interp(grid, at, np.arange(len(at)))
            before, after = at[np.floor(nearest).astype(int)], at[np.ceil(nearest).astype(int)]
            close = np.minimum(np.abs(grid - before), np.abs(after - grid)) <= 0.51 / RATE
            bridged = (after - before <= MAX_GAP + 1e-6) & (grid >= at[0]) & (grid <= at[-1])
            np.copyto(row, np.interp(grid, at, signal[known]), where=close | bridged)
    return out


def low_pass(values: Floats, cutoff: float) -> Floats:
    """Zero-phase Gaussian smoothing, half the power at `cutoff` Hz, of each valid run alone."""
    sigma = 0.1325 / cutoff * RATE
    radius = min(int(3 * sigma + 0.5), int(MAX_GAP * RATE) - 2)
    known = ~np.isnan(values)
    total, weight = gaussian_filter1d(
        np.stack([np.where(known, values, 0), known]), sigma, mode="constant", radius=radius
    )
    return np.asarray(total / np.where(known, weight, np.nan))


def compute_quantiles(values: Floats, *levels: float) -> Floats:
    """(levels, ...): quantiles that pass over NaN, and are NaN where nothing is known."""
    ordered = np.sort(values) if values.shape[-1] else np.full((*values.shape[:-1], 1), np.nan)
    places = np.maximum((~np.isnan(ordered)).sum(-1, keepdims=True) - 1, 0) * np.array(levels)
    low, high = (
        np.take_along_axis(ordered, round_(places).astype(int), -1)
        for round_ in (np.floor, np.ceil)
    )
    between: Floats = low + (high - low) * (places % 1)
    return np.moveaxis(between, -1, 0)


def compute_median(values: Floats) -> Floats:
    return np.asarray(compute_quantiles(values, 0.5)[0])


def find_longest_run(flags: Flags) -> slice:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.diff(edges).argmax()]) if len(edges) else slice(0, 0)
