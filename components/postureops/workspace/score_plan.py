"""Whether scoring has anything to do, worked out from the ledger alone."""

from dataclasses import dataclass
from typing import Any

from postureops.errors import InputError
from postureops.vocabulary import KINDS, Kind
from postureops.workspace import versions
from postureops.workspace.champions import get_champion
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Days, Entry

LAST_DAY = "9999-12-31"


@dataclass(frozen=True)
class ScorePlan:
    space: Workspace
    kind: Kind
    days: Days | None
    version: Entry
    files: list[Entry]
    champion: Entry | None

    @property
    def marker(self) -> Entry:
        """Records that a run with these inputs finished, so that a repeat has nothing to do."""
        ledger = self.space.ledger
        facts: dict[str, Any] = {
            "dataset_version": self.version["number"],
            "model_version": self.champion and self.champion["version"],
            "decisions": ledger.count("decision", "made") if self.days else None,
            "review": repr(self.space.settings.review),
        }
        return Entry("scoring", f"{self.kind}/{'/'.join(self.days or ())}", "finished", facts)

    @property
    def is_done(self) -> bool:
        marker = self.marker
        last = self.space.ledger.find("scoring", marker.key)
        return last is not None and last.payload == marker.payload


def to_days(date: str | None, since: str | None) -> Days | None:
    if date and since:
        raise InputError("give --date or --since, not both")
    return (date, date) if date else (since, LAST_DAY) if since else None


def plan_scoring(space: Workspace, days: Days | None) -> list[ScorePlan]:
    """A plan for each model that has rows."""
    version = versions.find_version(space, None)
    files = {kind: versions.list_files(space, version, versions.TABLES[kind][0]) for kind in KINDS}
    return [
        ScorePlan(space, kind, days, version, files[kind], get_champion(space, kind))
        for kind in KINDS
        if files[kind]
    ]
