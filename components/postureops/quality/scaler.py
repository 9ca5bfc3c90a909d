"""Indicators and scores in the network's units."""

import numpy as np
import torch
from torch import Tensor, nn

from postureops.tables import Floats

_SOFT_LIMIT = 3.0


class Scaler(nn.Module):
    """Every indicator must have been measured at least once in what it is fitted to."""

    indicators: Tensor  # (2, indicators): centres and spreads
    score: Tensor  # (2,)

    def __init__(self, indicators: int) -> None:
        super().__init__()
        self.register_buffer("indicators", torch.ones(2, indicators, dtype=torch.float64))
        self.register_buffer("score", torch.ones(2))

    def fit(self, values: Floats, scores: Floats, robust: bool) -> None:
        if robust:
            low, centre, high = np.nanquantile(values, [0.1, 0.5, 0.9], axis=0)
            spread = np.where(high > low, (high - low) / 2.56, np.nanstd(values, axis=0))
        else:
            centre = np.nanmin(values, axis=0)
            spread = np.nanmax(values, axis=0) - centre
        self.indicators = torch.tensor(np.stack([centre, np.where(spread > 0, spread, 1)]))
        self.score = torch.tensor([scores.mean(), max(scores.std(), 1.0)], dtype=torch.float32)

    def scale(self, values: Floats) -> Floats:
        """Nearly linear for usual values and logarithmic beyond, so that outliers stay tame."""
        centre, spread = self.indicators.numpy()
        return np.asarray(_SOFT_LIMIT * np.arcsinh((values - centre) / spread / _SOFT_LIMIT))

    def scale_scores(self, scores: Floats) -> Floats:
        centre, spread = self.score.tolist()
        return np.asarray((scores - centre) / spread)
