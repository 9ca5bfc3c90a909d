"""From frame-by-frame predictions to episodes: stretches of one class, or of doubt."""

import numpy as np
import pandas as pd

from postureops.tables import Floats, Ints

ASSUMED_FPS = 30  # where frames have no times; only for smoothing and playing
_MAX_GAP_SECONDS = 2.0
_UNLABELLED_SECONDS = 10.0


def get_clock(frames: pd.DataFrame) -> Floats:
    """Seconds for each frame of one take."""
    if "time" in frames and frames["time"].notna().all():
        return frames["time"].to_numpy(float)
    return (frames["frame"] / ASSUMED_FPS).to_numpy(float)


def smooth(out: pd.DataFrame, clock: Floats, seconds: float) -> pd.DataFrame:
    """Average probabilities and abstentions over a centred window. `clock` must not decrease."""
    chances = out.filter(regex="^p_")
    first = np.searchsorted(clock, clock - seconds / 2)
    end = np.searchsorted(clock, clock + seconds / 2, "right")
    totals = np.pad(
        np.column_stack([chances, out["abstain"]]).astype(float).cumsum(0), ((1, 0), (0, 0))
    )
    means = (totals[end] - totals[first]) / (end - first)[:, None]
    classes = np.array([name[2:] for name in chances.columns], object)
    return out.assign(
        label=classes[means[:, :-1].argmax(1)],
        confidence=means[:, :-1].max(1),
        abstain=means[:, -1] > 0.5,
        **dict(zip(chances.columns, means.T, strict=False)),
    )


def number_episodes(
    states: pd.Series, clock: Floats, seconds: float = 0.0, within: Ints | None = None
) -> Ints:
    """A new episode starts after a gap, and at a change of state that lasts `seconds` or more.

    None reaches across the episodes `within`.
    """
    codes = pd.factorize(states, use_na_sentinel=False)[0]
    stretches = (
        np.append(0, np.diff(clock) > _MAX_GAP_SECONDS).cumsum() if within is None else within
    )
    times = pd.Series(clock).groupby(_number_runs(codes, stretches))
    lasting = pd.Series(codes).where(times.transform("max") - times.transform("min") >= seconds)
    lasting = lasting.groupby(stretches).ffill().groupby(stretches).bfill().fillna(pd.Series(codes))
    return _number_runs(lasting.to_numpy(), stretches)


def cut_evenly(clock: Floats) -> pd.Series:
    """With no model to find episodes, states that cut a take into pieces to label."""
    return pd.Series((clock - clock[0]) // _UNLABELLED_SECONDS)


def _number_runs(*keys: np.ndarray) -> Ints:
    return np.append(0, (np.diff(keys, axis=1) != 0).any(0)).cumsum()
