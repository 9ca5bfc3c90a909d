"""A model over stored files, as things stood at one ledger position, for scoring and audits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from postureops import parallel
from postureops.bayes.model import Model
from postureops.datasets import parquet_store
from postureops.datasets.columns import select_for
from postureops.datasets.decision_tables import list_decisions
from postureops.datasets.model_tables import build_keypoints
from postureops.features.indicator_cache import compute_indicators
from postureops.features.quality_table import load_quality
from postureops.ledger.store import Entry
from postureops.registry import model_store
from postureops.review.results import Prediction
from postureops.scoring.predictions import find_postures, find_scores
from postureops.vocabulary import Kind
from postureops.workspace.folder import Workspace
from postureops.workspace.settings import Settings

Chooser = Callable[[pd.DataFrame], pd.Series]  # from a table with ids, the rows to score
_SHARD_PEOPLE = 100


@dataclass
class Scorer:
    space: Workspace
    kind: Kind
    champion: Entry | None
    settings: Settings
    position: int

    def __post_init__(self) -> None:
        self.model = model_store.load_model(self.space, self.champion) if self.champion else None
        self.profiles = self.settings.build_profiles()

    @cached_property
    def decisions(self) -> pd.DataFrame:
        return list_decisions(self.space, self.kind, self.position)

    def find_scores(self, files: list[Entry], choose: Chooser) -> Iterator[list[Prediction]]:
        """A person's rows stay in one shard, since their earlier days are inputs."""
        postures = compute_indicators(self.space, files, self.profiles)
        quality = load_quality(self.space, files, self.decisions, postures, self.settings)
        required = self.settings.data.required_exercises
        if required is None:
            required = self.champion["required_exercises"] if self.champion else ()
        table = quality.table.assign(lacking=quality.list_lacking(required))
        due = choose(table.reset_index()).set_axis(table.index)
        shard = pd.factorize(table["person"])[0] // _SHARD_PEOPLE
        numbers = np.unique(shard[due.to_numpy()])
        by_recording = self.model and self.model.fitted.unit == "recording" and due.any()
        recordings = quality.split() if by_recording else None

        def cut(rows: np.ndarray) -> tuple[object, ...]:
            own = (
                None if recordings is None else recordings[recordings.index.isin(table.index[rows])]
            )
            return table[rows], due[rows], self.model, quality.indicators, own

        shards = (cut(shard == number) for number in numbers)
        return parallel.spread("Scoring quality", find_scores, shards, len(numbers))

    def find_postures(
        self, clusters: list[list[Entry]], choose: Chooser
    ) -> Iterator[list[Prediction]]:
        """A few files at a time, to bound memory."""

        def load(files: list[Entry]) -> pd.DataFrame:
            table = build_keypoints(parquet_store.read_files(self.space, files), self.decisions)
            table = select_for(table, "posture", self.profiles)
            return table[choose(table)]

        seconds = self.settings.review.smoothing_seconds
        shards = ((load(files), self.model, seconds) for files in clusters)
        return parallel.spread("Scoring posture", _list_postures, shards, len(clusters), together=4)


def _list_postures(table: pd.DataFrame, model: Model | None, seconds: float) -> list[Prediction]:
    return list(find_postures(table, model, seconds)) if len(table) else []
