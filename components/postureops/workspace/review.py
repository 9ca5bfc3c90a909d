"""The review queue. An item is keyed by its assessment, so there is never more than one open."""

from collections.abc import Collection
from typing import Any

from postureops.errors import InputError
from postureops.vocabulary import ANSWER, fold_name, fold_term
from postureops.workspace.champions import get_champion
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry
from postureops.workspace.pseudonyms import Pseudonyms, compute_id, get_names

_MAX_TEXT = 200


def find_open(space: Workspace, keys: Collection[str]) -> dict[str, Entry]:
    return {item.key: item for item in space.ledger.latest("item", "open") if item.key in keys}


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
        }
        for item in items
    ]


def _rank(item: Entry) -> tuple[str, str]:
    """The first labels must be a random sample of all days."""
    return "" if item["origin"] == "cold_start" else item.day or "", compute_id(item.key)


def decide(
    space: Workspace,
    number: int,
    by: str,
    score: float | None = None,
    label: str | None = None,
    new_class: bool = False,
) -> dict[str, Any]:
    """Record an instructor's answer. The same instructor may answer again, to correct it."""
    if not 0 < len(by := " ".join(by.split())) <= _MAX_TEXT:
        raise InputError(f"--by needs the instructor's name, in at most {_MAX_TEXT} characters")
    with space.ledger.writing() as transaction:
        item = _find_item(space, number)
        raters = Pseudonyms(space, "rater")
        key = f"{item.key}/{raters.assign(by)}"
        if item.state != "open" and not space.ledger.find("decision", key):
            raise InputError(f"item {number} is no longer open: it was {item.state}")
        answer = _check_answer(space, item, score, label, new_class)
        facts = {
            name: item[name] for name in ("model", "origin", "source", "start_step", "end_step")
        }
        facts |= {"assessment": item.key, "rater": raters.assign(by), "signed_in": False, **answer}
        decision = Entry("decision", key, "made", facts, item.person, item.day)
        transaction.add(*raters.new.values(), decision, item.become("decided"))
    return {"id": number, "model": item["model"], **answer}


def _find_item(space: Workspace, number: int) -> Entry:
    first = space.ledger.get(number) if 0 < number < 2**31 else None
    item = space.ledger.find("item", first.key) if first and first.kind == "item" else None
    if item is None or item["number"] != number:
        raise InputError(f"there is no review item {number}; see `postureops review list`")
    return item


def _check_answer(
    space: Workspace, item: Entry, score: float | None, label: str | None, new_class: bool
) -> dict[str, Any]:
    if item["model"] == "quality" and score is not None and label is None:
        if not 0 <= score <= 100:
            raise InputError(f"a score must be 0 to 100, not {score:g}")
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
