"""The guarantees themselves, on simulated people whose true risk is known."""

import numpy as np
import pytest

import postureops
from helpers import QUICK, make_days, make_stills
from postureops.evaluation.abstention import HeldOut, fit_error_threshold
from postureops.evaluation.bootstrap import compute_correlation
from postureops.evaluation.calibration import SIGMAS, fit_sigma_factor
from postureops.evaluation.splits import Units
from postureops.vocabulary import INDICATORS


def simulate(random, people, kind):
    """Errors grow with doubt, and some people are steadily harder than others."""
    units = np.repeat(np.arange(people), 40)
    doubt, hardness = random.random(len(units)), random.lognormal(0, 0.4, people)[units]
    if kind == "classes":
        return HeldOut(
            doubt, 100.0 * (random.random(len(units)) < 0.3 * hardness * doubt**2), units
        )
    return HeldOut(doubt, np.abs(random.normal(0, hardness * (2 + 10 * doubt))), units)


@pytest.mark.parametrize(("kind", "tolerated"), [("classes", 5), ("scores", 4.5)])
def test_the_tolerated_error_holds_for_new_people(kind, tolerated):
    random = np.random.default_rng(0)
    new = simulate(random, 2000, kind)
    kept = [
        new.doubt <= fit_error_threshold(simulate(random, 30, kind), tolerated) for _ in range(200)
    ]
    assert np.mean([new.errors[rows].sum() <= tolerated * rows.sum() for rows in kept]) >= 0.92
    assert np.mean(kept) > 0.35


def test_an_error_that_nothing_meets_means_always_abstaining():
    assert fit_error_threshold(simulate(np.random.default_rng(0), 30, "scores"), 0.1) < 0


def test_intervals_cover_new_people_although_their_rows_are_correlated():
    random = np.random.default_rng(0)
    new, covered = simulate(random, 2000, "scores"), []
    for _ in range(200):
        doubt, errors, units = simulate(random, 30, "scores")
        weights = Units(units, "people").compute_weights(np.ones(len(units), bool))
        covered.append(
            np.mean(
                new.errors
                <= SIGMAS * fit_sigma_factor(errors, 1 + doubt, weights) * (1 + new.doubt)
            )
        )
    assert np.mean(covered) == pytest.approx(0.9, abs=0.01)


def test_a_fitted_model_keeps_to_its_tolerated_error(stills):
    new = make_stills(60, seed=3, first=100)
    out = postureops.fit("posture", stills, abstention={"tolerated_error": 2}, **QUICK).predict(new)
    assert (out.label != new.label).mean() > 0.02 >= (out.label != new.label)[~out.abstain].mean()
    assert out.abstain.mean() < 0.4


def test_scrambled_and_wrong_unit_bodies_abstain(posture_model):
    new = make_stills(20, seed=1, first=100).filter(regex="_[xy]$")
    points = np.random.default_rng(0).permuted(np.ascontiguousarray(new).view(complex), axis=1)
    scrambled = new.assign(**dict(zip(new, points.view(float).T, strict=True)))
    assert posture_model.predict(scrambled).abstain.mean() >= 0.95
    for axis in "xy":
        squashed = new.assign(**new.filter(regex=f"_{axis}$") / 1000)
        assert posture_model.predict(squashed).abstain.mean() >= 0.95


@pytest.mark.parametrize("factor", [0.01, 10])
def test_indicators_in_another_unit_abstain(quality_model, factor):
    new = make_days(10, seed=1, first=100)
    assert (
        quality_model.predict(new.assign(**new[list(INDICATORS)] * factor)).abstain.mean() >= 0.95
    )


def test_a_correlations_interval_covers_the_truth_when_people_differ():
    random, units, held = np.random.default_rng(0), np.repeat(np.arange(40), 20), []
    for _ in range(100):
        x, y = random.normal(size=(2, 40))[:, units] + random.normal(size=(2, 800))
        r, low, high = compute_correlation(x, y, units, 500)
        assert r == pytest.approx(np.corrcoef(x, y)[0, 1])
        held.append(low < 0 < high)
    assert np.mean(held) >= 0.88
