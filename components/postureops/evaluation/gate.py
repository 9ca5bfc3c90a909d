"""The promotion gate. Rows of one person are correlated, so every test is over people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from postureops.evaluation.calibration import COVERAGE
from postureops.evaluation.policy import Gate
from postureops.evaluation.splits import cut_blocks
from postureops.tables import Floats, Ints

MIN_UNITS = 5
_FALLBACK_BLOCKS = 10


@dataclass(frozen=True)
class Verdict:
    """`reasons` are the failed tests, or all of them where none failed."""

    passed: bool
    reasons: list[str]
    figures: dict[str, float]


def predict_trivially(answers: pd.Series) -> object:
    """What a model must beat: the training rows' median score or commonest class."""
    return answers.median() if answers.name == "score" else answers.mode()[0]


def compute_errors(said: object, truth: pd.Series) -> Floats:
    """Points off for scores; for classes, 100 where wrong."""
    errors = (truth - said).abs() if truth.name == "score" else 100.0 * (truth != said)  # type: ignore[operator]
    return np.asarray(errors, float)


def judge(
    candidate: pd.DataFrame,
    champion: pd.DataFrame | None,
    trivial: object,
    truth: pd.Series,
    units: Ints,
    policy: Gate,
) -> Verdict:
    """Judge predictions on the sealed rows. `truth` is named `score` or `label`."""
    unit = " points" if truth.name == "score" else "%"
    few = len(np.unique(units)) < MIN_UNITS
    # With very few people, errors are compared over stretches of their rows instead.
    stretches = cut_blocks(units, _FALLBACK_BLOCKS) if few else units

    def compare(said: object) -> tuple[float, Floats]:
        errors = compute_errors(said, truth)
        return float(_average(errors, units).mean()), _average(errors, stretches)

    (error, mine), (floor, plain) = compare(candidate[truth.name]), compare(trivial)
    figures = {"error": error, "trivial_error": floor}
    is_lower = error <= policy.over_trivial * floor
    better = is_lower and _is_positive(plain - mine, policy)
    verb = "clearly beats" if better else "does not clearly beat"
    words = f"Its error of {error:.1f}{unit} {verb} the trivial predictor's {floor:.1f}{unit}"
    uneven = f": over only {len(mine)} sealed units, so uneven a gain could be chance"
    tests = [(better, f"{words}{uneven * (is_lower and not better)}.")]
    if champion is not None:
        bar, theirs = compare(champion[truth.name])
        figures["champion_error"] = bar
        level = error <= policy.over_champion * bar and not _is_positive(mine - theirs, policy)
        verb = "is no worse than" if level else "is worse than"
        tests.append(
            (level, f"Its error of {error:.2f}{unit} {verb} the champion's {bar:.2f}{unit}.")
        )
    tests += [] if few else [_test_calibration(candidate, truth, units, policy)]
    passed = all(held for held, _ in tests)
    untested = [f"Calibration is untested, with under {MIN_UNITS} sealed units."] * few
    return Verdict(passed, [words for held, words in tests if held == passed] + untested, figures)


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
    over = _is_positive(excess, policy)
    return not over, f"It is {'' if over else 'not '}overconfident: {words}."


def _average(values: Floats | pd.Series, units: Ints) -> Floats:
    return pd.Series(np.asarray(values, float)).groupby(units).mean().to_numpy()


def _is_positive(values: Floats, policy: Gate) -> bool:
    """A one-sided t-test that the mean is above 0."""
    if len(values) < 2:
        return False
    margin = (
        stdtrit(len(values) - 1, 1 - policy.significance) * values.std(ddof=1) / len(values) ** 0.5
    )
    return bool(values.mean() > margin)
