import numpy as np
import pandas as pd
import pytest

from postureops.evaluation.gate import judge
from postureops.evaluation.policy import Gate

PEOPLE = np.repeat(np.arange(10), 60)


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
    passed = [
        judge(predict(), predict(), 65, truth, PEOPLE, Gate()).passed for truth, predict in cases
    ]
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
    verdict = judge(predict(**candidate), predict(), 65, truth, PEOPLE, Gate())
    assert not verdict.passed
    assert cause in verdict.reasons[0]


def test_an_overconfident_classifier_is_refused():
    truth = pd.Series(np.tile(["a", "b", "c"], 200), name="label")
    out = pd.DataFrame({"label": truth.mask(np.random.default_rng(0).random(600) < 0.2, "d")})
    assert judge(out.assign(confidence=0.8), None, "a", truth, PEOPLE, Gate()).passed
    assert (
        "claims 99%"
        in judge(out.assign(confidence=0.99), None, "a", truth, PEOPLE, Gate()).reasons[0]
    )


def test_people_weigh_the_same_and_few_leave_calibration_untested():
    truth = pd.Series(np.r_[np.zeros(90), np.full(10, 100.0)], name="score")
    out = pd.DataFrame({"score": truth + np.r_[np.ones(90), np.full(10, -9)]})
    verdict = judge(out, None, 50, truth, np.repeat([0, 1], [90, 10]), Gate())
    assert verdict.figures["error"] == 5
    assert "untested" in verdict.reasons[-1]
