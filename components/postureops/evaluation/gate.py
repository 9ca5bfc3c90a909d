"""The promotion gate. Rows of one person are correlated, so every test is over people."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from postureops.evaluation.calibration import COVERAGE
from postureops.evaluation.policy import Gate
from postureops.evaluation.splits import cut_blocks
from postureops.tables import Floats, Ints

MIN_UNITS = 5
_FALLBACK_BLOCKS = 10
_POWER = 0.8  # the chance of passing that advice on more data aims for


@dataclass(frozen=True)
class Verdict:
    """`reasons` are the failed tests, or all of them where none failed."""

    passed: bool
    reasons: list[str]
    figures: dict[str, float]

    def add_notes(self, *notes: str) -> "Verdict":
        return replace(self, reasons=[*self.reasons, *notes])


@dataclass(frozen=True)
class Evidence:
    """Predictions for rows that no model learnt from. `truth` is named `score` or `label`."""

    candidate: pd.DataFrame
    champion: pd.DataFrame | None  # it may lack some of the rows
    trivial: object  # one answer, or one for each row
    truth: pd.Series
    units: Ints
    level: str = "people"  # what the units are
    labels: int | None = None  # behind `truth`, where a row's truth is the mean of several


def predict_trivially(answers: pd.Series) -> object:
    """What a model must beat: the training rows' median score or commonest class."""
    return answers.median() if answers.name == "score" else answers.mode()[0]


def compute_errors(said: object, truth: pd.Series) -> Floats:
    """Points off for scores; for classes, 100 where wrong."""
    errors = (truth - said).abs() if truth.name == "score" else 100.0 * (truth != said)  # type: ignore[operator]
    return np.asarray(errors, float)


def judge(evidence: Evidence, policy: Gate, significance: float) -> Verdict:
    """`significance` is the chance of promoting a model that is no better than the trivial one."""
    truth, units = evidence.truth, evidence.units
    said = evidence.candidate[truth.name]
    unit = " points" if truth.name == "score" else "%"
    error, floor, gains = _compare(said, evidence.trivial, truth, units)
    figures = {"error": error, "trivial_error": floor}
    is_lower = error <= policy.over_trivial * floor
    is_better = is_lower and _is_positive(gains, significance)
    verb = "clearly beats" if is_better else "does not clearly beat"
    words = f"Its error of {error:.1f}{unit} {verb} the trivial predictor's {floor:.1f}{unit}."
    if not is_better:
        words += " " + _tell_how_many_more(evidence, gains if is_lower else None, significance)
    tests = [(is_better, words)]

    if evidence.champion is not None:
        shared = truth.index.isin(evidence.champion.index)
        theirs = evidence.champion[truth.name].reindex(truth.index[shared])
        own, bar, gains = _compare(said[shared], theirs, truth[shared], units[shared])
        figures["champion_error"] = bar
        is_level = own <= policy.over_champion * bar and not _is_positive(
            -gains, policy.significance
        )
        verb = "is no worse than" if is_level else "is worse than"
        where = "Its error" if shared.all() else "On those who are new to both, its error"
        tests.append(
            (is_level, f"{where} of {own:.2f}{unit} {verb} the champion's {bar:.2f}{unit}.")
        )

    notes = []
    if len(np.unique(units)) >= MIN_UNITS:
        tests.append(_test_calibration(evidence.candidate, truth, units, policy))
    else:
        notes.append(f"Calibration is untested, with under {MIN_UNITS} {evidence.level}.")
    passed = all(is_met for is_met, _ in tests)
    return Verdict(passed, [words for is_met, words in tests if is_met == passed] + notes, figures)


def _compare(
    ours: object, theirs: object, truth: pd.Series, units: Ints
) -> tuple[float, float, Floats]:
    """Return both errors, with each unit weighed equally, and our gain on each unit.

    With very few units, the gains are those on stretches of their rows instead.
    """
    own, other = compute_errors(ours, truth), compute_errors(theirs, truth)
    stretches = cut_blocks(units, _FALLBACK_BLOCKS) if len(np.unique(units)) < MIN_UNITS else units
    own_mean, other_mean = (float(_average(errors, units).mean()) for errors in (own, other))
    return own_mean, other_mean, _average(other - own, stretches)


def _tell_how_many_more(evidence: Evidence, gains: Floats | None, significance: float) -> str:
    """Say how much more data would show a gain of the size seen, or else what to try next."""
    people, labels = len(np.unique(evidence.units)), evidence.labels or len(evidence.truth)
    growth = 2.0
    if gains is not None and len(gains) > 1 and gains.mean() > 0:
        sigmas = stdtrit(len(gains) - 1, 1 - significance) + ndtri(_POWER)
        growth = (sigmas * gains.std(ddof=1) / gains.mean()) ** 2 / len(gains)
    more = f"about {math.ceil((growth - 1) * labels / 5) * 5:,} more labels"
    if evidence.level == "people":
        more += f", from about {math.ceil((growth - 1) * people):,} more people,"
    if gains is None:
        return (
            f"No gain shows yet. Twice the data, or {more} is the next size worth trying; if none "
            "shows then, the labels may not follow what is measured."
        )
    return f"So uneven a gain could be chance. If it is real, {more} would probably show it."


def _test_calibration(
    out: pd.DataFrame, truth: pd.Series, units: Ints, policy: Gate
) -> tuple[bool, str]:
    if truth.name == "score":
        covered = _average(truth.between(out["low"], out["high"]), units)
        excess, words = COVERAGE - covered, f"90% intervals cover {covered.mean():.0%}"
    else:
        claimed, right = _average(out["confidence"], units), _average(out["label"] == truth, units)
        excess = claimed - right
        words = f"it claims {claimed.mean():.0%} and is right on {right.mean():.0%}"
    over = _is_positive(excess, policy.significance)
    return not over, f"It is {'' if over else 'not '}overconfident: {words}."


def _average(values: Floats | pd.Series, units: Ints) -> Floats:
    return pd.Series(np.asarray(values, float)).groupby(units).mean().to_numpy()


def _is_positive(values: Floats, significance: float) -> bool:
    """A one-sided t-test that the mean is above 0."""
    if len(values) < 2:
        return False
    margin = stdtrit(len(values) - 1, 1 - significance) * values.std(ddof=1) / len(values) ** 0.5
    return bool(values.mean() > margin)
