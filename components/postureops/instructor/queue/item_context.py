"""What an instructor is shown of an item. The model's estimate comes only after their answer."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from postureops.datasets.spellings import Terms
from postureops.identity.actors import Actor
from postureops.instructor.progress.gradebook import RECENT, WORDS, Gradebook
from postureops.instructor.progress.person import name_indicator, to_values
from postureops.ledger.store import Entry
from postureops.posture.settings import RULES
from postureops.registry.champions import get_champion
from postureops.review.answers import find_rater
from postureops.review.queue import describe_items, find_item
from postureops.vocabulary import fold_term
from postureops.workspace.folder import Workspace


@dataclass(frozen=True)
class Comparison:
    """An indicator on the day, beside the person's earlier days."""

    key: str
    name: str
    value: float | None
    earlier: list[float | None]
    why_missing: str

    @property
    def usual(self) -> float | None:
        known = [value for value in self.earlier if value is not None]
        return median(known) if known else None


def compare_indicators(book: Gradebook, item: Entry) -> list[Comparison]:
    book.refresh()
    table = book.get_indicators(item.person)
    if item.key not in table.index:
        return []
    day, is_earlier = table.loc[[item.key]], table["date"] < (item.day or "") * bool(item.person)
    earlier, missing = table[is_earlier].tail(RECENT), day["missing"].iloc[0]
    excuses = dict(part.partition(" ")[::2] for part in str(missing).split("; "))
    return [
        Comparison(
            name,
            name_indicator(name),
            to_values(day[name])[0],
            earlier=to_values(earlier[name]),
            why_missing=excuses.get(name) or "has no value",
        )
        for name in table.columns.drop(WORDS)
        if table[name].notna().any() or name in excuses
    ]


def list_classes(space: Workspace) -> list[str]:
    """The champion's and the files', or else the rules'; then what only instructors have used."""
    champion, decisions = get_champion(space, "posture"), space.ledger.latest("decision", "made")
    names = [*(champion["classes"] if champion else ()), *Terms(space).list_used("label")]
    names = names or [rule.label for rule in reversed(RULES)]
    names += dict.fromkeys(made.payload.get("label") for made in decisions)
    classes: dict[str, str] = {}
    for name in filter(None, names):
        classes.setdefault(fold_term(name), name)
    return list(classes.values())


def reveal(space: Workspace, actor: Actor, number: int) -> dict[str, Any] | None:
    """The actor's answer beside the model's estimate, if they have answered."""
    item = find_item(space, number, actor)
    keys = [f"{item.key}/{find_rater(space, actor)}"]
    for mine in space.ledger.latest("decision", "made", keys=keys):
        said = {name: mine.payload.get(name) for name in ("score", "label", "unusable", "estimate")}
        return describe_items(space, [item])[0] | said
    return None
