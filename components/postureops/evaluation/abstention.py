"""When a model hands a row to an instructor: unsure, unfamiliar, or too little to go on."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import stdtrit
from torch import Tensor, nn

from postureops.evaluation.policy import TOO_LITTLE, UNFAMILIAR, UNSURE, Abstention
from postureops.tables import Flags, Floats, Ints

_NEVER = 1e9
_CONFIDENCE = 0.95
_RIDGE = 0.05
_FAMILIAR_SHARE = 0.98
_MARGIN = 1.5


class HeldOut(NamedTuple):
    """Unbiased rows, as predicted by members that did not train on them."""

    doubt: Floats
    errors: Floats  # points off, or 100 where the class is wrong
    units: Ints


def fit_threshold(doubt: Floats, held_out: HeldOut, policy: Abstention) -> float:
    """The doubt above which the model abstains. `doubt` is of all rows, labelled or not."""
    if policy.threshold is not None:
        return policy.threshold
    if policy.tolerated_error is not None:
        return fit_error_threshold(held_out, policy.tolerated_error)
    return float(np.quantile(doubt, 1 - policy.review_share)) if policy.review_share else _NEVER


def fit_error_threshold(held_out: HeldOut, tolerated: float) -> float:
    """The loosest threshold whose accepted rows err at most `tolerated`, with 95% confidence.

    The bound is over people, and allows for one more error as large as the worst. If no threshold
    meets it, the model always abstains.
    """
    doubt, errors, units = held_out
    worst = errors.max() or 100.0
    for threshold in np.quantile(doubt, np.linspace(1, 0.1, 19)):
        kept = doubt <= threshold
        sums, sizes = np.bincount(units, errors * kept), np.bincount(units, kept)
        if (people := np.count_nonzero(sizes)) > 1:
            spread = np.square(sums - sizes * errors[kept].mean()).sum() * people / (people - 1)
            margin = stdtrit(people - 1, _CONFIDENCE) * np.sqrt(spread + worst**2)
            if (sums.sum() + worst + margin) / sizes.sum() <= tolerated:
                return float(threshold)
    return -1.0


def name_causes(too_little: Flags, unfamiliar: Flags, unsure: Flags) -> NDArray[np.object_]:
    """Each row's first cause to abstain, or an empty text."""
    first = np.where(too_little, 3, np.where(unfamiliar, 2, unsure))
    return np.array(["", UNSURE, UNFAMILIAR, TOO_LITTLE], object)[first]


class Familiarity(nn.Module):
    """The Mahalanobis distance from the training rows, of which it keeps none."""

    centre: Tensor
    whitener: Tensor
    limit: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("whitener", torch.eye(features))
        self.register_buffer("limit", torch.tensor(torch.inf))

    def fit(self, features: Tensor, held_out: Tensor) -> None:
        """Set the limit from how far rows lie when their own people are left out of the fit."""
        distances = []
        for rows in held_out:
            self._fit_shape(features[~rows])
            distances.append(self.compute_distance(features[rows]))
        self._fit_shape(features)
        usual = float(np.quantile(torch.cat(distances).numpy(), _FAMILIAR_SHARE))
        self.limit = torch.tensor(_MARGIN * max(usual, 1.0))

    def compute_distance(self, features: Tensor) -> Tensor:
        return ((features - self.centre) @ self.whitener).square().mean(1)

    def is_unfamiliar(self, features: Tensor) -> Flags:
        return (self.compute_distance(features) > self.limit).numpy()

    def _fit_shape(self, features: Tensor) -> None:
        rows, width = features.shape
        self.centre = features.mean(0)
        centred = (features - self.centre).double()
        covariance = centred.T @ centred / rows + (_RIDGE + width / rows) * torch.eye(width)
        self.whitener = torch.linalg.cholesky(covariance).inverse().T.float().contiguous()
