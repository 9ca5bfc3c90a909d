"""Each person's assessments, from stored rows and results, kept ready for the pages."""

import threading
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from postureops.datasets import routing
from postureops.datasets.decision_tables import complete
from postureops.features.indicator_cache import compute_indicators
from postureops.features.quality_table import load_quality
from postureops.ledger.store import LAST_DAY, Entry
from postureops.review.published import list_results
from postureops.vocabulary import INDICATORS
from postureops.workspace.folder import Workspace

RECENT = 20  # assessments
_MAX_INDICATORS = 16
WORDS = ["date", "feedback", "missing"]


@dataclass(frozen=True, slots=True)
class Day:
    """One assessment. Its status is a result's, `given` for a sheet's score, or `unscored`."""

    id: str
    date: str
    status: str
    score: float | None = None
    low: float | None = None
    high: float | None = None
    result: str | None = None
    reason: str | None = None


class Gradebook:
    """It follows the ledger, and reads again only the people whom new entries are about."""

    def __init__(self, space: Workspace) -> None:
        self.space, self._lock, self._seen = space, threading.Lock(), 0
        self._method: object = None  # the settings that the tables were made with
        self._tables: dict[str | None, pd.DataFrame] = {}
        self._given: dict[str | None, list[Day]] = {}
        self.recent: dict[str | None, list[Day]] = {}
        self.filmed: dict[str | None, set[str]] = {}  # days at which their files begin or end

    def refresh(self) -> None:
        with self._lock:
            head = self.space.ledger.get_head()[0]
            method = self.space.settings.profiles, self.space.settings.indicators
            if head == self._seen and method == self._method:
                return
            changes = self.space.ledger.list_changes(self._seen)
            if method != self._method or any(kind == "erasure" for kind, _ in changes):
                changes = self.space.ledger.list_changes(0)
                self._tables, self._given, self.recent, self.filmed = {}, {}, {}, {}
            self._measure({person for kind, person in changes if kind == "file"})
            touched = {p for kind, p in changes if p and kind in ("file", "result", "decision")}
            self.recent |= self.list_days(touched, RECENT)
            self._seen = head
            self._method = method

    def get_indicators(self, person: str | None) -> pd.DataFrame:
        """By assessment, in order of date: the `WORDS`, and the indicators."""
        return self._tables.get(person, pd.DataFrame(columns=WORDS))

    def list_days(self, people: Collection[str], last: int = 0) -> dict[str | None, list[Day]]:
        """Each person's assessments in order of date; with `last`, only so many."""
        given = {person: self._given.get(person, [])[-last:] for person in people}
        since = min((days[0].date for days in given.values() if days), default="")
        span = (since, LAST_DAY) if last and since else None
        results = {
            row["assessment"]: row for row in list_results(self.space, "quality", span, people)
        }
        return {
            person: [_publish(day, results.get(day.id)) for day in days]
            for person, days in given.items()
        }

    def _measure(self, people: set[str | None]) -> None:
        space, profiles = self.space, self.space.settings.build_profiles()
        files = [file for file in space.ledger.latest("file", "stored") if file.person in people]
        self.filmed |= _list_filmed(people, files)
        files = [
            f for f in routing.drop_decisions(files) if routing.is_input(f, "quality", profiles)
        ]
        tables: dict[str | None, pd.DataFrame] = {}
        if files:
            postures, none = compute_indicators(space, files, profiles), complete(pd.DataFrame())
            table = load_quality(space, files, none, postures, space.settings).table
            names = [n for n in (*INDICATORS, *space.settings.indicators) if n in table]
            shown = [*WORDS, "score", *list(dict.fromkeys(names))[:_MAX_INDICATORS]]
            table = table.fillna({"date": ""}).sort_values(["date", "source", "row"])
            for person, rows in table.reindex(columns=shown).groupby(table["person"].fillna("")):
                tables[str(person) or None] = rows
        for person in people:
            rows = tables.get(person, pd.DataFrame(columns=[*WORDS, "score"]))
            self._tables[person] = rows.drop(columns="score")
            self._given[person] = [
                Day(id, date, "unscored") if score != score else Day(id, date, "given", score)
                for id, date, score in zip(
                    rows.index.tolist(), rows["date"].tolist(), rows["score"].tolist(), strict=True
                )
            ]


def _list_filmed(people: set[str | None], files: list[Entry]) -> dict[str | None, set[str]]:
    days: dict[str | None, set[str]] = defaultdict(set)
    for file in routing.select(files, "keypoints"):
        days[file.person].update(file["days"] or ())
    return {person: days[person] for person in people}


def _publish(day: Day, result: dict[str, Any] | None) -> Day:
    """A sheet's score stands unless an instructor has answered since."""
    if result is None or (day.status == "given" and result["status"] != "reviewed"):
        return day
    shown = (result.get(name) for name in ("score", "low", "high", "id", "reason"))
    return Day(day.id, day.date, result["status"], *shown)
