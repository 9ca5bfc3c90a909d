"""The table that the quality model trains on and scores: typed rows joined with measured ones."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd

from postureops.datasets import parquet_store, routing, versions
from postureops.datasets.columns import PROVENANCE, ROW_KEY, SEALING, SHEET_SCORES
from postureops.datasets.decision_tables import list_decisions
from postureops.datasets.model_tables import (
    build_quality,
    complete_typed,
    list_answers,
    merge_typed,
)
from postureops.evaluation.agreement import measure_agreement
from postureops.features.indicator_cache import compute_indicators, list_measurements
from postureops.features.recording_table import split_assessments
from postureops.ledger.store import Entry
from postureops.tables import describes_filming, find_indicators
from postureops.vocabulary import INDICATORS, fold_term
from postureops.workspace.folder import Workspace
from postureops.workspace.settings import Settings

_USUAL = 0.8


@dataclass(frozen=True)
class QualityTable:
    table: pd.DataFrame
    indicators: list[str]
    split: Callable[[], pd.DataFrame]  # builds the same table with a row for each recording

    def find_required(self, settings: Settings, rows: pd.Series) -> list[str]:
        """The exercises that a filmed day must have; by default, those of nearly all `rows`."""
        if settings.data.required_exercises is not None:
            return list(settings.data.required_exercises)
        if "exercises" not in self.table or settings.data.by_recording:
            return []
        days = self.table[rows].dropna(subset=["exercises", "person", "date"])["exercises"]
        counts = Counter(name for names in days for name in names if name)
        return sorted(name for name, count in counts.items() if count >= _USUAL * len(days))

    def list_lacking(self, required: Sequence[str]) -> pd.Series:
        """The required exercises that each filmed day lacks, in words. Skipping one could pay."""
        days = self.table.reindex(columns=["exercises", "person", "date"]).dropna()["exercises"]
        lacking = {
            names: ", ".join(r for r in required if fold_term(r) not in map(fold_term, names))
            for names in set(days)
        }
        return days.map(lacking.get).astype("str").reindex(self.table.index, fill_value="")


def load_quality(
    space: Workspace,
    files: list[Entry],
    decisions: pd.DataFrame,
    postures: pd.DataFrame,
    settings: Settings,
) -> QualityTable:
    measurements = list_measurements(postures)
    rows = complete_typed(parquet_store.read_files(space, routing.select(files, "quality")))
    table = build_quality(rows, decisions, postures, measurements)
    measured = [name for name in measurements if not describes_filming(name)]
    named = [measured if name == routing.MEASURED else [name] for name in settings.indicators]
    inputs = table.drop(columns=[*PROVENANCE, *SEALING, *SHEET_SCORES])

    def split() -> pd.DataFrame:
        filmed = compute_indicators(space, files, settings.build_profiles(), each_recording=True)
        filmed = filmed.filter(["id", "exercise", "recording", *measurements])
        return split_assessments(table, rows, list_answers(rows, decisions), filmed)

    return QualityTable(table, list(dict.fromkeys(chain(*named))) or find_indicators(inputs), split)


def compare_raters(answers: pd.DataFrame) -> dict[str, float] | None:
    rated = answers.reindex(columns=[*ROW_KEY, "score"]).dropna(subset=["rater", "score"])
    targets = rated.groupby([name for name in ROW_KEY if name != "rater"], dropna=False).ngroup()
    return (
        measure_agreement(rated.groupby([targets, "rater"])["score"].last().unstack())
        if len(rated)
        else None
    )


def report_agreement(space: Workspace) -> dict[str, Any]:
    """ICC(2,1) between raters' scores, and between marks and the measured indicators."""
    profiles = space.settings.build_profiles()
    files = routing.list_inputs(space, versions.find_version(space, None), "quality", profiles)
    stored = parquet_store.read_files(space, routing.select(files, "quality"))
    if stored.empty:
        return {"scores": None, "marks": {}}
    rows = complete_typed(stored)
    typed, postures = merge_typed(rows), compute_indicators(space, files, profiles)
    filmed = postures.groupby("id")[list(INDICATORS)].mean() if len(postures) else pd.DataFrame()
    decisions, marks = list_decisions(space, "quality"), {}
    marked = decisions.dropna(subset="marks")
    decided = (
        pd.DataFrame(list(map(json.loads, marked["marks"])), marked["id"]).groupby("id").mean()
    )
    typed = decided.add_suffix("_mark").combine_first(typed)
    for name in dict.fromkeys(column.removesuffix("_mark") for column in typed.columns):
        both = typed.reindex(columns=[name, f"{name}_mark"]).join(
            filmed.reindex(columns=[name]).add_prefix("filmed_")
        )
        plain, mark, measured = (both[column] for column in both.columns)
        pair = pd.concat(
            [mark.fillna(plain.where(measured.notna())), measured.fillna(plain)],
            axis=1,
            ignore_index=True,
        )
        if found := measure_agreement(pair):
            marks[name] = found
    return {
        "scores": compare_raters(list_answers(rows, decisions)),
        "marks": marks,
    }
