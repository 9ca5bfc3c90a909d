"""Recording results, and keeping the review queue in step with them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from postureops.errors import UnknownError
from postureops.evaluation.policy import UNSURE
from postureops.hashing import draw
from postureops.ledger.store import Entry, Transaction
from postureops.registry.champions import is_paused
from postureops.vocabulary import Kind
from postureops.workspace.folder import Workspace

LIVE = ("accepted", "in_review", "reviewed")
NO_MODEL = "There is no model yet, so this needs an instructor's answer."
PAUSED = "The model is paused, so this needs an instructor's answer."
# One wording for both, or the instructor could tell a spot check from a hard case.
PICKED = "The model is unsure, or this is a routine check."


@dataclass(frozen=True)
class Prediction:
    """What scoring found for one assessment, still or episode."""

    key: str
    person: str | None
    day: str | None
    place: dict[str, Any]  # where it is: source, row, recording, and for an episode its span
    inputs: str  # a hash of everything that the estimate depends on
    answer: float | str | None  # a human's, where there is one
    estimate: dict[str, Any] = field(default_factory=dict)
    cause: str = ""
    worth: float = 0.0  # 0 to 1: how much an answer would teach the model
    given: list[float] = field(default_factory=list)  # the part of `answer` that came in files


@dataclass(frozen=True)
class Recorder:
    space: Workspace
    kind: Kind
    context: dict[str, Any]  # model_version, dataset_version, ledger_position, flow_run

    def record(self, findings: list[Prediction], replaced: list[Entry]) -> Counter[str]:
        """Append what differs from the present results, and withdraw `replaced` episodes."""
        counts: Counter[str] = Counter()
        keys, ledger = [finding.key for finding in findings], self.space.ledger
        with ledger.writing() as transaction:
            results = {entry.key: entry for entry in ledger.latest("result", *LIVE, keys=keys)}
            items = {entry.key: entry for entry in ledger.latest("item", keys=keys)}
            for finding in findings:
                item = items.get(finding.key)
                answered = finding.answer is not None or _is_settled(item, finding)
                origin, reason = (None, "") if answered else self._find_origin(finding)
                state = "reviewed" if answered else "in_review" if origin else "accepted"
                counts["scored"] += _add_result(
                    transaction, self._to_entry(finding, state, reason), results.get(finding.key)
                )
                counts["queued"] += self._update_item(transaction, finding, item, origin, reason)
            gone = replaced + ledger.latest("item", "open", keys=[entry.key for entry in replaced])
            transaction.add(*(entry.become("withdrawn") for entry in gone))
        return counts

    @cached_property
    def _excuse(self) -> str:
        return PAUSED if is_paused(self.space, self.kind) else NO_MODEL

    def _find_origin(self, finding: Prediction) -> tuple[str | None, str]:
        """Why it goes to an instructor, if it does. Spot checks are drawn before abstention."""
        if self.context["model_version"] is None:
            return "cold_start", self._excuse
        reason = PICKED if finding.cause in ("", UNSURE) else finding.cause
        settings = self.space.settings
        if draw(settings.seed, finding.key) < settings.review.spot_checks:
            return "spot_check", reason
        return ("abstention", reason) if finding.cause else (None, "")

    def _to_entry(self, finding: Prediction, state: str, reason: str) -> Entry:
        facts: dict[str, Any] = {
            "model": self.kind,
            "inputs": finding.inputs,
            "answer": finding.answer,
            "reason": reason,
        }
        facts |= {
            "estimate": finding.estimate,
            "cause": finding.cause,
            **({"given": finding.given} if finding.given else {}),
            **finding.place,
            **self.context,
        }
        return Entry("result", finding.key, state, facts, finding.person, finding.day)

    def _update_item(
        self,
        transaction: Transaction,
        finding: Prediction,
        item: Entry | None,
        origin: str | None,
        reason: str,
    ) -> bool:
        """Returns whether an item was opened."""
        is_open = item is not None and item.state == "open"
        if origin:
            number = (
                item["number"] if item and item.state != "retracted" else transaction.next_position
            )
            # A spot check takes a place among the hard cases, at random.
            worth = draw(finding.key) / 2 if origin == "spot_check" else finding.worth
            today = self.space.now.date().isoformat()
            facts = {
                "model": self.kind,
                "number": number,
                "origin": origin,
                "reason": reason,
                "worth": round(worth, 3),
                "opened": item.payload.get("opened", item.at) if item else today,
                **finding.place,
            }
            if not (item and is_open and item.payload == facts):
                transaction.add(
                    Entry("item", finding.key, "open", facts, finding.person, finding.day)
                )
        elif item and is_open:
            transaction.add(item.become("withdrawn"))
        return bool(origin) and not is_open


def find_result(space: Workspace, reference: str) -> Entry:
    """By the id that reports show."""
    found = re.fullmatch(r"r(\d{1,9})", reference.strip().lower())
    result = found and space.ledger.get(int(found[1]))
    if not result or result.kind != "result":
        raise UnknownError(f"there is no result {reference}")
    return result


def _is_settled(item: Entry | None, finding: Prediction) -> bool:
    """What was found unusable is judged afresh once new data has come."""
    if item is None or item.state != "decided":
        return False
    return not item.payload.get("unusable") or item["source"] == finding.place["source"]


def _add_result(transaction: Transaction, new: Entry, old: Entry | None) -> bool:
    same = ("inputs", "model_version", "source", "answer")
    if old and old.state == new.state and all(old[name] == new[name] for name in same):
        return False
    transaction.add(new)
    return True
