"""The review queue. An item is keyed by its assessment, so there is never more than one open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from postureops.errors import InputError
from postureops.vocabulary import ANSWER, fold_name, fold_term
from postureops.workspace.champions import get_champion
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry
from postureops.workspace.pseudonyms import Pseudonyms, compute_id, get_names

_MAX_TEXT = 200
_FROM_ITEM = ("model", "origin", "source", "start_step", "end_step")


def list_items(space: Workspace) -> list[dict[str, Any]]:
    """The open items, oldest day first and otherwise at random. None shows the model's estimate."""
    items = sorted(space.ledger.latest("item", "open"), key=_rank)
    people = get_names(space, "person", (item.person for item in items))
    recordings = get_names(space, "recording", (item["recording"] for item in items))
    files = get_names(space, "source", (str(item["source"]) for item in items))
    return [
        {
            "id": item["number"],
            "model": item["model"],
            "person": people.get(item.person),
            "date": item.day,
            "reason": item["reason"],
            "recording": recordings.get(item["recording"]),
            "start": item["start"],
            "end": item["end"],
            "file": files.get(str(item["source"])),
            "row": item["row"],
            "check": _get_check(item),
        }
        for item in items
    ]


def _get_check(item: Entry) -> str:
    """Ties a sheet's row to its item, since another workspace has the same numbers."""
    return f"k{compute_id('check', item.key)[:6]}"


def _rank(item: Entry) -> tuple[str, str]:
    """The first labels must be a random sample of all days."""
    return "" if item["origin"] == "cold_start" else item.day or "", compute_id(item.key)


@dataclass(frozen=True)
class Answer:
    item: int
    score: float | None = None
    label: str | None = None
    check: str | None = None  # given where the answer comes from a sheet


def decide(
    space: Workspace, answers: Sequence[Answer], by: str, new_class: bool = False
) -> list[dict[str, Any]]:
    """Record an instructor's answers, all or none. Answering again corrects one's own answer.

    A sheet's answers to items that others have closed meanwhile are skipped.
    """
    if not 0 < len(by := " ".join(by.split())) <= _MAX_TEXT:
        raise InputError(f"--by needs the instructor's name, in at most {_MAX_TEXT} characters")
    done = []
    with space.ledger.writing() as transaction:
        raters = Pseudonyms(space, "rater")
        rater, after = raters.assign(by), space.ledger.count("source", "stored")
        transaction.add(*raters.new.values())
        for answer in answers:
            item = _find_item(space, answer.item)
            key = f"{item.key}/{rater}"
            if answer.check not in (None, _get_check(item)):
                raise InputError(f"item {answer.item} is not this workspace's item of that number")
            # An item that rescoring withdrew can still be answered: a label is never wasted.
            if item.state not in ("open", "withdrawn") and not space.ledger.latest(
                "decision", "made", keys=[key]
            ):
                if answer.check is None:
                    raise InputError(f"item {answer.item} is no longer open: it was {item.state}")
                done.append({"id": answer.item, "skipped": item.state})
                continue
            said = _check_answer(space, item, answer, new_class)
            facts = {name: item[name] for name in _FROM_ITEM}
            facts |= {
                "assessment": item.key,
                "rater": rater,
                "signed_in": False,
                "after": after,
                **said,
            }
            transaction.add(
                Entry("decision", key, "made", facts, item.person, item.day), item.become("decided")
            )
            done.append({"id": answer.item, "model": item["model"], **said})
    return done


def _find_item(space: Workspace, number: int) -> Entry:
    first = space.ledger.get(number) if 0 < number < 2**31 else None
    item = space.ledger.find("item", first.key) if first and first.kind == "item" else None
    if item is None or item["number"] != number:
        raise InputError(f"there is no review item {number}; see `postureops review list`")
    return item


def _check_answer(space: Workspace, item: Entry, answer: Answer, new_class: bool) -> dict[str, Any]:
    score, label = answer.score, answer.label
    if item["model"] == "quality" and score is not None and label is None:
        if not 0 <= score <= 100:
            raise InputError(f"item {answer.item}: a score must be 0 to 100, not {score:g}")
        return {"score": float(score)}
    if (
        item["model"] == "posture"
        and score is None
        and label
        and 0 < len(fold_name(label)) <= _MAX_TEXT
    ):
        champion = get_champion(space, "posture")
        classes = {fold_term(name): name for name in (champion["classes"] if champion else ())}
        if classes and fold_term(label) not in classes and not new_class:
            raise InputError(
                f"{label!r} is not one of {', '.join(classes.values())}; see --new-class"
            )
        return {"label": classes.get(fold_term(label), " ".join(label.split()))}
    raise InputError(
        f"item {item['number']} is a {item['model']} item: give --{ANSWER[item['model']]} alone"
    )
