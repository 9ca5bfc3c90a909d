import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from postureops.evaluation import metrics


def test_class_metrics_match_scikit_learn():
    random, classes = np.random.default_rng(0), np.array(["a", "b", "c"])
    chances = random.dirichlet([1, 1, 0.3], 500)
    truth = pd.Series(classes[[random.choice(3, p=row) for row in chances]])
    out = pd.DataFrame(chances, columns=["p_a", "p_b", "p_c"]).assign(
        label=classes[chances.argmax(1)], confidence=chances.max(1), abstain=False
    )
    found = metrics.compute_class_metrics(out, truth)
    macro = reference.precision_recall_fscore_support(truth, out.label, average="macro")[:3]
    assert [found["precision"], found["recall"], found["f1"]] == pytest.approx(macro)
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(truth, out.label))
    assert found["brier"] == pytest.approx(reference.brier_score_loss(truth, chances))
    assert found["entropy_wrong"] > found["entropy_right"]
    np.testing.assert_array_equal(
        metrics.compute_confusion(out.label, truth), reference.confusion_matrix(truth, out.label)
    )


def test_ece_worked_out_on_paper():
    out = pd.DataFrame({"label": "a", "confidence": [0.95, 0.95, 0.65, 0.65], "abstain": False})
    out = out.assign(p_a=out.confidence, p_b=1 - out.confidence)
    found = metrics.compute_class_metrics(out, pd.Series(["a", "a", "a", "b"]))
    assert found["ece"] == pytest.approx((0.05 + 0.15) / 2)


def test_score_metrics_match_scikit_learn():
    random = np.random.default_rng(0)
    truth = pd.Series(random.uniform(40, 95, 400).round())
    score = truth + random.normal(0, 5, 400)
    out = pd.DataFrame(
        {"score": score, "sigma": 5.0, "low": score - 8, "high": score + 8, "abstain": False}
    )
    out["band"] = metrics.to_bands(score.to_numpy())
    found, bands = metrics.compute_score_metrics(out, truth), metrics.to_bands(truth.to_numpy())
    assert found["mae"] == pytest.approx(reference.mean_absolute_error(truth, score))
    assert found["rmse"] == pytest.approx(reference.root_mean_squared_error(truth, score))
    assert found["r2"] == pytest.approx(reference.r2_score(truth, score))
    assert found["band_f1"] == pytest.approx(reference.f1_score(bands, out.band, average="macro"))
    assert found["coverage"] == ((score - truth).abs() <= 8).mean()


def test_a_band_agrees_with_the_score_as_shown():
    bands = metrics.to_bands(np.array([59.94, 59.96, 79.9, 80]))
    assert bands.tolist() == ["Needs Improvement", "Satisfactory", "Satisfactory", "Excellent"]
