import numpy as np
import pytest
from scipy.special import softmax

from postureops.evaluation.calibration import SIGMAS, fit_sigma_factor, fit_temperature


def test_the_temperature_of_overconfident_logits_is_recovered():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (5000, 3))
    truth = (softmax(logits, axis=1).cumsum(1) < random.random((5000, 1))).sum(1)
    assert fit_temperature(3 * logits, truth, np.full(5000, 1 / 5000)) == pytest.approx(3, rel=0.05)


def test_a_few_right_answers_do_not_earn_certainty():
    logits, truth = np.tile([4.0, 0.0], (20, 1)), np.zeros(20, int)
    assert softmax(logits[0] / fit_temperature(logits, truth, np.full(20, 0.05)))[0] < 0.99


def test_conformal_intervals_cover_heavy_tailed_errors_from_few_rows():
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        sigmas = random.uniform(1, 5, 240)
        errors = sigmas * random.standard_t(3, 240)
        factor = fit_sigma_factor(errors[:40], sigmas[:40], np.full(40, 1 / 40))
        covered.append(np.mean(np.abs(errors[40:]) <= SIGMAS * factor * sigmas[40:]))
    assert np.mean(covered) == pytest.approx(0.905, abs=0.012)
