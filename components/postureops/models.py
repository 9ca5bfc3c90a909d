"""Fit and load either model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from postureops.bayes.loop import pick_device, seeded
from postureops.bayes.model import Model, Training
from postureops.bayes.storage import read_model
from postureops.errors import InputError
from postureops.posture.model import PostureFit, PostureModel
from postureops.posture.settings import PostureSettings
from postureops.posture.training import PostureTraining
from postureops.presets import ModelSettings, build_settings
from postureops.quality.model import QualityFit, QualityModel
from postureops.quality.training import QualityTraining
from postureops.settings_parser import override


def plan_training(table: pd.DataFrame, settings: ModelSettings, seed: int) -> Training:
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed must be 0 to {2**32 - 1}, not {seed}")
    answer = "label" if isinstance(settings, PostureSettings) else "score"
    labels = table[answer].count() if answer in table else 0
    if labels < settings.small_table:
        # Each member then holds out half as many of the few rows.
        settings = replace(settings, members=2 * settings.members, small_table=0)
    training = (
        PostureTraining(table, settings, seed)
        if isinstance(settings, PostureSettings)
        else QualityTraining(table, settings, seed)
    )
    training.device = pick_device(settings.schedule, labels)
    return training


def fit(
    kind: str, table: pd.DataFrame, seed: int = 0, preset: str = "default", **changes: Any
) -> Model:
    """Train, tune and calibrate a "posture" or a "quality" model on every labelled row.

    `changes` alter the preset, as in `members=3, schedule={"device": "cpu"}`.
    """
    return plan_training(table, build_settings(kind, {"preset": preset, **changes}), seed).run()


def load(folder: str | Path) -> Model:
    """Open a model that `save` wrote."""
    description, state = read_model(Path(folder))
    try:
        settings = build_settings(description["kind"], description["settings"])
        model: PostureModel | QualityModel
        with seeded(0):
            if isinstance(settings, PostureSettings):
                model = PostureModel(settings, override(PostureFit(), description["fitted"]))
            else:
                model = QualityModel(settings, override(QualityFit(), description["fitted"]))
            model.network.freeze(settings.draws)
        model.network.load_state_dict(state)
    except (KeyError, RuntimeError, InputError) as error:
        raise InputError(f"{folder}: model.json does not describe these weights: {error}") from None
    return model
