"""A fitted LNNBI."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from postureops.bayes.model import Model
from postureops.errors import InputError
from postureops.evaluation.abstention import name_causes
from postureops.evaluation.calibration import SIGMAS
from postureops.evaluation.metrics import to_bands
from postureops.evaluation.policy import OUTDATED, TOO_LITTLE
from postureops.quality.network import BaseNetwork, QualityNetwork
from postureops.quality.sequences import Sequences, Window, build_sequences
from postureops.quality.settings import QualitySettings
from postureops.quality.similarity import Similarity
from postureops.tables import Flags, Floats, get_measurement_versions, get_numbers
from postureops.vocabulary import fold_term

Builder = Callable[[int, int, int, QualitySettings], BaseNetwork]

_CHUNK = 512


@dataclass(frozen=True)
class QualityFit:
    indicators: tuple[str, ...] = ()
    exercises: tuple[str, ...] = ()
    history: int = 0
    usual_indicators: float = 0.0
    sigma_factor: float = 1.0
    threshold: float = 100.0
    floors: dict[str, float] = field(default_factory=dict)  # of indicators that are on a scale
    ceilings: dict[str, float] = field(default_factory=dict)
    split: str = ""
    simulated: bool = False
    similarity_share: float = 0.0  # of the score that comes from `Similarity`
    unit: Literal["assessment", "recording"] = "assessment"  # what a workspace gave it as a row
    shared_error: float = 1.0  # the correlation of one person's errors on one day
    measurement_version: int = 1  # 0 if it read no measurements; saved models without it read 1


def read_scores(rows: pd.DataFrame) -> Floats:
    scores = get_numbers(rows, ["score"])[:, 0]
    if (outside := (scores < 0) | (scores > 100)).any():
        raise InputError(f"a score must be 0 to 100, not {scores[outside][0]:g}")
    return scores


class QualityModel(Model):
    kind = "quality"
    settings: QualitySettings
    fitted: QualityFit
    network: BaseNetwork

    def __init__(
        self, settings: QualitySettings, fitted: QualityFit, build: Builder = QualityNetwork
    ) -> None:
        self.settings, self.fitted = settings, fitted
        self.network = build(
            len(fitted.indicators), len(fitted.exercises), fitted.history, settings
        )
        if fitted.similarity_share:
            self.add_similarity()

    def add_similarity(self) -> Similarity:
        """Give the network its second opinion, so that it is saved with the other weights."""
        sizes = len(self.fitted.indicators), len(self.fitted.exercises), self.settings.members
        self.network.similarity = Similarity(*sizes)
        return self.network.similarity

    def read_exercises(self, rows: pd.DataFrame) -> Floats:
        """(rows, exercises), one-hot."""
        exercise = np.zeros((len(rows), len(self.fitted.exercises)))
        if self.fitted.exercises and "exercise" in rows:
            names = (
                rows["exercise"].astype("str").map(fold_term, na_action="ignore").to_numpy(object)
            )
            exercise[:] = names[:, None] == np.array(self.fitted.exercises, object)
        return exercise

    def reads_any(self, rows: pd.DataFrame) -> bool:
        return any(name in rows.columns for name in self.fitted.indicators)

    def find_outdated(self, rows: pd.DataFrame) -> Flags:
        """Which rows were measured otherwise than those that the model learnt from."""
        own = self.fitted.measurement_version
        if not own or (
            "body_visibility" not in rows.columns and "measurement_version" not in rows.columns
        ):
            return np.zeros(len(rows), bool)
        return ~np.isin(get_measurement_versions(rows), (0, own))

    def read_indicators(self, rows: pd.DataFrame) -> Floats:
        names = self.fitted.indicators
        if not self.reads_any(rows):
            raise InputError(f"the table has none of the model's indicators: {', '.join(names)}")
        return get_numbers(rows, names)

    def to_sequences(self, rows: pd.DataFrame, values: Floats) -> Sequences:
        exercise, scaler = self.read_exercises(rows), self.network.scaler
        scores = scaler.scale_scores(read_scores(rows))
        return build_sequences(rows, scaler.scale(values, exercise), exercise, scores)

    @torch.inference_mode()
    def estimate(
        self,
        sequences: Sequences,
        rows: Tensor,
        shares: Tensor | None = None,
        prepare: Callable[[Window], Window] = lambda window: window,
    ) -> tuple[Floats, Floats]:
        """The predictive mean and its uncalibrated sigma (eq. 15 and 16), in points.

        `shares` (members, all rows) says how much each member counts; by default, equally.
        Sigma is the members' geometric mean, without their disagreement, so that it is like the
        sigma of the one member that calibrates each row.
        """
        parts = []
        for part in rows.split(_CHUNK):
            score, noise = self.network(prepare(sequences.cut(part, self.fitted.history)))
            if self.network.similarity is not None:
                alike = self.network.similarity(sequences.now[part], sequences.exercise[part])
                score = score.lerp(alike[:, None], self.fitted.similarity_share)
            weights = 1 / len(score) if shares is None else shares[:, part]
            mean = (weights * score.mean(1)).sum(0)
            drawn = (score - score.mean(1, keepdim=True)).square()
            variance = (weights * (drawn + noise.square()).mean(1).log()).sum(0).exp()
            parts.append(torch.stack([mean, variance.sqrt()]))
        centre, spread = self.network.scaler.score.tolist()
        mean_points, sigma_points = torch.cat(parts, 1).double().numpy() * spread
        return np.clip(mean_points + centre, 0, 100), sigma_points

    def compute_columns(self, rows: pd.DataFrame, due: Flags | None = None) -> dict[str, Any]:
        """With `due`, only those rows; the others serve as their people's history."""
        fitted, values = self.fitted, self.read_indicators(rows)
        is_outdated = self.find_outdated(rows)
        values[is_outdated] = np.nan
        sequences = self.to_sequences(rows, values)
        chosen, now, exercise = torch.arange(len(rows)), sequences.now, sequences.exercise
        if due is not None:
            chosen, rows, values = chosen[torch.tensor(due)], rows[due], values[due]
            now, exercise, is_outdated = now[chosen], exercise[chosen], is_outdated[due]
        score, sigma = self.estimate(sequences, chosen)
        sigma = sigma * fitted.sigma_factor
        missing = now.isnan().numpy()
        needed = max(1, self.settings.min_indicators_share * fitted.usual_indicators)
        too_little = (~missing).sum(1) < needed
        unfamiliar = self.network.familiarity.is_unfamiliar(now.nan_to_num())
        unfamiliar |= (values < [fitted.floors.get(n, -np.inf) for n in fitted.indicators]).any(1)
        unfamiliar |= (values > [fitted.ceilings.get(n, np.inf) for n in fitted.indicators]).any(1)
        if fitted.exercises and "exercise" in rows:
            unfamiliar |= rows["exercise"].notna().to_numpy() & ~exercise.numpy().any(1)
        causes = name_causes(too_little, unfamiliar, sigma > fitted.threshold)
        for row in np.flatnonzero(too_little):
            names = np.array(fitted.indicators)[missing[row]]
            causes[row] = f"{TOO_LITTLE} Missing: {', '.join(names[:7])}{'...' * (len(names) > 7)}"
        causes[is_outdated] = OUTDATED
        return describe_scores(score, sigma, causes)


def describe_scores(score: Floats, sigma: Floats, causes: NDArray[np.object_]) -> dict[str, Any]:
    """Return the columns of a quality prediction. A row abstains if it has a cause to."""
    return {
        "score": score,
        "sigma": sigma,
        "low": np.maximum(score - SIGMAS * sigma, 0),
        "high": np.minimum(score + SIGMAS * sigma, 100),
        "band": to_bands(score),
        "abstain": causes != "",
        "reason": causes,
        "cause": causes,
    }
