"""The review queue. An item is keyed by its assessment, so there is never more than one open."""

from datetime import date
from functools import lru_cache
from typing import Any

from postureops.errors import UnknownError
from postureops.hashing import compute_id, draw
from postureops.identity.actors import Actor
from postureops.identity.pseudonyms import get_names
from postureops.ledger.store import Entry
from postureops.people.groups import check_reach
from postureops.workspace.folder import Workspace

_WORTH_OF_A_DAY = 0.05  # what waiting adds, so that nothing carries over for ever


def list_items(space: Workspace) -> list[dict[str, Any]]:
    """The open items, most useful first."""
    return describe_items(space, sorted(space.ledger.latest("item", "open"), key=rank))


def describe_items(space: Workspace, items: list[Entry]) -> list[dict[str, Any]]:
    """Nothing here shows the model's estimate, or tells a spot check from a hard case."""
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
            "check": get_check(item),
        }
        for item in items
    ]


def find_item(space: Workspace, number: int, actor: Actor) -> Entry:
    first = space.ledger.get(number) if 0 < number < 2**31 else None
    item = space.ledger.find("item", first.key) if first and first.kind == "item" else None
    if item is None or item["number"] != number:
        raise UnknownError(f"there is no review item {number}")
    check_reach(space, actor, item.person, f"review item {number}")
    return item


def get_check(item: Entry) -> str:
    """Ties a sheet's row to its item, since another workspace has the same numbers."""
    return f"k{compute_id('check', item.key)[:6]}"


def rank(item: Entry) -> float:
    """The lowest comes first. The first labels must be a random sample of all days."""
    facts = item.payload
    return _rank(item.key, facts["origin"], facts.get("worth", 0.0), facts.get("opened", item.at))


@lru_cache(2**18)
def _rank(key: str, origin: str, worth: float, opened: str) -> float:
    if origin == "cold_start":
        return draw(key)
    return _WORTH_OF_A_DAY * date.fromisoformat(opened[:10]).toordinal() - worth + draw(key) / 1e4


def wants_opinion(item: Entry, rater: str | None) -> bool:
    """Whether it waits for a second, blind answer that this rater could give."""
    raters = item.payload.get("raters", ())
    return bool(item.payload.get("second")) and len(raters) == 1 and rater not in raters
