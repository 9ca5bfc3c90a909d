"""Calibration on held-out rows: a temperature for classes, a conformal factor for scores."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from postureops.tables import Floats, Ints

COVERAGE = 0.9
SIGMAS = 1.6448536269514722  # half of a 90% normal interval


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
