"""How a group is doing: who is declining, who is missing, and who is waiting."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, sqrt

from postureops.identity.actors import Actor
from postureops.instructor.progress.blinding import list_blind, withhold_days
from postureops.instructor.progress.gradebook import Day, Gradebook
from postureops.ledger.store import Entry
from postureops.people.groups import get_group, is_vacant, list_reached
from postureops.vocabulary import fold_name, fold_term

LATELY = 5  # scores
MIN_DROP = 5.0  # points
MISSED = 3  # of the group's latest days


@dataclass(frozen=True)
class Progress:
    key: str
    name: str
    days: list[Day]
    change: float | None

    @property
    def latest(self) -> Day | None:
        return next((day for day in reversed(self.days) if day.score is not None), None)


@dataclass(frozen=True)
class Standing(Progress):
    declining: bool
    held: bool  # not on the roster
    last_seen: str
    missed: int  # how many of the group's days have passed since
    waiting: int

    @property
    def missing(self) -> bool:
        return self.missed >= MISSED

    @property
    def scores(self) -> list[float | None]:
        return [day.score for day in self.days]


def list_groups(book: Gradebook, actor: Actor) -> dict[str, list[Standing]]:
    """The actor's groups by name, with "" for people who have none. Those to look at come first."""
    space, members = book.space, defaultdict[str, list[Entry]](list)
    book.refresh()
    spellings: dict[str, str] = {}
    for person in list_reached(space, actor).values():
        if not is_vacant(person):
            group = get_group(person) or ""
            members[spellings.setdefault(fold_term(group), group)].append(person)
    waiting = Counter(item.person for item in space.ledger.latest("item", "open"))
    blind = list_blind(space, actor)
    return {
        group: _assess_group(book, members[group], waiting, blind)
        for group in sorted(members, key=lambda group: (not group, fold_name(group)))
    }


def measure_change(scores: Sequence[float]) -> tuple[float | None, bool]:
    """The last few scores' mean less that of those before, and whether it is a clear decline."""
    before, lately = scores[:-LATELY], scores[-LATELY:]
    if len(before) < 3:
        return None, False
    means = [fsum(part) / len(part) for part in (before, lately)]
    squares = fsum(
        (s - m) ** 2 for part, m in zip((before, lately), means, strict=True) for s in part
    )
    noise = sqrt(squares / (len(scores) - 2) * (1 / len(before) + 1 / len(lately)))
    change = means[1] - means[0]
    return change, change <= -max(MIN_DROP, 2 * noise)


def _assess_group(
    book: Gradebook, people: list[Entry], waiting: Counter[str | None], blind: set[str]
) -> list[Standing]:
    """A day counts as the group's if a fifth of it came, so holidays make nobody missing."""
    days = {person.key: withhold_days(book.recent.get(person.key, []), blind) for person in people}
    seen = {
        key: {*(d.date for d in own), *book.filmed.get(key, ())} - {""} for key, own in days.items()
    }
    came = Counter(day for own in seen.values() for day in own)
    met, standings = sorted(day for day, count in came.items() if 5 * count >= len(people)), []
    for person in people:
        last = max(seen[person.key], default="")
        standings.append(
            Standing(
                person.key,
                person["name"],
                days[person.key],
                *measure_change([d.score for d in days[person.key] if d.score is not None]),
                held=bool(person.payload.get("held")),
                last_seen=last,
                missed=len(met) - bisect_right(met, last),
                waiting=waiting[person.key],
            )
        )
    return sorted(standings, key=lambda s: (not s.declining, not s.missing, fold_name(s.name)))
