"""Fitting MSBN-SPose: features, training, the grid search and calibration."""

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
from postureops.evaluation.calibration import fit_temperature
from postureops.evaluation.splits import find_units, hold_out
from postureops.posture.features import get_shape, read_joints
from postureops.posture.grid import build_grid, search_grid
from postureops.posture.jitter import Jitterer
from postureops.posture.model import CHUNK, PostureFit, PostureModel
from postureops.posture.network import PostureNetwork
from postureops.posture.rules import fire_rules, measure_rules, select_rules
from postureops.posture.settings import PostureSettings
from postureops.skeleton.normalise import normalise
from postureops.tables import Floats, is_simulated

MAX_CLASSES = 200
_SAMPLE = 20_000  # rows enough for any statistic that training needs


@dataclass
class PostureObjective:
    """Eq. 14 and 18: each branch's loss, the fused loss, rule alignment and the weights' KL."""

    network: PostureNetwork
    settings: PostureSettings
    jitterer: Jitterer
    joints: Tensor  # (rows, 18, 2)
    truth: Tensor  # (rows,)
    symmetric: Tensor  # (rows,)
    weights: Tensor  # (members, rows), 0 where held out
    named: Tensor  # (members, rows): the class that the rules name, or -1
    classes: Tensor  # (classes, 1): 0, 1, 2...
    watched: Tensor  # a sample of the held-out rows

    def compute_loss(self, rows: Tensor) -> Tensor:
        settings = self.settings
        features, in_view = self.network.features(
            self.jitterer(self.joints[rows], self.symmetric[rows])
        )
        fusion = self.network(features, in_view)
        logits, target = fusion.logits[:, 0], (self.truth[rows] == self.classes).float()
        boost = settings.training_lambda * (self.named[:, None, rows] == self.classes)
        branches = _cross_entropy(fusion.branch_logits[:, :, 0], target) * in_view.T[:, None]
        loss = _cross_entropy(logits + boost, target) + settings.branch_weight * branches.sum(0)
        if settings.alignment_weight:
            gap = functional.kl_div(
                boost.log_softmax(1), logits.log_softmax(1), reduction="none", log_target=True
            )
            loss = loss + settings.alignment_weight * gap.sum(1) * (self.named[:, rows] >= 0)
        kl = settings.kl_weight * sum_kl(self.network) / len(self.truth)
        return average_rows(loss, self.weights[:, rows]) + kl

    def compute_held_out_loss(self) -> Tensor:
        logits = self.network(*self.network.features(self.joints[self.watched])).logits[:, 0]
        loss = _cross_entropy(logits, (self.truth[self.watched] == self.classes).float())
        return average_rows(loss, (self.weights[:, self.watched] == 0).float())


def _cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return -(logits.log_softmax(-2) * target).sum(-2)


class PostureTraining(Training):
    model: PostureModel

    def __init__(self, table: pd.DataFrame, settings: PostureSettings, seed: int) -> None:
        self.table, self.settings, self.seed = table, settings, seed
        self.tables = {}

    @property
    def stages(self) -> Mapping[str, Callable[[], None]]:
        return {
            "features": self.prepare,
            "train": self.train,
            "grid search": self.search,
            "calibrate": self.calibrate,
        }

    def prepare(self) -> None:
        if not self.settings.streams:
            raise InputError("posture.streams must name at least one stream")
        joints = normalise(read_joints(self.table, self.settings.min_confidence))
        seen = joints[..., 0].isfinite().sum(1).numpy()
        labelled = find_labelled(self.table, "label").to_numpy()
        usable = labelled & (seen >= 2)
        check_enough(usable.sum(), "label")
        rows = self.table[usable]
        self.joints = joints[torch.tensor(usable)]
        self.unlabelled = joints[torch.tensor(~labelled & (seen >= 2))]
        classes, numbered, self.truth = _number_classes(rows["label"])
        self.units = find_units(rows)
        self.held_out = hold_out(self.units, self.truth, self.settings.members, self.seed)
        self.calibrating = find_calibrating(rows, self.held_out)
        rules = select_rules(self.settings.rules, classes)
        self.grid = build_grid(
            rules, classes, measure_rules(rules, self.joints.double().numpy()), self.seed
        )
        fitted = PostureFit(
            tuple(classes),
            numbered,
            usual_joints=float(np.median(seen[usable])),
            split=self.units.level,
            simulated=is_simulated(self.table),
        )
        with seeded(self.seed):
            self.model = PostureModel(self.settings, fitted)
            self.sample = torch.randperm(len(self.joints))[:_SAMPLE]
        self.model.network.features.fit(self.joints[self.sample])

    def train(self) -> None:
        network, device = self.model.network, self.device
        rows = torch.from_numpy(np.flatnonzero(~self.held_out.all(0))).to(device)
        with seeded(self.seed, device):
            objective = self._build_objective(device)
            curves = train(
                network.to(device), objective, rows, self.settings.schedule, "Training posture"
            )
            network.cpu().freeze(self.settings.draws)
        self.tables["curves"] = curves
        # Each row's logits from the members that did not train on it.
        share = self.held_out / np.maximum(self.held_out.sum(0), 1)
        self.logits = np.einsum("mcr,mr->rc", self._compute_logits(self.joints), share)

    def search(self) -> None:
        rows = self.calibrating
        logits, truth = self.logits[rows], self.truth[rows]
        weights = self.units.compute_weights(rows)[rows]
        temperature = fit_temperature(logits, truth, weights)
        grid = replace(self.grid, values=self.grid.values[:, rows])
        strength, rules, self.tables["grid"] = search_grid(
            grid, self.settings.lambdas, logits / temperature, truth, weights
        )
        self.model.fitted = replace(
            self.model.fitted, rules=rules, strength=strength, temperature=temperature
        )

    def calibrate(self) -> None:
        model, rows = self.model, self.calibrating
        joints = self.joints.double().numpy()
        logs = np.log(model.apply_rules(self.logits[rows], joints[rows]).probabilities + 1e-300)
        again = fit_temperature(logs, self.truth[rows], self.units.compute_weights(rows)[rows])
        fitted = model.fitted
        model.fitted = replace(
            fitted, temperature=fitted.temperature * again, strength=fitted.strength / again
        )

        chances = model.apply_rules(self.logits[rows], joints[rows]).probabilities
        held_out = HeldOut(
            1 - chances.max(1),
            100.0 * (chances.argmax(1) != self.truth[rows]),
            self.units.codes[rows],
        )
        rows = self.held_out.sum(0) > 0
        logits = np.concatenate(
            [self.logits[rows], self._compute_logits(self.unlabelled).mean(0).T]
        )
        joints = np.concatenate([joints[rows], self.unlabelled.numpy()])
        doubt = 1 - model.apply_rules(logits, joints).probabilities.max(1)
        model.fitted = replace(
            model.fitted, threshold=fit_threshold(doubt, held_out, self.settings.abstention)
        )

        features, _ = model.network.features(self.joints[self.sample])
        model.network.familiarity.fit(
            get_shape(features), torch.from_numpy(self.held_out)[:, self.sample]
        )

    @torch.inference_mode()
    def _compute_logits(self, joints: Tensor) -> Floats:
        """(members, classes, rows)."""
        network = self.model.network
        parts = [network(*network.features(part)).logits.mean(1) for part in joints.split(CHUNK)]
        return torch.cat(parts, -1).double().numpy()

    def _build_objective(self, device: torch.device) -> PostureObjective:
        classes, grid = list(self.model.fitted.classes), self.grid
        weights = (~self.held_out).astype(np.float64)
        named = np.full(weights.shape, -1)
        if self.settings.training_lambda:  # with thresholds fitted to each member's own rows
            points = grid.points[grid.compute_rule_accuracy(self.truth, weights).argmax(0)]
            named = np.append(grid.targets, -1)[fire_rules(grid.rules, grid.values, points)]
        if self.settings.balance_classes:
            weights /= np.bincount(self.truth)[self.truth]
        jitterer, truth = Jitterer(self.settings.jitter), torch.from_numpy(self.truth)
        tensors = (
            self.joints,
            truth,
            jitterer.find_symmetric(self.joints, truth, classes)[truth],
            torch.from_numpy(weights).float(),
            torch.from_numpy(named),
            torch.arange(len(classes))[:, None],
            self.sample[torch.from_numpy(self.calibrating)[self.sample]][:CURVE_SAMPLE],
        )
        on_device = (tensor.to(device) for tensor in tensors)
        return PostureObjective(self.model.network, self.settings, jitterer.to(device), *on_device)


def _number_classes(labels: pd.Series) -> tuple[list[str], bool, np.ndarray]:
    numbered = labels.dtype.kind in "iuf" and bool((labels % 1 == 0).all())
    truth, names = pd.factorize(labels.astype(int) if numbered else labels.astype(str), sort=True)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"training needs 2 to {MAX_CLASSES} classes in 'label', not {len(names)}")
    return list(map(str, names)), numbered, truth
