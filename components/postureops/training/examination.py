"""The predictions that the gate judges: on sealed people, and at a small site on the others too."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from postureops import progress
from postureops.bayes.model import Model
from postureops.datasets import versions
from postureops.errors import InputError
from postureops.evaluation import gate
from postureops.evaluation.splits import FOLDS, Units, hold_out
from postureops.ledger.store import Entry
from postureops.registry import model_store
from postureops.tables import Flags, is_unbiased
from postureops.training.plan import Plan
from postureops.training.table import TrainingTable
from postureops.vocabulary import ANSWER

_FIRST_LOOK = 0.2  # of the gate's significance; cross-validation gets the rest


@dataclass(frozen=True)
class Examination:
    judged: Flags  # which rows of the training table
    out: pd.DataFrame
    truth: pd.Series
    verdict: gate.Verdict


def examine(plan: Plan, data: TrainingTable, model: Model) -> Examination:
    """Judge a candidate. A few sealed people decide only a plain win; else all people do."""
    policy, answers = plan.settings.gate, data.rows[ANSWER[plan.kind]]
    fair = data.usable & is_unbiased(data.rows)
    theirs, notes = _ask_champion(plan, data, fair)

    def predict(model: Model, rows: Flags, learnt: Flags) -> pd.DataFrame:
        trivial = gate.predict_trivially(answers[data.usable & learnt])
        out = data.predict(model, rows & fair)
        return out.assign(trivial=pd.Series([trivial] * len(out), out.index))

    def judge(parts: list[pd.DataFrame], significance: float, how: str) -> Examination:
        out = pd.concat(parts).sort_index()
        judged = data.rows.index.isin(out.index)
        trivial, truth, units = out.pop("trivial"), answers[judged], data.units.codes[judged]
        labels = data.count_labels(judged)
        evidence = gate.Evidence(out, theirs, trivial, truth, units, data.units.level, labels)
        verdict = gate.judge(evidence, policy, significance)
        abstains = out["abstain"].mean()
        basis = f"Judged on {labels:,} labels from {how}, where it abstains on {abstains:.0%}."
        return Examination(judged, out, truth, verdict.add_notes(*notes, basis))

    sealed = data.sealed & fair
    count = len(np.unique(data.units.codes[sealed]))
    on_sealed = [predict(model, data.sealed, ~data.sealed)] if count else []
    who = _count_units(count, data.units.level, "sealed ")
    has_labels = data.count_labels(sealed) >= policy.min_sealed_labels
    if has_labels and count >= policy.cross_validate_under:
        return judge(on_sealed, policy.significance, who)
    if has_labels and count >= gate.MIN_UNITS:
        first = judge(on_sealed, _FIRST_LOOK * policy.significance, who)
        if first.verdict.passed:
            return first

    others = []
    for number, fold in enumerate(folds := _cut_folds(data, plan.settings.seed), 1):
        if (fold & fair).any():
            with progress.renamed(f"Cross-validating {plan.kind}, {number} of {len(folds)}"):
                learnt = ~data.sealed & ~fold
                others.append(predict(data.plan_training(plan, learnt).run(), fold, learnt))
    tested = len(np.unique(data.units.codes[fair & ~data.sealed]))
    how = f"{who} and {tested:,} more by cross-validation"
    return judge(on_sealed + others, (1 - _FIRST_LOOK) * policy.significance, how)


def _cut_folds(data: TrainingTable, seed: int) -> list[Flags]:
    """Deal the people who are not sealed, or whatever stands in for people, into folds."""
    rows = ~data.sealed & data.usable
    codes, names = pd.factorize(data.units.codes[rows])
    held_out = hold_out(Units(codes, ""), np.zeros(len(codes), int), min(FOLDS, len(names)), seed)
    return [np.isin(data.units.codes, data.units.codes[rows][fold]) for fold in held_out]


def _ask_champion(
    plan: Plan, data: TrainingTable, fair: Flags
) -> tuple[pd.DataFrame | None, list[str]]:
    """The champion's predictions for the people it never learnt from, or why it sets no bar."""
    if plan.champion is None:
        return None, []
    if plan.is_tainted:
        return None, ["The champion learnt from somebody who was erased, so it sets no bar."]
    if plan.is_outdated:
        return None, [
            "The champion learnt from an earlier release's measurements, so it sets no bar."
        ]
    champion = model_store.load_model(plan.space, plan.champion)
    if not champion.reads_any(data.rows):
        return None, ["The champion reads none of today's indicators, so it sets no bar."]
    people = data.rows["person"]
    is_new = (people.notna() & ~people.isin(_list_people(plan, plan.champion))).to_numpy()
    unseen = fair & (data.sealed | is_new)
    if not unseen.any():
        raise InputError("to compare it with the champion, label a sealed person or a new one")
    return data.predict(champion, unseen), []


def _list_people(plan: Plan, model: Entry) -> set[str | None]:
    version = versions.find_version(plan.space, str(model["dataset_version"]))
    return {file.person for file in versions.list_files(plan.space, version)}


def _count_units(count: int, level: str, adjective: str) -> str:
    return f"{count:,} {adjective}{'person' if count == 1 and level == 'people' else level}"
