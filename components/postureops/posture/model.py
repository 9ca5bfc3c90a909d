"""A fitted MSBN-SPose."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from torch import Tensor

from postureops.bayes.model import Model
from postureops.evaluation.abstention import name_causes
from postureops.posture.features import get_shape, read_joints
from postureops.posture.network import PostureNetwork
from postureops.posture.rules import describe_rule, fire_rules, measure_rules
from postureops.posture.settings import PostureSettings, Rule
from postureops.skeleton.joints import JOINTS
from postureops.skeleton.normalise import normalise
from postureops.tables import Flags, Floats, Ints

CHUNK = 1024
_MIN_JOINTS = 3
_FLAT = 0.02


@dataclass(frozen=True)
class PostureFit:
    classes: tuple[str, ...] = ()
    numbered: bool = False  # the classes came as whole numbers, and go out as such
    rules: tuple[Rule, ...] = ()
    strength: float = 0.0  # λ
    temperature: float = 1.0
    threshold: float = 1.0
    usual_joints: float = 0.0
    split: str = ""
    simulated: bool = False


class Verdict(NamedTuple):
    probabilities: Floats  # (rows, classes)
    fired: Ints  # (rows,)
    values: Floats  # (rules, rows)


class PostureModel(Model):
    kind = "posture"
    settings: PostureSettings
    fitted: PostureFit
    network: PostureNetwork

    def __init__(self, settings: PostureSettings, fitted: PostureFit) -> None:
        self.settings, self.fitted = settings, fitted
        self.network = PostureNetwork(len(fitted.classes), settings)

    def apply_rules(self, logits: Floats, joints: Floats) -> Verdict:
        """Temper the network's logits, and add λ to the class that the rules name."""
        fitted = self.fitted
        values = measure_rules(fitted.rules, joints)
        fired = fire_rules(fitted.rules, values, np.array([r.threshold for r in fitted.rules]))
        named = np.array([*(fitted.classes.index(rule.label) for rule in fitted.rules), -1])[fired]
        boost = fitted.strength * (named[:, None] == np.arange(len(fitted.classes)))
        return Verdict(softmax(logits / fitted.temperature + boost, axis=1), fired, values)

    @torch.inference_mode()
    def compute_columns(self, rows: pd.DataFrame) -> dict[str, Any]:
        fitted = self.fitted
        joints = normalise(read_joints(rows, self.settings.min_confidence))
        parts = zip(*map(self._run, joints.split(CHUNK)), strict=True)
        logits, spread, weights, distance = (torch.cat(part).double().numpy() for part in parts)
        verdict = self.apply_rules(logits, joints.double().numpy())
        best, confidence = verdict.probabilities.argmax(1), verdict.probabilities.max(1)
        needed = max(_MIN_JOINTS, self.settings.min_joints_share * fitted.usual_joints)
        causes = name_causes(
            joints[..., 0].isfinite().sum(1).numpy() < needed,
            (distance > self.network.familiarity.limit.item()) | _is_flat(joints.numpy()),
            1 - confidence > fitted.threshold,
        )
        reasons = self._explain(causes.tolist(), verdict, logits.argmax(1), weights)
        return {
            "label": np.array(fitted.classes, int if fitted.numbered else object)[best],
            "confidence": confidence,
            "uncertainty": spread[np.arange(len(best)), best],
            **{
                f"p_{name}": p
                for name, p in zip(fitted.classes, verdict.probabilities.T, strict=True)
            },
            "abstain": causes != "",
            "reason": np.array(reasons, object),
            "cause": causes,
        }

    @torch.inference_mode()
    def weigh_joints(self, rows: pd.DataFrame) -> Floats:
        """(rows, 18): how much the winning class loses when each joint is hidden, the most as 1."""
        joints = normalise(read_joints(rows, self.settings.min_confidence))
        hidden = torch.eye(len(JOINTS) + 1, len(JOINTS), dtype=torch.bool)[..., None]
        weights = []
        for part in joints.split(CHUNK // len(hidden)):
            logits = self._run(part[:, None].masked_fill(hidden, torch.nan).flatten(0, 1))[0]
            logits = (logits - logits.mean(1, keepdim=True)).view(len(part), len(hidden), -1)
            winning = logits.take_along_dim(logits[:, -1:].argmax(2, keepdim=True), 2)[..., 0]
            losses = (winning[:, -1:] - winning[:, :-1]).clamp_min(0)
            weights.append(losses / losses.amax(1, keepdim=True).clamp_min(1e-6))
        return torch.cat(weights).double().numpy()

    def _run(self, joints: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Row by row: mean logits, the draws' spread, the streams' weights, and unfamiliarity."""
        features, in_view = self.network.features(joints)
        fusion = self.network(features, in_view)
        logits = fusion.logits.flatten(0, 1)
        draws = (logits / self.fitted.temperature).softmax(1)
        spread = (draws - draws.mean(0)).square().mean(0).sqrt()
        distance = self.network.familiarity.compute_distance(get_shape(features))
        return logits.mean(0).T, spread.T, fusion.weights.mean((1, 2)).T, distance

    def _explain(
        self, causes: list[str], verdict: Verdict, best: Ints, weights: Floats
    ) -> list[str]:
        rules, classes = self.fitted.rules, self.fitted.classes
        percents = (100 * weights).round().astype(int).tolist()
        rows = zip(
            causes,
            verdict.fired.tolist(),
            verdict.values.T.tolist(),
            best.tolist(),
            percents,
            strict=True,
        )
        form = "Weights: " + ", ".join(f"{name} %d%%" for name in self.settings.streams) + "."
        reasons = []
        for cause, fired, values, label, shares in rows:
            network = f"says {classes[label]}"
            if fired < 0:
                rule = "No rule holds"
            else:
                rule = describe_rule(rules[fired], values[fired])
                network = "agrees" if rules[fired].label == classes[label] else network
            reasons.append(
                f"{cause} {rule}; the network {network}. {form % tuple(shares)}".lstrip()
            )
        return reasons


def _is_flat(joints: np.ndarray) -> Flags:
    """No body is a line, even from the side; its axes must have different units."""
    width, height = (np.fmax.reduce(joints, 1) - np.fmin.reduce(joints, 1)).T
    return np.asarray(np.minimum(width, height) < _FLAT * np.maximum(width, height))
