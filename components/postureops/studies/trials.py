"""Carrying out one arm under one seed."""

import time
import timeit
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from postureops.bayes.model import Model, Training
from postureops.errors import DivergenceError, InputError
from postureops.evaluation.metrics import compute_metrics
from postureops.evaluation.splits import find_units
from postureops.models import plan_training
from postureops.posture.training import PostureTraining
from postureops.presets import build_settings
from postureops.quality.training import QualityTraining
from postureops.settings_parser import merge
from postureops.studies import boosting, protocols
from postureops.studies.baselines import Baseline
from postureops.studies.design import Arm, Trial
from postureops.vocabulary import ANSWER, Kind

BOOSTING = "boosting"


def run_trial(
    kind: Kind,
    table: pd.DataFrame,
    arm: Arm,
    seed: int,
    base: Mapping[str, Any],
    last: Mapping[str, Any],
) -> Trial:
    """Settings are `base`, then the arm's changes, then `last`. A run that diverges has no rows."""
    train, test = protocols.split(table, arm, seed)
    training = plan_training(
        table[train], build_settings(kind, merge(merge(base, arm.changes), last)), seed
    )
    judged = test & protocols.find_judged(table)
    if not judged.any():
        raise InputError("none of its test rows has a label")
    torch.optim.AdamW([torch.zeros(1)])  # a process's first optimiser takes a second to load
    rows, start = table[judged], time.perf_counter()
    truth, units = rows[ANSWER[kind]], find_units(table).codes[judged]
    try:
        model, predict = _fit(training, arm.baseline)
    except DivergenceError:
        return Trial(
            arm, seed, None, rows[:0], truth[:0], units[:0], pd.DataFrame(), {"diverged": 1}
        )
    costs = {"diverged": 0, "training_seconds": time.perf_counter() - start}
    out = predict(protocols.hide_scores(table) if kind == "quality" else rows).loc[rows.index]
    costs["row_milliseconds"] = 1000 * float(
        np.median(timeit.repeat(partial(predict, rows[:1]), number=1, repeat=15))
    )
    if model:
        curves = training.tables["curves"]
        costs["parameters"] = sum(parameter.numel() for parameter in model.network.parameters())
        costs["best_step"] = float(curves["step"][curves["held_out"].fillna(np.inf).argmin()])
    return Trial(arm, seed, model, rows, truth, units, out, compute_metrics(out, truth) | costs)


def _fit(training: Training, baseline: str | None) -> tuple[Model | None, boosting.Predict]:
    if baseline == BOOSTING:
        training.stages["features"]()
        if isinstance(training, PostureTraining):
            return None, boosting.boost_classes(training)
        if isinstance(training, QualityTraining):
            return None, boosting.boost_scores(training)
    if baseline and isinstance(training, QualityTraining):
        training.build_network = partial(Baseline, baseline)
    model = training.run()
    return model, model.predict
