import re

import numpy as np
import pandas as pd
import pytest

from postureops.evaluation import gate
from postureops.evaluation.gate import Evidence
from postureops.evaluation.policy import Gate

PEOPLE = np.repeat(np.arange(10), 60)


def judge(*evidence):
    return gate.judge(Evidence(*evidence), Gate(), 0.05)


def simulate(seed):
    """True scores, and a maker of predictions whose errors are partly each person's own."""
    random = np.random.default_rng(seed)
    truth = pd.Series(random.normal(65, 12, len(PEOPLE)), name="score")
    errors = random.normal(0, 3, 10)[PEOPLE] + random.normal(0, 4, len(PEOPLE))

    def predict(worse=1.0, sigma=5.0):
        score = truth + worse * errors + random.normal(0, 0.3, len(PEOPLE))
        return pd.DataFrame(
            {"score": score, "low": score - 1.645 * sigma, "high": score + 1.645 * sigma}
        )

    return truth, predict


def test_an_equally_good_calibrated_model_nearly_always_passes():
    cases = map(simulate, range(200))
    passed = [judge(predict(), predict(), 65, truth, PEOPLE).passed for truth, predict in cases]
    assert np.mean(passed) >= 0.88


@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        ({"worse": 3, "sigma": 15}, "does not clearly beat"),
        ({"worse": 1.1, "sigma": 6}, "is worse than the champion"),
        ({"worse": 1.03, "sigma": 6}, "is worse than the champion"),
        ({"sigma": 2.5}, "It is overconfident"),
    ],
)
def test_each_refusal_says_why(candidate, cause):
    truth, predict = simulate(0)
    verdict = judge(predict(**candidate), predict(), 65, truth, PEOPLE)
    assert not verdict.passed
    assert cause in verdict.reasons[0]


def test_an_overconfident_classifier_is_refused():
    truth = pd.Series(np.tile(["a", "b", "c"], 200), name="label")
    out = pd.DataFrame({"label": truth.mask(np.random.default_rng(0).random(600) < 0.2, "d")})
    assert judge(out.assign(confidence=0.8), None, "a", truth, PEOPLE).passed
    assert "claims 99%" in judge(out.assign(confidence=0.99), None, "a", truth, PEOPLE).reasons[0]


def test_people_weigh_the_same_and_few_leave_calibration_untested():
    truth = pd.Series(np.r_[np.zeros(90), np.full(10, 100.0)], name="score")
    out = pd.DataFrame({"score": truth + np.r_[np.ones(90), np.full(10, -9)]})
    verdict = judge(out, None, 50, truth, np.repeat([0, 1], [90, 10]))
    assert verdict.figures["error"] == 5
    assert "untested" in verdict.reasons[-1]


def test_a_refusal_says_about_how_many_more_people_would_do():
    def try_site(people, seed):
        """Our error is lower on average, but by an amount that differs from person to person."""
        random, units = np.random.default_rng(seed), np.repeat(np.arange(people), 5)
        gains = random.normal(0, 1, people)
        gains = 3 + 6 * (gains - gains.mean()) / gains.std() if people == 8 else 3 + 6 * gains
        truth = pd.Series(np.full(len(units), 80.0), name="score")
        out = pd.DataFrame({"score": 50 + gains[units], "low": 0, "high": 100})
        return judge(out, None, 50, truth, units)

    words = re.search(r"(\d+) more labels, from about (\d+) more people", try_site(8, 0).reasons[0])
    labels, people = map(int, words.groups())
    assert labels == pytest.approx(5 * people, abs=5)
    assert 0.75 < np.mean([try_site(8 + people, seed).passed for seed in range(100)]) < 0.97


def test_the_champion_is_compared_only_where_it_answered():
    truth, predict = simulate(0)
    candidate = predict()
    candidate.loc[PEOPLE >= 5, "score"] += 8
    verdict = judge(candidate, candidate[PEOPLE < 5], 65, truth, PEOPLE)
    assert verdict.figures["champion_error"] < verdict.figures["error"]
    assert not any("is worse than" in reason for reason in verdict.reasons)
