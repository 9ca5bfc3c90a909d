"""Gradient boosting on the same features as our models. It says nothing of its own uncertainty."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from postureops.bayes.loop import seeded
from postureops.evaluation.metrics import to_bands
from postureops.posture.features import read_joints
from postureops.posture.training import PostureTraining
from postureops.quality.sequences import thin_history
from postureops.quality.training import QualityTraining
from postureops.skeleton.normalise import normalise

Predict = Callable[[pd.DataFrame], pd.DataFrame]


def boost_classes(training: PostureTraining) -> Predict:
    """`training` must have prepared its features."""
    model = training.model
    booster = HistGradientBoostingClassifier(**_choose(len(training.truth), training.seed))
    booster.fit(model.network.features(training.joints)[0].numpy(), training.truth)

    def predict(rows: pd.DataFrame) -> pd.DataFrame:
        joints = normalise(read_joints(rows, model.settings.min_confidence))
        chances = booster.predict_proba(model.network.features(joints)[0].numpy())
        out = pd.DataFrame(chances, rows.index, [f"p_{name}" for name in model.fitted.classes])
        return out.assign(
            label=np.array(model.fitted.classes)[chances.argmax(1)],
            confidence=chances.max(1),
            abstain=False,
        )

    return predict


def boost_scores(training: QualityTraining) -> Predict:
    model = training.model
    booster = HistGradientBoostingRegressor(**_choose(len(training.rows), training.seed))
    with seeded(training.seed):
        window = thin_history(
            training.sequences.cut(torch.from_numpy(training.rows), model.fitted.history)
        )
    booster.fit(model.network.encode(window)[1].numpy(), training.scores[training.rows])

    def predict(rows: pd.DataFrame) -> pd.DataFrame:
        sequences = model.to_sequences(rows, model.read_indicators(rows))
        window = sequences.cut(torch.arange(len(rows)), model.fitted.history)
        score = booster.predict(model.network.encode(window)[1].numpy()).clip(0, 100)
        unknown = dict.fromkeys(("sigma", "low", "high"), np.nan)
        return pd.DataFrame(
            {"score": score, **unknown, "band": to_bands(score), "abstain": False}, rows.index
        )

    return predict


def _choose(rows: int, seed: int) -> dict[str, float]:
    return {
        "max_bins": 63,
        "min_samples_leaf": 5 if rows < 1000 else 20,
        "l2_regularization": 1,
        "random_state": seed,
    }
