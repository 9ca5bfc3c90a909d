"""Instructors' decisions. Each rater's is an entry of its own, so none overwrites another's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from postureops.errors import ConflictError, InputError, UnknownError
from postureops.hashing import draw
from postureops.identity.actors import MAX_NOTE, Actor, check_text
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ledger.store import Entry, Transaction
from postureops.people.groups import check_reach
from postureops.registry.champions import get_champion
from postureops.review import claims
from postureops.review.queue import find_item, get_check, wants_opinion
from postureops.review.results import LIVE, find_result
from postureops.vocabulary import ANSWER, INDICATORS, fold_term
from postureops.workspace.folder import Workspace

_PLACE = ("model", "source", "start_step", "end_step")
_ESTIMATE = ("score", "low", "high", "label", "confidence")


@dataclass(frozen=True)
class Answer:
    item: int
    score: float | None = None
    label: str | None = None
    check: str | None = None  # given where the answer comes from a sheet
    unusable: bool = False
    note: str = ""
    marks: Mapping[str, float] = field(default_factory=dict)


def find_rater(space: Workspace, actor: Actor) -> str | None:
    rater = Pseudonyms(space, "rater").find(actor.name)
    return rater.key if rater else None


def decide(
    space: Workspace, answers: Sequence[Answer], actor: Actor, new_class: bool = False
) -> list[dict[str, Any]]:
    """Record an instructor's answers, all or none. Answering again corrects one's own answer.

    A sheet's answers to items that others have closed meanwhile are skipped.
    """
    with space.ledger.writing() as transaction:
        desk = _AnswerWriter(space, transaction, actor)
        return [desk.answer(answer, new_class) for answer in answers]


def undo(space: Workspace, number: int, actor: Actor) -> Entry:
    """Take back one's own answer. The item opens again unless somebody else has answered too."""
    with space.ledger.writing() as transaction:
        item, rater = find_item(space, number, actor), find_rater(space, actor)
        mine = space.ledger.find("decision", f"{item.key}/{rater}")
        if not mine or mine.state != "made" or mine["origin"] == "override":
            raise ConflictError(f"you have no answer to item {number} to take back")
        others = [d for d in _list_decisions(space, item) if d.key != mine.key]
        raters = [decision["rater"] for decision in others]
        transaction.add(mine.become("withdrawn"))
        result = space.ledger.find("result", item.key)
        is_given = bool(result and result.payload.get("given"))
        if item.state == "decided":
            state = "decided" if others else "answered" if is_given else "open"
            transaction.add(item.become(state, raters=raters, unusable=False))
        if result and result.state == "reviewed":
            state = "reviewed" if others or is_given else "in_review"
            transaction.add(result.become(state, answer=None, reason=item["reason"]))
    return mine


def override(space: Workspace, reference: str, answer: Answer, actor: Actor) -> dict[str, Any]:
    """Replace a published score or class, and everybody's answers to it. `note` is the reason."""
    check_text(answer.note, "the reason for an override", MAX_NOTE)
    with space.ledger.writing() as transaction:
        named = find_result(space, reference)
        check_reach(space, actor, named.person, f"result {reference}")
        result, item = (space.ledger.find(kind, named.key) for kind in ("result", "item"))
        if not result or result.state not in LIVE:
            raise UnknownError(f"result {reference} was withdrawn")
        if item and item.state == "open":
            raise ConflictError(f"{reference} is not published: answer item {item['number']}")
        desk = _AnswerWriter(space, transaction, actor)
        said = _check_answer(space, result, answer, new_class=False)
        earlier = [d for d in _list_decisions(space, result) if d["origin"] == "override"]
        transaction.add(*(decision.become("withdrawn") for decision in earlier))
        if item and item.payload.get("second"):
            transaction.add(item.become(item.state, second=False))
        desk.record(result, "override", said, answer.note)
    return {"id": reference, "model": result["model"], **said}


class _AnswerWriter:
    """One rater's answers within one transaction."""

    def __init__(self, space: Workspace, transaction: Transaction, actor: Actor) -> None:
        self.space, self.transaction, self.actor = space, transaction, actor
        raters = Pseudonyms(space, "rater")
        self.rater, self.after = raters.assign(actor.name), space.ledger.count("source", "stored")
        transaction.add(*raters.new.values())

    def answer(self, answer: Answer, new_class: bool) -> dict[str, Any]:
        space, item = self.space, find_item(self.space, answer.item, self.actor)
        if answer.check not in (None, get_check(item)):
            raise InputError(f"item {answer.item} is not this workspace's item of that number")
        mine = space.ledger.find("decision", f"{item.key}/{self.rater}")
        if not self._may_answer(item, mine):
            if answer.check is None:
                raise ConflictError(f"item {answer.item} is no longer open: it was {item.state}")
            return {"id": answer.item, "skipped": item.state}
        if space.ledger.latest("decision", "made", keys=[f"{item.key}/{self.rater}/override"]):
            raise ConflictError(f"you have overridden item {answer.item}; override it again")
        said = _check_answer(space, item, answer, new_class)
        # Whoever answered in the web app has seen the estimate since, so is no longer blind.
        seen = (
            {"blind": mine.payload.get("blind", mine[ANSWER[item["model"]]])}
            if mine and mine["signed_in"] and mine["estimate"]
            else {}
        )
        origin = "abstention" if seen and item["origin"] == "spot_check" else item["origin"]
        self.record(item, origin, said | seen, answer.note)
        raters = [*item.payload.get("raters", ()), self.rater] * (item.state == "decided")
        second = draw(space.settings.seed, item.key, 2) < space.settings.review.second_opinions
        decided = item.become(
            "decided",
            raters=list(dict.fromkeys(raters or [self.rater])),
            second=second and not answer.unusable,
            unusable=answer.unusable,
        )
        self.transaction.add(decided)
        return {"id": answer.item, "model": item["model"], **said}

    def record(self, subject: Entry, origin: str, said: dict[str, Any], note: str) -> None:
        """A note is an entry of its own, so that erasure can take it and leave the answer."""
        key = f"{subject.key}/{self.rater}" + "/override" * (origin == "override")
        result = self.space.ledger.find("result", subject.key)
        estimate = result["estimate"] if result else {}
        facts = {name: subject[name] for name in _PLACE} | {
            "origin": origin,
            "assessment": subject.key,
            "rater": self.rater,
            "signed_in": self.actor.signed_in,
            "after": self.after,
            "estimate": {name: estimate[name] for name in _ESTIMATE if name in estimate},
            **said,
        }
        self.transaction.add(Entry("decision", key, "made", facts, subject.person, subject.day))
        text = check_text(note, "a note", MAX_NOTE) if note.strip() else ""
        if text or self.space.ledger.find("note", key):
            noted = Entry("note", key, "written", {"text": text}, subject.person, subject.day)
            self.transaction.add(noted)

    def _may_answer(self, item: Entry, mine: Entry | None) -> bool:
        """A label is never wasted: not if rescoring withdrew the item, nor if two had it open."""
        if item.state in ("open", "withdrawn") or (mine and mine.state == "made"):
            return True
        return (
            item.state == "decided"
            and self.actor.signed_in
            and (
                wants_opinion(item, self.rater)
                or claims.has_opened(self.space, self.actor, item["number"])
            )
        )


def _list_decisions(space: Workspace, subject: Entry) -> list[Entry]:
    return space.ledger.latest("decision", "made", prefix=f"{subject.key}/")


def _check_answer(space: Workspace, item: Entry, answer: Answer, new_class: bool) -> dict[str, Any]:
    kind, score, label = item["model"], answer.score, answer.label
    if answer.unusable and score is None and label is None:
        return {ANSWER[kind]: None, "unusable": True}
    if kind == "quality" and score is not None and label is None and not answer.unusable:
        known = {*INDICATORS, *space.settings.indicators}
        if unknown := set(answer.marks) - known:
            raise InputError(f"{min(unknown)!r} is not one of this workspace's indicators")
        marks = {name: _check_score(mark, "mark", answer) for name, mark in answer.marks.items()}
        return {
            "score": _check_score(score, "score", answer),
            **({"marks": marks} if marks else {}),
        }
    if kind == "posture" and score is None and label and not answer.unusable:
        label, champion = check_text(label, "a class"), get_champion(space, "posture")
        classes = {fold_term(name): name for name in (champion["classes"] if champion else ())}
        if classes and fold_term(label) not in classes and not new_class:
            raise InputError(
                f"{label!r} is not one of {', '.join(classes.values())}; see --new-class"
            )
        return {"label": classes.get(fold_term(label), label)}
    raise InputError(f"that is a {kind} item: give --{ANSWER[kind]} alone")


def _check_score(value: float, what: str, answer: Answer) -> float:
    if not 0 <= value <= 100:
        where = f"item {answer.item}: " * bool(answer.item)
        raise InputError(f"{where}a {what} must be 0 to 100, not {value:g}")
    return float(value)
