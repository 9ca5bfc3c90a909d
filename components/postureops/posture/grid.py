"""The λ/δ1/δ2/s grid search, on held-out logits, so that no point needs retraining."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from postureops.posture.rules import fire_rules, name_thresholds
from postureops.posture.settings import Rule
from postureops.tables import Floats, Ints

_QUANTILES = (0.05, 0.15, 0.25, 0.35, 0.5, 0.65, 0.75, 0.85, 0.95)
_MAX_POINTS = 1000
_CHUNK = 2048


@dataclass(frozen=True)
class Grid:
    """Every combination of thresholds to try, over the measures of a set of rows."""

    rules: tuple[Rule, ...]
    targets: Ints  # (rules,): the class that each rule names
    values: Floats  # (rules, rows)
    points: Floats  # (points, rules)

    def add_up(self, gains: Floats) -> Floats:
        """(points, k): `gains` (rules, rows, k) of the rule that fires, summed over the rows."""
        total = np.zeros((len(self.points), gains.shape[2]))
        for start in range(0, self.values.shape[1], _CHUNK):
            rows = slice(start, start + _CHUNK)
            fired = fire_rules(self.rules, self.values[:, rows], self.points)
            for number in range(len(self.rules)):
                total += (fired == number).astype(np.float32) @ gains[number, rows].astype(
                    np.float32
                )
        return total

    def compute_rule_accuracy(self, truth: Ints, weights: Floats) -> Floats:
        """(points, k): how often the rules alone are right, under each of `weights` (k, rows)."""
        right = self.targets[:, None] == truth
        return self.add_up(right[..., None] * (weights / weights.sum(1, keepdims=True)).T)

    def get_rules(self, point: int) -> tuple[Rule, ...]:
        chosen = zip(self.rules, self.points[point].tolist(), strict=True)
        return tuple(replace(rule, threshold=threshold) for rule, threshold in chosen)


def build_grid(rules: tuple[Rule, ...], classes: list[str], values: Floats, seed: int) -> Grid:
    """The rules' own points (the paper's 100), and points from the data's quantiles."""
    given, drawn = [], []
    for rule, measured in zip(rules, values, strict=True):
        seen = measured[~np.isnan(measured)]
        free = rule.search and len(seen) > 0
        given.append(sorted({rule.threshold, *(rule.grid if rule.search else ())}))
        drawn.append(np.quantile(seen, _QUANTILES).round(3).tolist() if free else [rule.threshold])
    points = np.concatenate([_combine(given, seed), _combine(drawn, seed)])
    targets = np.array([classes.index(rule.label) for rule in rules], np.intp)
    return Grid(rules, targets, values, np.unique(points, axis=0) if rules else points[:1])


def _combine(choices: Sequence[Sequence[float]], seed: int) -> Floats:
    if math.prod(map(len, choices)) <= _MAX_POINTS:
        return np.array(list(product(*choices)))
    random = np.random.default_rng(seed)
    return np.column_stack([random.choice(values, _MAX_POINTS) for values in choices])


def search_grid(
    grid: Grid, lambdas: Sequence[float], logits: Floats, truth: Ints, weights: Floats
) -> tuple[float, tuple[Rule, ...], pd.DataFrame]:
    """The chosen λ and rules, and the table of every point's weighted log loss and accuracy.

    λ stays 0 unless its gain is twice its standard error, since the best of thousands of points
    always gains a little. The thresholds then only explain, so the most accurate are chosen.
    """
    strengths = np.array(sorted({0.0, *lambdas}) if grid.rules else [0.0])
    plain = _judge(logits, truth)
    gains = np.zeros((len(grid.rules), len(truth), len(strengths), 2))
    for (number, target), (column, strength) in product(
        enumerate(grid.targets), enumerate(strengths)
    ):
        boost = strength * (np.arange(logits.shape[1]) == target)
        gains[number, :, column] = (_judge(logits + boost, truth) - plain) * weights[:, None]
    totals = grid.add_up(gains.reshape(*gains.shape[:2], 2 * len(strengths)))
    totals = totals.reshape(len(grid.points), -1, 2) + weights @ plain
    alone = grid.compute_rule_accuracy(truth, weights[None])[:, 0]

    point, column = divmod(int(totals[..., 0].argmin()), len(strengths))
    fired = fire_rules(grid.rules, grid.values, grid.points[point])
    change = gains[fired[fired >= 0], fired >= 0, column, 0]
    if -change.sum() <= 2 * np.sqrt(np.square(change).sum()):
        point, column = int(alone.argmax()), 0

    table = pd.DataFrame({"lambda": np.tile(strengths, len(grid.points))})
    for name, number in name_thresholds(grid.rules).items():
        table[name] = grid.points[:, number].repeat(len(strengths))
    table["log_loss"], table["accuracy"] = totals.reshape(-1, 2).T
    table["rule_accuracy"] = alone.repeat(len(strengths))
    table["chosen"] = table.index == point * len(strengths) + column
    return float(strengths[column]), grid.get_rules(point), table


def _judge(logits: Floats, truth: Ints) -> Floats:
    """(rows, 2): each row's log loss, and whether it is right."""
    loss = -log_softmax(logits, axis=1)[np.arange(len(truth)), truth]
    return np.column_stack([loss, logits.argmax(1) == truth])
