"""Whether a champion's inputs, abstentions or spot checks have moved since it was trained."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from postureops.datasets import parquet_store, routing, versions
from postureops.datasets.columns import select_for
from postureops.datasets.decision_tables import list_decisions
from postureops.datasets.model_tables import build_keypoints
from postureops.evaluation.calibration import COVERAGE
from postureops.evaluation.drift import compute_h, compute_shifts
from postureops.features.indicator_cache import compute_indicators
from postureops.features.quality_table import load_quality
from postureops.ledger.store import LAST_DAY, Entry
from postureops.posture.features import read_joints
from postureops.registry.champions import get_champion
from postureops.registry.model_store import load_model
from postureops.review.results import LIVE
from postureops.skeleton.joints import JOINTS
from postureops.skeleton.normalise import normalise
from postureops.vocabulary import ANSWER, KINDS
from postureops.workspace.folder import Workspace

MIN_COUNT = 30  # assessments, takes or spot checks; an effect size over fewer is mostly noise
_FACTS = ("id", "like", "date", "source")
_REFERENCE_DAYS, _SPOT_CHECKS = 30, 200
_MAX_ROWS, _FRAMES_EACH = 500_000, 20  # of keypoints, read from the latest files; kept of each take


@dataclass(frozen=True)
class Signal:
    name: str
    effect: float | None  # None where there is too little to tell
    limit: float
    words: str


def watch_drift(space: Workspace) -> dict[str, dict[str, Any]]:
    """For each champion: whether it has `drifted`, and its `signals`. A change is recorded."""
    found = {}
    for kind in KINDS:
        if champion := get_champion(space, kind):
            signals = list(_Watch(space, champion).list_signals())
            drifted = any(
                signal.effect is not None and signal.effect >= signal.limit for signal in signals
            )
            found[kind] = {
                "version": champion["version"],
                "drifted": drifted,
                "signals": list(map(asdict, signals)),
            }
            if not (last := space.ledger.find("drift", kind)) or last.payload != found[kind]:
                space.ledger.append(
                    Entry("drift", kind, "drifted" if drifted else "quiet", found[kind])
                )
    return {str(kind): facts for kind, facts in found.items()}


class _Watch:
    def __init__(self, space: Workspace, champion: Entry) -> None:
        self.space, self.champion, self.kind = space, champion, champion["model"]
        self.limits, self.profiles = space.settings.drift, space.settings.build_profiles()

    def list_signals(self) -> Iterator[Signal]:
        """The reference is its latest labelled days, and recent are the last of the rest."""
        space, champion = self.space, self.champion
        then = versions.find_version(space, str(champion["dataset_version"]))
        reference = self._load(then, champion["ledger_position"])
        recent = self._load(versions.find_version(space, None), None)
        reference = reference[reference["labelled"]]
        days = reference["date"].dropna().drop_duplicates().sort_values()
        reference = reference[_is_within(reference["date"], days[-_REFERENCE_DAYS:].min())]
        recent = recent[
            ~recent["id"].isin(reference["id"])
            & (~recent["labelled"] | (recent["source"] > _find_last_source(space, then)))
        ]
        last = recent["date"].dropna().max()
        first = (
            (date.fromisoformat(last) - timedelta(self.limits.days - 1)).isoformat()
            if isinstance(last, str)
            else None
        )
        yield from self._compare_inputs(reference, recent[_is_within(recent["date"], first)])
        yield self._compare_abstention(first)
        yield self._compare_spot_checks()

    def _load(self, version: Entry, position: int | None) -> pd.DataFrame:
        """`id`, what it is `like`, `date`, `source` and `labelled`, then what the model reads."""
        space, decisions = self.space, list_decisions(self.space, self.kind, position)
        files = routing.list_inputs(space, version, self.kind, self.profiles, position)
        files = routing.drop_decisions(files)
        table = values = pd.DataFrame()
        if files and self.kind == "quality":
            postures = compute_indicators(space, files, self.profiles)
            table = load_quality(
                space, files, decisions, postures, space.settings
            ).table.reset_index()
            table, values = (
                table.assign(like=table["person"]),
                table.reindex(columns=self.champion["indicators"]),
            )
        elif files:
            if position:
                answered = set(decisions["id"])
                files = [
                    f for f in files if f["labels"] or f["stills"] or answered & set(f["takes"])
                ]
            sizes = np.cumsum([0, *(file["rows"] for file in reversed(files))])[:-1]
            rows = parquet_store.read_files(space, files[-int((sizes < _MAX_ROWS).sum()) :])
            table = select_for(build_keypoints(rows, decisions), "posture", self.profiles)
            table = table.sample(frac=1, random_state=0).groupby("id").head(_FRAMES_EACH)
            # A week of sitting upright is no drift, so bodies are compared within their class.
            table["like"] = load_model(space, self.champion).predict(table)["label"].astype("str")
            points = normalise(read_joints(table, self.champion["posture"]["min_confidence"]))
            values = pd.DataFrame(
                points.flatten(1).numpy(), table.index, [f"{j}_{a}" for j in JOINTS for a in "xy"]
            )
        facts = table.reindex(columns=[*_FACTS, ANSWER[self.kind]])
        facts["labelled"] = facts.pop(ANSWER[self.kind]).notna()
        return pd.concat([facts.astype({"date": "str"}), values], axis=1)

    def _compare_inputs(self, reference: pd.DataFrame, recent: pd.DataFrame) -> Iterator[Signal]:
        count = min(reference["id"].nunique(), recent["id"].nunique())
        if count < MIN_COUNT:
            yield Signal("inputs", None, self.limits.shift, _tell_few(count))
            return
        people = pd.factorize(pd.concat([reference["like"], recent["like"]]))[0]
        before, after = (table.drop(columns=[*_FACTS, "labelled"]) for table in (reference, recent))
        shifts = compute_shifts(before, after, (people[: len(before)], people[len(before) :]))
        if len(shifts):
            name = str(shifts.abs().idxmax())
            words = f"{name} has moved most, by {shifts[name]:+.1f} standard deviations."
            yield Signal("inputs", round(abs(float(shifts[name])), 2), self.limits.shift, words)
        shares = {
            name: (before[name].isna().mean(), after[name].isna().mean()) for name in before.columns
        }
        name = max(shares, key=lambda name: compute_h(*shares[name]))
        words = f"{name} is missing in {shares[name][1]:.0%}, against {shares[name][0]:.0%}."
        yield Signal("missing", round(compute_h(*shares[name]), 2), self.limits.shift, words)

    def _compare_abstention(self, first: str | None) -> Signal:
        champion, days = self.champion, (first, LAST_DAY) if first else None
        results = self.space.ledger.latest("result", *LIVE, days=days, prefix=self.kind[0])
        abstained = [bool(r["cause"]) for r in results if r["model_version"] == champion["version"]]
        if len(abstained) < MIN_COUNT:
            return Signal("abstention", None, self.limits.rate, _tell_few(len(abstained)))
        usual = max(
            champion["metrics"]["abstained"], champion[self.kind]["abstention"]["review_share"]
        )
        words = f"It abstains on {fmean(abstained):.0%}, against {usual:.0%} expected."
        return Signal(
            "abstention", round(compute_h(usual, fmean(abstained)), 2), self.limits.rate, words
        )

    def _compare_spot_checks(self) -> Signal:
        after = self.space.ledger.history("model", key=self.champion.key)[0].position
        decisions = self.space.ledger.latest("decision", "made", after=after, prefix=self.kind[0])
        checks = [
            (made[ANSWER[self.kind]], made["estimate"])
            for made in decisions
            if made["origin"] == "spot_check"
            and made.payload.get("estimate")
            and made[ANSWER[self.kind]] is not None
        ][-_SPOT_CHECKS:]
        if len(checks) < MIN_COUNT:
            return Signal("spot checks", None, self.limits.rate, _tell_few(len(checks)))
        if self.kind == "quality":
            claimed, held = COVERAGE, fmean(e["low"] <= said <= e["high"] for said, e in checks)
        else:
            claimed = fmean(e["confidence"] for _, e in checks)
            held = fmean(str(e["label"]) == said for said, e in checks)
        words = f"It held on {held:.0%} of {len(checks)}, and claimed {claimed:.0%}."
        return Signal("spot checks", round(compute_h(held, claimed), 2), self.limits.rate, words)


def _is_within(days: pd.Series, first: object) -> pd.Series:
    """Undated rows always are."""
    return days.isna() | (days >= (first if isinstance(first, str) else ""))


def _find_last_source(space: Workspace, version: Entry) -> int:
    return int(
        max((n for file in versions.list_files(space, version) for n in file["sources"]), default=0)
    )


def _tell_few(count: int) -> str:
    return f"It takes {MIN_COUNT} cases to tell, and has {count}."
