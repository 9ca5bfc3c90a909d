"""What a model may learn from in a dataset version, and which of it is sealed."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from postureops.bayes.model import Model, Training
from postureops.datasets import parquet_store, routing
from postureops.datasets.columns import PROVENANCE, SEALING, SHEET_SCORES, select_for
from postureops.datasets.decision_tables import complete
from postureops.datasets.model_tables import build_keypoints
from postureops.datasets.sealing import find_sealed
from postureops.evaluation.splits import Units
from postureops.features.indicator_cache import compute_indicators
from postureops.features.quality_table import load_quality
from postureops.features.recording_table import is_labelled_by_recording
from postureops.models import plan_training
from postureops.presets import build_settings
from postureops.quality.days import score_assessments
from postureops.quality.model import QualityModel
from postureops.tables import SHARED_LABEL, Flags
from postureops.training.plan import Plan

_UNREAD = [*PROVENANCE, *SEALING, *SHEET_SCORES]


@dataclass(frozen=True)
class TrainingTable:
    rows: pd.DataFrame
    usable: Flags  # measured, and labelled
    sealed: Flags
    units: Units
    settings: dict[str, Any]  # the model's, with the indicators spelt out
    required_exercises: list[str]
    recordings: pd.DataFrame | None = None  # of quality rows, each under its row's index

    def get_learning_rows(self, chosen: Flags) -> pd.DataFrame:
        """The `chosen` rows, or their recordings if that is what most labels were given to."""
        if self.recordings is None or not is_labelled_by_recording(self.recordings):
            return self.rows[chosen]
        return self.recordings[chosen[self.recordings.index]].reset_index(drop=True)

    def count_labels(self, chosen: Flags) -> int:
        """Count the labels of the `chosen` rows. One that recordings share counts once."""
        if self.recordings is None:
            return int(chosen.sum())
        rows = self.recordings[chosen[self.recordings.index]].dropna(subset="score")
        return int((~rows[SHARED_LABEL]).sum()) + rows.index[rows[SHARED_LABEL]].nunique()

    def plan_training(self, plan: Plan, chosen: Flags | None = None) -> Training:
        """Plan a fit on the `chosen` rows, which by default are all that are not sealed."""
        rows = self.get_learning_rows(~self.sealed if chosen is None else chosen)
        return plan_training(rows, build_settings(plan.kind, self.settings), plan.settings.seed)

    def predict(self, model: Model, due: Flags) -> pd.DataFrame:
        """Predict labelled rows as scoring would, with their people's own earlier days."""
        if not isinstance(model, QualityModel) or self.recordings is None:
            return model.predict(self.rows[due])
        table = self.recordings if model.fitted.unit == "recording" else self.rows
        is_due = due[table.index] & table["score"].notna().to_numpy()
        needed = is_due | table["person"].isin(table["person"][is_due].dropna()).to_numpy()
        out = score_assessments(model, table[needed], is_due[needed])[0]
        return out.drop(columns="cause").sort_index()


def measure_plan(plan: Plan) -> pd.DataFrame:
    """The indicators of its recordings, if its model reads any."""
    return compute_indicators(
        plan.space, plan.files if plan.kind == "quality" else [], plan.profiles
    )


def load_training_table(plan: Plan, postures: pd.DataFrame) -> TrainingTable:
    space, settings, required = plan.space, dict(getattr(plan.settings, plan.kind)), []
    decisions = complete(
        parquet_store.read_files(space, routing.select(plan.files, f"{plan.kind}_decisions"))
    )
    recordings = None
    if plan.kind == "quality":
        quality = load_quality(space, plan.files, decisions, postures, plan.settings)
        table, settings["indicators"] = quality.table, quality.indicators
        required = quality.find_required(plan.settings, table["score"].notna())
        recordings = quality.split()
        recordings = recordings.set_axis(table.index.get_indexer(recordings.index)).sort_index(
            kind="stable"
        )
        recordings = recordings.drop(columns=_UNREAD)
        # An incomplete day keeps its score as history, but teaches and proves nothing.
        inputs = table.columns.intersection(quality.indicators)
        table.loc[quality.list_lacking(required) != "", inputs] = float("nan")
        usable = table["score"].notna() & table[inputs].notna().any(axis=1)
    else:
        rows = parquet_store.read_files(space, routing.select(plan.files, "keypoints"))
        table = select_for(build_keypoints(rows, decisions), "posture", plan.profiles)
        usable = table["label"].notna()
    rows = table.drop(columns=_UNREAD, errors="ignore").reset_index(drop=True)
    return TrainingTable(
        rows, usable.to_numpy(), *find_sealed(table), settings, required, recordings
    )
