"""A day's score and interval, from those of its recordings."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from postureops.evaluation.calibration import fit_shared_error
from postureops.evaluation.policy import TOO_LITTLE, UNSURE
from postureops.quality.days import combine_recordings
from postureops.quality.model import QualityFit


def combine(said, exercises, **fitted):
    model = SimpleNamespace(fitted=replace(QualityFit(), **fitted))
    return combine_recordings(model, said, pd.Series(exercises))


@pytest.mark.parametrize("shared", [0.0, 0.4, 0.9])
def test_a_days_interval_covers_90_percent_however_much_error_its_recordings_share(shared):
    random, days = np.random.default_rng(0), np.repeat(np.arange(2000), 5)
    misses = shared**0.5 * random.normal(size=2000)[days]
    misses += (1 - shared) ** 0.5 * random.normal(size=len(days))
    found = fit_shared_error(misses[:2500], pd.Series(days[:2500]))
    said = pd.DataFrame({"score": 50 + 8 * misses, "sigma": 8.0, "cause": ""}, days)[2500:]
    out = combine(said, list("abcde") * 1500, shared_error=found)
    assert ((out.low < 50) & (out.high > 50)).mean() == pytest.approx(0.9, abs=0.03)


def test_with_no_visit_to_learn_from_the_interval_does_not_narrow():
    assert fit_shared_error(np.array([1.0, -1.0, 2.0]), pd.Series([0, 1, np.nan])) == 1


def test_exercises_count_equally_and_one_that_cannot_be_scored_stops_its_day():
    said = pd.DataFrame(
        {
            "score": [90.0, 70, 40, 50, 50],
            "sigma": [5.0, 5, 12, 5, 5],
            "cause": ["", "", UNSURE, "", TOO_LITTLE],
        },
        ["Monday"] * 3 + ["Tuesday"] * 2,
    )
    out = combine(said, ["squat", "squat", "lunge", "squat", "lunge"], threshold=10.0)
    assert out.score.to_dict() == {"Monday": 60, "Tuesday": 50}
    assert out.cause.tolist() == ["", TOO_LITTLE]
