"""What the posture studies look at besides the arms' own figures."""

import copy
import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageDraw, ImageFont

from postureops.bayes.loop import seeded
from postureops.posture.features import read_joints
from postureops.posture.jitter import Jitterer
from postureops.posture.model import PostureModel
from postureops.posture.rules import measure_rules, name_thresholds, select_rules
from postureops.posture.settings import RULES, Jitter, Rule
from postureops.reports.page import Section
from postureops.reports.plots import render
from postureops.reports.skeletons import draw_body, fit_into
from postureops.skeleton.joints import JOINTS
from postureops.skeleton.normalise import normalise
from postureops.studies.design import Trial
from postureops.studies.summaries import plot_arms, plot_lines, tabulate

STILL = Jitter(0, 0, 0, 0, 0, 0)
_JITTERS = {
    "clean": STILL,
    "geometric": replace(STILL, rotation=10, stretch=0.15),
    "occlusion": replace(STILL, joint_dropout=0.1, region_dropout=0.15),
    "keypoint noise": replace(STILL, noise=0.05),
    "all": Jitter(10, 0.15, 0.05, 0.1, 0.15, 0),
}
_LAMBDAS = (0, 0.05, 0.1, 0.2, 0.5, 1, 2, 3)
_SHIFTS = (-0.4, -0.2, -0.1, 0, 0.1, 0.2, 0.4)
_ALONE = 1000  # a λ at which only the rules speak
_TILE, _ACROSS, _SHOWN = 280, 4, 8


def _with_models(trials: list[Trial]) -> Iterator[tuple[Trial, PostureModel, torch.Tensor]]:
    for trial in trials:
        if isinstance(model := trial.model, PostureModel):
            yield trial, model, normalise(read_joints(trial.rows, model.settings.min_confidence))


def _judge(trial: Trial, model: PostureModel, rules: tuple[Rule, ...], strength: float) -> float:
    changed = copy.copy(model)
    changed.fitted = replace(model.fitted, rules=rules, strength=strength)
    return float((changed.predict(trial.rows)["label"] == trial.truth).mean())


def vary_rules(trials: list[Trial], simulated: bool) -> Iterator[Section]:
    strengths, shifts = [], []
    for trial, model, joints in _with_models(trials):
        if not (rules := model.fitted.rules):
            yield Section("No rule applies", ("None of the rules names a class of this data.",))
            return
        values = pd.DataFrame(measure_rules(rules, joints.double().numpy()).T)
        sides = np.array([1 if rule.comparison == ">" else -1 for rule in rules])
        adaptive = (values.mean() + sides * values.std() / 2).fillna(0)
        choices = {
            "searched": rules,
            "published": select_rules(RULES, model.fitted.classes),
            "adaptive": tuple(
                replace(rule, threshold=t) for rule, t in zip(rules, adaptive, strict=True)
            ),
        }
        for (name, chosen), strength in product(choices.items(), (*_LAMBDAS, _ALONE)):
            strengths.append(
                {
                    "thresholds": name,
                    "λ": strength,
                    "accuracy": _judge(trial, model, chosen, strength),
                }
            )
        for (name, number), shift in product(name_thresholds(rules).items(), _SHIFTS):
            moved = tuple(
                replace(r, threshold=r.threshold + shift * (n == number))
                for n, r in enumerate(rules)
            )
            shifts.append(
                {
                    "threshold": name,
                    "shift": shift,
                    "accuracy of the rules alone": _judge(trial, model, moved, _ALONE),
                }
            )
    table = tabulate(strengths, ["thresholds", "λ"])
    plot = partial(plot_lines, table[table["λ"] < _ALONE], "λ", "accuracy", "thresholds")
    wide = table.pivot_table("accuracy", "thresholds", "λ").rename(
        columns=lambda x: "rules alone" if x == _ALONE else f"λ = {x:g}"
    )
    note = "Accuracy. Adaptive thresholds lie half a standard deviation from the test rows' mean."
    yield Section(
        "The rules' weight",
        (note,),
        wide.reset_index(),
        (render(plot, "Accuracy against λ", simulated),),
    )
    plot = partial(
        plot_lines,
        tabulate(shifts, ["threshold", "shift"]),
        "shift",
        "accuracy of the rules alone",
        "threshold",
    )
    yield Section(
        "Each threshold, moved from where the search put it",
        images=(render(plot, "Threshold sensitivity", simulated),),
    )


def shake(trials: list[Trial], simulated: bool) -> Iterator[Section]:
    records = []
    for (trial, model, joints), (name, jitter) in product(
        list(_with_models(trials)), _JITTERS.items()
    ):
        with seeded(trial.seed):
            maybe_stale = Jitterer(jitter)(joints, torch.zeros(len(joints), dtype=torch.bool))
        rows = pd.DataFrame(
            maybe_stale.flatten(1).numpy(),
            trial.rows.index,
            [f"{j}_{a}" for j in JOINTS for a in "xy"],
        )
        out = model.predict(rows)
        right = out["label"] == trial.truth
        figures = {
            "accuracy": right.mean(),
            "abstained": out["abstain"].mean(),
            "accuracy_accepted": right[~out["abstain"]].mean(),
        }
        records.append({"arm": f"{trial.arm.name}: {name}", **figures})
    plot = render(
        partial(plot_arms, pd.DataFrame(records), "accuracy"), "Accuracy under jitter", simulated
    )
    note = (
        "Test rows are turned by about 10° and stretched, lose joints and regions, "
        "or get 0.05 torsos of noise. Brightness cannot reach keypoints."
    )
    yield Section("Jittered test rows", (note,), tabulate(records, ["arm"]), (plot,))


def show_failures(trials: list[Trial], simulated: bool) -> Iterator[Section]:
    parts = []
    for trial, _, joints in _with_models(trials):
        ranked = np.sort(trial.out.filter(regex="^p_").to_numpy())
        parts.append(
            trial.out.assign(
                truth=trial.truth, margin=ranked[:, -1] - ranked[:, -2], joints=list(joints.numpy())
            )
        )
    cases = pd.concat(parts).assign(wrong=lambda rows: rows["label"] != rows["truth"])
    bands = pd.cut(
        cases["margin"],
        [0, 0.2, 0.5, 0.8, 0.95, 1],
        include_lowest=True,
        labels=["0 to 0.2", "to 0.5", "to 0.8", "to 0.95", "to 1"],
    )
    table = cases.groupby(bands).agg(
        rows=("wrong", "size"),
        errors=("wrong", "sum"),
        error_rate=("wrong", "mean"),
        abstained=("abstain", "mean"),
    )
    yield Section(
        "Errors by margin",
        ("The margin is the gap between the two likeliest classes.",),
        table.reset_index(),
    )
    errors = cases[cases["wrong"]].sort_values("margin")
    if len(errors):
        yield Section("The most confident errors", images=_draw_cases(errors[::-1][:_SHOWN]))
        yield Section("The closest calls that went wrong", images=_draw_cases(errors[:_SHOWN]))


def _draw_cases(cases: pd.DataFrame) -> tuple[bytes, ...]:
    """Sheets of four, with the left side orange."""
    sheets = [
        Image.new("RGB", (2 * _TILE, 2 * _TILE), "#20242b") for _ in range(0, len(cases), _ACROSS)
    ]
    for number, case in enumerate(cases.to_dict("records")):
        sheet, corner = sheets[number // _ACROSS], _TILE * np.array([number % 2, number // 2 % 2])
        draw_body(
            sheet, fit_into(case["joints"][None], _TILE, _TILE - 44)[0] + corner + np.array([0, 44])
        )
        words = f"labelled {case['truth']}\nsaid {case['label']}, margin {case['margin']:.2f}"
        ImageDraw.Draw(sheet).text(
            (corner + 8).tolist(), words, "white", ImageFont.load_default(14)
        )
    files = [io.BytesIO() for _ in sheets]
    for sheet, file in zip(sheets, files, strict=True):
        sheet.save(file, "png")
    return tuple(file.getvalue() for file in files)
