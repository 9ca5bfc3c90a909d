"""Fitting LNNBI: features, training and calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from postureops.bayes.layers import sum_kl
from postureops.bayes.loop import CURVE_SAMPLE, average_rows, seeded, train
from postureops.bayes.model import Training, check_enough, find_calibrating, find_labelled
from postureops.errors import InputError
from postureops.evaluation.abstention import HeldOut, fit_threshold
from postureops.evaluation.calibration import fit_shared_error, fit_sigma_factor
from postureops.evaluation.splits import find_units, hold_out
from postureops.quality.model import Builder, QualityFit, QualityModel, read_scores
from postureops.quality.network import BaseNetwork, QualityNetwork
from postureops.quality.scaler import find_floors
from postureops.quality.sequences import Sequences, Window, thin_history
from postureops.quality.settings import QualitySettings
from postureops.tables import (
    SHARED_LABEL,
    Floats,
    drop_giveaways,
    find_indicators,
    get_codes,
    get_days,
    get_measurement_versions,
    get_numbers,
    is_simulated,
)
from postureops.vocabulary import fold_term

MAX_INDICATORS = 1000
_SAMPLE = 4096  # rows enough to choose by
_NOTICEABLE = 0.02
_WIDE, _FEW_ROWS = 0.1, 1000  # on narrower or longer tables, input noise is not worth its time
_SIMILARITY_SHARES = (0.0, 0.25, 0.5, 0.75)
_BEND = 0.4  # in noises; the loss is absolute error beyond it


@dataclass
class QualityObjective:
    """The negative ELBO for each row, with the KL term weighted."""

    network: BaseNetwork
    settings: QualitySettings
    history: int
    labels: int
    dropout: float
    sequences: Sequences
    truth: Tensor  # (rows,), standardised
    training: Tensor  # (members, rows): 1 where the member trains
    watched: Tensor  # a sample of the held-out rows

    def __post_init__(self) -> None:
        self.watched_window = thin_history(self.sequences.cut(self.watched, self.history))

    def compute_loss(self, rows: Tensor) -> Tensor:
        window = thin_history(self.sequences.cut(rows, self.history))
        # A few rows lose many inputs, which teaches the noise what a gap costs.
        chance = self.dropout + torch.rand_like(window.now[:, :1]) ** 12 * bool(self.dropout)
        window = window._replace(
            now=window.now.masked_fill(torch.rand_like(window.now) < chance, torch.nan)
        )
        if self.dropout > _NOTICEABLE:  # or it would learn to know people by their earlier days
            hidden = torch.rand_like(window.past) < 2 * self.dropout
            window = window._replace(past=window.past.masked_fill(hidden, torch.nan))
        kl = self.settings.kl_weight * sum_kl(self.network) / self.labels
        return average_rows(self._compute_misfit(window, rows), self.training[:, rows]) + kl

    def compute_held_out_loss(self) -> Tensor:
        misfit = self._compute_misfit(self.watched_window, self.watched)
        return average_rows(misfit, 1 - self.training[:, self.watched])

    def _compute_misfit(self, window: Window, rows: Tensor) -> Tensor:
        score, noise = torch.stack(self.network(window))[:, :, 0].unbind()
        error: Tensor = score - self.truth[rows]
        if isinstance(self.network, QualityNetwork) and self.network.precision is not None:
            precision, log_precision = self.network.precision.compute_moments()
            return (precision[:, None] * error.square() - log_precision[:, None]) / 2
        return (
            functional.smooth_l1_loss(
                error / noise, torch.zeros_like(error), reduction="none", beta=_BEND
            )
            + noise.log()
        )


class QualityTraining(Training):
    model: QualityModel

    def __init__(self, table: pd.DataFrame, settings: QualitySettings, seed: int) -> None:
        self.table, self.settings, self.seed = table, settings, seed
        self.tables = {}
        self.build_network: Builder = QualityNetwork

    @property
    def stages(self) -> Mapping[str, Callable[[], None]]:
        return {"features": self.prepare, "train": self.train, "calibrate": self.calibrate}

    def prepare(self) -> None:
        table, settings = self.table, self.settings
        labelled = find_labelled(table, "score").to_numpy()
        indicators = self._choose_indicators(table[labelled])
        values, self.scores = get_numbers(table, indicators), read_scores(table)
        measured = (~np.isnan(values)).sum(1)
        usable = ~np.isnan(self.scores) & (measured > 0)
        check_enough(usable.sum(), "score")
        self.rows = np.flatnonzero(usable)
        self.unlabelled = np.flatnonzero(~labelled & (measured > 0))
        rows = table[usable]
        self.units = find_units(rows)
        thirds = (3 * pd.Series(self.scores[usable]).rank(pct=True).to_numpy() - 1e-9).astype(int)
        self.held_out = hold_out(self.units, thirds, settings.members, self.seed)
        self.calibrating = find_calibrating(rows, self.held_out)
        exercises = (
            set(rows["exercise"].dropna().astype(str).map(fold_term)) if "exercise" in rows else ()
        )
        fitted = QualityFit(
            tuple(indicators),
            tuple(sorted(exercises)),
            min(settings.history, _count_earlier_days(table)),
            float(np.median(measured[usable])),
            floors=find_floors(values[usable], indicators),
            ceilings={name: -end for name, end in find_floors(-values[usable], indicators).items()},
            split=self.units.level,
            simulated=is_simulated(table),
            unit="recording" if SHARED_LABEL in table else "assessment",
            measurement_version=int(get_measurement_versions(rows).max()),
        )
        with seeded(self.seed):
            self.model = QualityModel(settings, fitted, self.build_network)
        self.model.network.scaler.fit(
            values[usable],
            self.model.read_exercises(rows),
            self.scores[usable],
            settings.scaling == "robust",
        )
        self.sequences = self.model.to_sequences(table, values)
        self.truth = torch.from_numpy(self.model.network.scaler.scale_scores(self.scores)).float()
        self.training = self._spread(~self.held_out)
        # 1 where there are under ten rows for each indicator, which is when regularising pays.
        self.crowding = min(1, 10 * len(indicators) / len(self.rows))
        self.width = min(1, len(indicators) / len(self.rows))
        self.is_small_and_wide = self.width > _WIDE and len(self.rows) < _FEW_ROWS

    def train(self) -> None:
        network, device = self.model.network, self.device
        rows = torch.from_numpy(self.rows[~self.held_out.all(0)]).to(device)
        schedule, slowing = self.settings.schedule, self.crowding * (1 - self.settings.crowded_rate)
        schedule = replace(schedule, rate=schedule.rate * (1 - slowing))
        with seeded(self.seed, device):
            self._weigh_inputs()
            objective = self._build_objective(device)
            curves = train(network.to(device), objective, rows, schedule, "Training quality")
            network.cpu().freeze(self.settings.draws)
        self.tables["curves"] = curves

    def calibrate(self) -> None:
        model, sequences, chosen = self.model, self.sequences, self.calibrating
        shares = self._spread(self.held_out / np.maximum(self.held_out.sum(0), 1))
        labelled = torch.from_numpy(self.rows)
        weights = self.units.compute_weights(chosen)[chosen]
        is_ours = isinstance(model.network, QualityNetwork)  # a study's baselines stay plain
        if is_ours and self.settings.similarity and self.is_small_and_wide:
            self._try_similarity(shares, weights)
        with seeded(self.seed):
            score, sigma = model.estimate(
                sequences, labelled[torch.from_numpy(chosen)], shares, thin_history
            )
            # Members are surer of the rows of a wide table that they learnt than of new ones.
            judges = shares if self.is_small_and_wide and self.held_out.any(0).all() else None
            _, on_labelled = model.estimate(sequences, labelled, judges, thin_history)
        misses = score - self.scores[self.rows[chosen]]
        errors = np.abs(misses)
        factor = fit_sigma_factor(errors, sigma, weights)
        held_out = HeldOut(factor * sigma, errors, self.units.codes[chosen])
        _, on_unlabelled = model.estimate(sequences, torch.from_numpy(self.unlabelled))
        threshold = fit_threshold(
            factor * np.append(on_labelled, on_unlabelled), held_out, self.settings.abstention
        )
        visits = self.table.iloc[self.rows[chosen]].reindex(columns=["person", "date"])
        codes = (
            visits.groupby(["person", "date"], dropna=False)
            .ngroup()
            .where(visits["person"].notna())
        )
        shared = fit_shared_error(misses / sigma, codes)
        model.fitted = replace(
            model.fitted, sigma_factor=factor, threshold=threshold, shared_error=shared
        )
        model.network.familiarity.fit(
            sequences.now[labelled].nan_to_num(), torch.from_numpy(self.held_out)
        )

    def _choose_indicators(self, labelled: pd.DataFrame) -> list[str]:
        check_enough(len(labelled), "score")
        named = self.settings.indicators
        names = drop_giveaways(labelled, named) if named else find_indicators(labelled)
        measured = np.isfinite(get_numbers(labelled, names)).sum(0) > 0
        names = [name for name, used in zip(names, measured, strict=True) if used]
        if not 1 <= len(names) <= MAX_INDICATORS:
            raise InputError(
                f"training needs 1 to {MAX_INDICATORS} indicators, not {len(names)}: "
                "numeric columns that are measured on scored rows and do not repeat the score"
            )
        return names

    def _spread(self, values: np.ndarray) -> Tensor:
        """From (members, usable rows) to (members, all rows)."""
        spread = torch.zeros(len(values), len(self.table))
        spread[:, self.rows] = torch.from_numpy(values).float()
        return spread

    def _weigh_inputs(self) -> None:
        sample = torch.from_numpy(self.rows)[torch.randperm(len(self.rows))[:_SAMPLE]]
        window = thin_history(self.sequences.cut(sample, self.model.fitted.history))
        power = self.settings.relevance * self.crowding
        self.model.network.weigh_inputs(window, self.truth[sample], self.training[:, sample], power)
        if self.is_small_and_wide:
            self.model.network.input_noise = self.settings.input_noise * self.width

    def _try_similarity(self, shares: Tensor, weights: Floats) -> None:
        """Mix in the second opinion, as far as that lowers the error on held-out people."""
        model, sequences = self.model, self.sequences
        rows, judged = torch.from_numpy(self.rows), torch.from_numpy(self.rows[self.calibrating])
        with seeded(self.seed):
            similarity = model.add_similarity()
        similarity.fit(
            sequences.now[rows], sequences.exercise[rows], self.truth[rows], self.training[:, rows]
        )

        def measure_error(share: float) -> float:
            model.fitted = replace(model.fitted, similarity_share=share)
            with seeded(self.seed):
                score = model.estimate(sequences, judged, shares, thin_history)[0]
            return float(weights @ np.abs(score - self.scores[judged.numpy()]))

        best = min(_SIMILARITY_SHARES, key=measure_error)
        model.fitted = replace(model.fitted, similarity_share=best)
        if not best:
            model.network.similarity = None

    def _build_objective(self, device: torch.device) -> QualityObjective:
        watched = torch.from_numpy(self.rows[self.calibrating])
        size = _SAMPLE if self.settings.schedule.keep_best else CURVE_SAMPLE
        watched = watched[torch.randperm(len(watched))[:size]]
        return QualityObjective(
            self.model.network,
            self.settings,
            self.model.fitted.history,
            len(self.rows),
            self.settings.input_dropout * self.crowding,
            self.sequences.to(device),
            *(tensor.to(device) for tensor in (self.truth, self.training, watched)),
        )


def _count_earlier_days(table: pd.DataFrame) -> int:
    """The longest history in the table. A model never reads more than it has been trained on."""
    people, days = get_codes(table, "person"), pd.Series(get_days(table))
    counts = days[people >= 0].groupby(people[people >= 0]).nunique()
    return max(int(counts.to_numpy().max(initial=0)) - 1, 0)
