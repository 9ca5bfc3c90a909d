"""One instructor's share of the review queue."""

import heapq
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from postureops.identity.actors import Actor
from postureops.ledger.store import Entry
from postureops.people.groups import list_reached
from postureops.review import claims
from postureops.review.answers import find_rater
from postureops.review.queue import find_item, rank, wants_opinion
from postureops.workspace.folder import Workspace

_taking = threading.Lock()


@dataclass(frozen=True)
class Workload:
    waiting: list[Entry]  # all that this instructor could answer, but for the skipped
    taken: set[int]  # the numbers that others have open
    skipped: int
    done: int  # today
    capacity: int

    @property
    def today(self) -> int:
        return min(len(self.waiting), max(self.capacity - self.done, 0))

    @property
    def later(self) -> int:
        return len(self.waiting) - self.today

    def list_first(self, count: int) -> list[Entry]:
        free = (item for item in self.waiting if item["number"] not in self.taken)
        return heapq.nsmallest(count, free, rank)


def list_waiting(space: Workspace, actor: Actor) -> list[Entry]:
    """Open items of the actor's groups, and those that want their second opinion."""
    rater = find_rater(space, actor)
    items = space.ledger.latest("item", "open", "decided")
    items = [item for item in items if item.state == "open" or wants_opinion(item, rater)]
    if actor.groups is None:
        return items
    people = list_reached(space, actor)
    return [item for item in items if item.person in people]


def get_workload(space: Workspace, actor: Actor) -> Workload:
    items, (taken, skipped) = list_waiting(space, actor), claims.list_unavailable(space, actor)
    waiting = [item for item in items if item["number"] not in skipped] if skipped else items
    rater, since = find_rater(space, actor), _start_day(space).astimezone(UTC).isoformat()
    today = [made for made in space.ledger.latest("decision", "made") if made.first_at >= since]
    done = sum(made["rater"] == rater and made["origin"] != "override" for made in today)
    capacity = space.settings.review.daily_items
    return Workload(waiting, taken, len(items) - len(waiting), done, capacity)


def take_next(space: Workspace, actor: Actor, extra: bool) -> tuple[Workload, Entry | None]:
    """The most useful item that nobody has open. With `extra`, beyond the day's capacity too."""
    with _taking:
        work = get_workload(space, actor)
        item = next(iter(work.list_first(int(bool(work.today or extra)))), None)
        if item:
            claims.hold(space, actor, item["number"])
    return work, item


def skip(space: Workspace, actor: Actor, number: int) -> None:
    """Leave it to others until tomorrow."""
    tomorrow = _start_day(space) + timedelta(1)
    claims.hold(space, actor, find_item(space, number, actor)["number"], tomorrow.timestamp())


def _start_day(space: Workspace) -> datetime:
    return space.now.replace(hour=0, minute=0, second=0, microsecond=0)
