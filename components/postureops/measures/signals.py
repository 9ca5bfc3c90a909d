"""Signals with gaps. Time is the last axis, and nothing reaches across a long gap."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from postureops.tables import Flags, Floats, Ints

RATE = 30  # samples a second
MAX_GAP = 0.5  # seconds; shorter gaps are bridged


def resample(values: Floats, time: Floats) -> tuple[Floats, Floats]:
    """Bring (signals, frames) at increasing `time` to `RATE`, and return each sample's time too.

    A pause shrinks to twice `MAX_GAP`.
    """
    shrunk = np.append(0, np.minimum(np.diff(time), 2 * MAX_GAP).cumsum())
    grid = np.arange(round(shrunk[-1] * RATE) + 1) / RATE
    out = np.full((len(values), len(grid)), np.nan)
    covered: dict[bytes, Flags] = {}  # most signals have their gaps in the same frames
    for signal, row in zip(values, out, strict=True):
        known = ~np.isnan(signal)
        if len(at := shrunk[known]):
            if (gaps := known.tobytes()) not in covered:
                covered[gaps] = _find_covered(grid, at)
            np.copyto(row, np.interp(grid, at, signal[known]), where=covered[gaps])
    return out, np.interp(grid, shrunk, time)


def _find_covered(grid: Floats, at: Floats) -> Flags:
    """Which samples are at a known moment, or between two that are close together."""
    nearest = np.interp(grid, at, np.arange(len(at)))
    before, after = at[np.floor(nearest).astype(int)], at[np.ceil(nearest).astype(int)]
    close = np.minimum(np.abs(grid - before), np.abs(after - grid)) <= 0.51 / RATE
    bridged = (after - before <= MAX_GAP + 1e-6) & (grid >= at[0]) & (grid <= at[-1])
    return np.asarray(close | bridged)


def interpolate(values: Floats, rows: Ints) -> Floats:
    """Fill in every row up to the last of `rows`, from `values` at those. Time is first here."""
    places = np.interp(np.arange(rows[-1] + 1), rows, np.arange(len(rows)))
    before, after = values[np.floor(places).astype(int)], values[np.ceil(places).astype(int)]
    return np.asarray(
        before + (after - before) * (places % 1).reshape(-1, *[1] * (values.ndim - 1))
    )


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


def list_runs(flags: Flags) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist()]


def find_longest_run(flags: Flags) -> slice:
    return max(list_runs(flags), key=lambda run: run.stop - run.start, default=slice(0, 0))
