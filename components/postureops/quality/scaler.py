"""Indicators and scores in the network's units."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from postureops.tables import Floats

_SOFT_LIMIT = 3.0
_PRIOR_ROWS = 3
_RARE = 0.15
_SHARED, _SLACK = 8, 0.04


class Scaler(nn.Module):
    """Every indicator must have been measured at least once in what it is fitted to."""

    indicators: (
        Tensor  # (2, 1 + exercises, indicators): centres and spreads, overall and by exercise
    )
    score: Tensor  # (2,)

    def __init__(self, indicators: int, exercises: int) -> None:
        super().__init__()
        self.register_buffer(
            "indicators", torch.ones(2, 1 + exercises, indicators, dtype=torch.float64)
        )
        self.register_buffer("score", torch.ones(2))

    def fit(self, values: Floats, exercise: Floats, scores: Floats, robust: bool) -> None:
        """Each exercise has its own scale, as far as its rows show it.

        An indicator that its rows hardly ever had counts as missing for that exercise from then on,
        since the model cannot have learnt what it means there.
        """
        overall = _find_scale(values, robust)
        overall[1] = np.where(overall[1] > 0, overall[1], 1)
        scales = [overall]
        for rows in exercise.T > 0:
            known = np.isfinite(values[rows]).sum(0)
            trust = robust * known / (known + _PRIOR_ROWS)
            found = _find_scale(np.where(known > 0, values[rows], 0), robust)
            scale = overall + trust * (found - overall)
            scale[0, (known < _RARE * rows.sum()) & (rows.sum() >= _PRIOR_ROWS)] = np.nan
            scales.append(scale)
        self.indicators = torch.tensor(np.stack(scales, 1))
        self.score = torch.tensor([scores.mean(), max(scores.std(), 1.0)], dtype=torch.float32)

    def scale(self, values: Floats, exercise: Floats) -> Floats:
        """Nearly linear for usual values and logarithmic beyond, so that outliers stay tame."""
        which = (exercise @ np.arange(1, exercise.shape[1] + 1)).astype(int)
        centre, spread = self.indicators.numpy()[:, which]
        return np.asarray(_SOFT_LIMIT * np.arcsinh((values - centre) / spread / _SOFT_LIMIT))

    def scale_scores(self, scores: Floats) -> Floats:
        centre, spread = self.score.tolist()
        return np.asarray((scores - centre) / spread)


def find_floors(values: Floats, names: Sequence[str]) -> dict[str, float]:
    """A lowest value that many assessments share ends a scale, so one below it has other units."""
    values = np.unique(np.nan_to_num(values, nan=np.inf), axis=0)
    lowest, highest = values.min(0), np.where(np.isinf(values), -np.inf, values).max(0)
    floors, is_end = lowest - _SLACK * (highest - lowest), (values == lowest).sum(0) >= _SHARED
    return {
        names[n]: float(floors[n]) for n in np.flatnonzero(is_end & (highest > lowest)).tolist()
    }


def _find_scale(values: Floats, robust: bool) -> Floats:
    if not robust:
        return np.stack([np.nanmin(values, 0), np.nanmax(values, 0) - np.nanmin(values, 0)])
    low, centre, high = np.nanquantile(values, [0.1, 0.5, 0.9], axis=0)
    return np.stack([centre, np.where(high > low, (high - low) / 2.56, np.nanstd(values, axis=0))])
