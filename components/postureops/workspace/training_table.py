"""What a model may learn from in a dataset version, and which of it is sealed."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from postureops.bayes.model import Training
from postureops.evaluation.splits import Units
from postureops.models import plan_training
from postureops.presets import build_settings
from postureops.tables import Flags
from postureops.workspace import store, uses
from postureops.workspace.assessments import build_keypoints
from postureops.workspace.decisions import complete
from postureops.workspace.features import measure_postures
from postureops.workspace.quality_table import load_quality
from postureops.workspace.retrain_plan import Plan
from postureops.workspace.rows import PROVENANCE, SEALING, SHEET_SCORES, select_for
from postureops.workspace.sealing import find_sealed


@dataclass(frozen=True)
class TrainingTable:
    rows: pd.DataFrame
    usable: Flags  # measured, and labelled
    sealed: Flags
    units: Units
    settings: dict[str, Any]  # the model's, with the indicators spelt out
    required_exercises: list[str]

    def plan_training(self, plan: Plan) -> Training:
        settings = build_settings(plan.kind, self.settings)
        return plan_training(self.rows[~self.sealed], settings, plan.settings.seed)


def measure_plan(plan: Plan) -> pd.DataFrame:
    """The indicators of its recordings, if its model reads any."""
    return measure_postures(plan.space, plan.files if plan.kind == "quality" else [], plan.profiles)


def load_training_table(plan: Plan, postures: pd.DataFrame) -> TrainingTable:
    space, settings, required = plan.space, dict(getattr(plan.settings, plan.kind)), []
    decisions = complete(store.read_files(space, uses.select(plan.files, f"{plan.kind}_decisions")))
    if plan.kind == "quality":
        quality = load_quality(space, plan.files, decisions, postures, plan.settings)
        table, settings["indicators"] = quality.table, quality.indicators
        required = quality.find_required(plan.settings, table["score"].notna())
        # An incomplete day keeps its score as history, but teaches and proves nothing.
        inputs = table.columns.intersection(quality.indicators)
        table.loc[quality.list_lacking(required) != "", inputs] = float("nan")
        usable = table["score"].notna() & table[inputs].notna().any(axis=1)
    else:
        rows = store.read_files(space, uses.select(plan.files, "keypoints"))
        table = select_for(build_keypoints(rows, decisions), "posture", plan.profiles)
        usable = table["label"].notna()
    rows = table.drop(columns=[*PROVENANCE, *SEALING, *SHEET_SCORES], errors="ignore").reset_index(
        drop=True
    )
    return TrainingTable(rows, usable.to_numpy(), *find_sealed(table), settings, required)
