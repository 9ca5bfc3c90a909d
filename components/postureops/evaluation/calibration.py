"""Calibration on held-out rows: a temperature for classes, a conformal factor for scores."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from postureops.tables import Floats, Ints

COVERAGE = 0.9
SIGMAS = 1.6448536269514722  # half of a 90% normal interval
_CAUTIOUS_VISITS = 3


def compute_quantile(values: Floats, weights: Floats, level: float) -> float:
    return float(np.quantile(values, level, weights=weights, method="inverted_cdf"))


def fit_temperature(logits: Floats, truth: Ints, weights: Floats) -> float:
    """The divisor of `logits` (rows, classes) with the least weighted log loss.

    The targets allow for one unseen error, or rows that were all right would ask for certainty.
    """
    doubt = 1 / (len(truth) + 2)

    def compute_loss(log_temperature: float) -> float:
        logs = log_softmax(logits / np.exp(log_temperature), axis=1)
        right = logs[np.arange(len(truth)), truth]
        return float(-weights @ ((1 - doubt) * right + doubt * logs.mean(1)))

    return float(np.exp(minimize_scalar(compute_loss, bounds=(-3, 5), method="bounded").x))


def fit_sigma_factor(errors: Floats, sigmas: Floats, weights: Floats) -> float:
    """The factor on sigma with which `SIGMAS` sigmas cover 90% of new rows (split conformal)."""
    level = min(COVERAGE * (1 + 1 / len(errors)), 1)
    return max(compute_quantile(np.abs(errors) / sigmas, weights, level) / SIGMAS, 1e-3)


def fit_shared_error(misses: Floats, visits: pd.Series) -> float:
    """The correlation of errors within a visit, from 0 to 1. `visits` is NaN where it is unknown.

    It leans towards 1, which widens a day's interval, for as long as few visits show it.
    """
    groups = pd.Series(misses, visits.index).groupby(visits)
    sizes, totals = groups.size(), groups.sum()
    squares = pd.Series(misses**2, visits.index).groupby(visits).sum()
    several = sizes > 1
    if not squares[several].any():
        return 1.0
    products = (totals**2 - squares) / (sizes * (sizes - 1))
    found = np.clip(products[several].sum() / (squares / sizes)[several].sum(), 0, 1)
    return float(np.average([found, 1], weights=[several.sum(), _CAUTIOUS_VISITS]))
