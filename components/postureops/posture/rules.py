"""Ordered geometric rules: the first that holds names a class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from postureops.posture.settings import Measure, Rule
from postureops.skeleton.joints import INDEX
from postureops.tables import Floats, Ints
from postureops.vocabulary import fold_term


@dataclass(frozen=True)
class _Measure:
    words: str
    unit: str
    symbol: str
    compute: Callable[[Floats], Floats]


def _pair(joints: Floats, part: str) -> Floats:
    return np.stack([joints[:, INDEX[f"{side}_{part}"]] for side in ("left", "right")])


def _height(joints: Floats, part: str) -> Floats:
    """The mean y of a pair, or the y of the one that is seen."""
    ys = _pair(joints, part)[..., 1]
    return np.asarray((np.fmin(*ys) + np.fmax(*ys)) / 2)


def _slope(across: Floats, along: Floats) -> Floats:
    return np.degrees(np.arctan2(np.abs(across), along))


def _hand_to_face(joints: Floats) -> Floats:
    return np.asarray(np.fmin(*np.hypot(*(_pair(joints, "wrist") - joints[:, INDEX["nose"]]).T).T))


def _trunk_lean(joints: Floats) -> Floats:
    x, y = (joints[:, INDEX["neck"]] - _pair(joints, "hip").mean(0)).T
    return _slope(x, -y)


def _shoulder_tilt(joints: Floats) -> Floats:
    x, y = np.subtract(*_pair(joints, "shoulder")).T
    return _slope(y, np.abs(x))


_TORSOS = " torsos"
MEASURES: dict[Measure, _Measure] = {
    "head_drop": _Measure(
        "nose below shoulders",
        _TORSOS,
        "delta1",
        lambda joints: joints[:, INDEX["nose"], 1] - _height(joints, "shoulder"),
    ),
    "hand_to_face": _Measure("wrist to nose", _TORSOS, "s", _hand_to_face),
    "knee_drop": _Measure(
        "knees below hips",
        _TORSOS,
        "delta2",
        lambda joints: _height(joints, "knee") - _height(joints, "hip"),
    ),
    "hand_height": _Measure(
        "wrist above shoulders",
        _TORSOS,
        "hand_height",
        lambda joints: _height(joints, "shoulder") - np.fmin(*_pair(joints, "wrist")[..., 1]),
    ),
    "trunk_lean": _Measure("trunk lean", "°", "trunk_lean", _trunk_lean),
    "shoulder_tilt": _Measure("shoulder tilt", "°", "shoulder_tilt", _shoulder_tilt),
}


def select_rules(rules: Sequence[Rule], classes: Sequence[str]) -> tuple[Rule, ...]:
    """The rules whose class exists, in the data's spelling; none if no measure is left."""
    spelling = {fold_term(name): name for name in classes}
    found = [
        replace(rule, label=spelling[fold_term(rule.label)])
        for rule in rules
        if fold_term(rule.label) in spelling
    ]
    return tuple(found) if any(rule.measure for rule in found) else ()


def measure_rules(rules: Sequence[Rule], joints: Floats) -> Floats:
    """(rules, rows): each rule's measure on normalised joints, NaN where its joints are unseen."""
    values = np.full((len(rules), len(joints)), np.nan)
    for number, rule in enumerate(rules):
        if rule.measure:
            values[number] = MEASURES[rule.measure].compute(joints)
    return values


def fire_rules(rules: Sequence[Rule], values: Floats, thresholds: Floats) -> Ints:
    """(..., rows): the first rule that holds under each of `thresholds` (..., rules), or -1."""
    fired = np.full((*thresholds.shape[:-1], values.shape[1]), -1, np.int16)
    for number, rule in reversed(list(enumerate(rules))):
        if rule.measure:
            compare = np.greater if rule.comparison == ">" else np.less
            holds = compare(values[number], thresholds[..., number, None])
        else:
            holds = ~np.isnan(values).all(0)
        np.copyto(fired, number, where=holds)
    return fired.astype(np.intp)


def describe_rule(rule: Rule, value: float) -> str:
    if not rule.measure:
        return f"Rule {rule.label}: no other rule holds"
    measure = MEASURES[rule.measure]
    return (
        f"Rule {rule.label}: {measure.words} {value:.2f}{measure.unit} "
        f"{rule.comparison} {rule.threshold:.2f}"
    )


def name_thresholds(rules: Sequence[Rule]) -> dict[str, int]:
    """The paper's symbol for each threshold, with its rule's number."""
    names: dict[str, int] = {}
    for number, rule in enumerate(rules):
        if rule.measure:
            symbol = MEASURES[rule.measure].symbol
            names[f"{symbol}_{number + 1}" if symbol in names else symbol] = number
    return names
