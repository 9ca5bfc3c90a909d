"""A second opinion for small, wide tables: rows that look alike score alike.

It is a Gaussian process, written with random Fourier features so that it keeps no training row.
"""

import math

import torch
from torch import Tensor, nn

_FEATURES = 2048  # each gives a sine and a cosine
_NOISE = 0.05  # of the kernel's variance
_OTHER_EXERCISE = 0.3  # squared distance added between rows of different exercises


class Similarity(nn.Module):
    directions: Tensor  # (inputs, features)
    weights: Tensor  # (members, 2 * features)

    def __init__(self, indicators: int, exercises: int, members: int) -> None:
        super().__init__()
        scales = [(2 / indicators) ** 0.5] * indicators + [_OTHER_EXERCISE**0.5] * exercises
        directions = torch.randn(len(scales), _FEATURES) * torch.tensor(scales)[:, None]
        self.register_buffer("directions", directions)
        self.register_buffer("weights", torch.zeros(members, 2 * _FEATURES))

    def forward(self, now: Tensor, exercise: Tensor) -> Tensor:
        """Return (members, rows) of standardised scores."""
        return self.weights @ self._expand(now, exercise).T

    def fit(self, now: Tensor, exercise: Tensor, truth: Tensor, training: Tensor) -> None:
        """Solve for each member, on the rows where `training` (members, rows) is 1."""
        features = self._expand(now, exercise).double()
        kernel = features @ features.T
        for member, rows in enumerate(training > 0):
            covariance = kernel[rows][:, rows] + _NOISE * torch.eye(int(rows.sum()))
            shares = torch.linalg.solve(covariance, truth[rows].double())
            self.weights[member] = shares @ features[rows]

    def _expand(self, now: Tensor, exercise: Tensor) -> Tensor:
        angles = torch.cat([now.nan_to_num(), exercise], 1) @ self.directions
        return torch.cat([angles.sin(), angles.cos()], 1) / math.sqrt(_FEATURES)
