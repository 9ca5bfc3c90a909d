"""Whether scoring has anything to do, worked out from the ledger alone."""

from dataclasses import dataclass
from functools import cached_property

from postureops.errors import InputError
from postureops.vocabulary import KINDS, Kind
from postureops.workspace import uses, versions
from postureops.workspace.champions import get_champion
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Days, Entry
from postureops.workspace.pseudonyms import compute_id
from postureops.workspace.results import LIVE

LAST_DAY = "9999-12-31"


@dataclass(frozen=True)
class ScorePlan:
    space: Workspace
    kind: Kind
    days: Days | None
    version: Entry
    files: list[Entry]
    champion: Entry | None

    @cached_property
    def unpublished(self) -> set[str]:
        """The assessments and takes with an answer that no present result stands for."""
        ledger = self.space.ledger
        answered = {
            d["assessment"] for d in ledger.latest("decision", "made") if d["model"] == self.kind
        }
        shown = {result.key for result in ledger.latest("result", *LIVE, keys=answered)}
        return {key.partition(":")[0] for key in answered - shown}

    @property
    def marker(self) -> Entry:
        """Records that a run with these inputs finished, so that a repeat has nothing to do."""
        settings, ledger = self.space.settings, self.space.ledger
        inputs = compute_id(
            *(file["sha256"] for file in self.files),
            self.champion and self.champion["version"],
            ledger.count("source", "retracted"),
            ledger.count("decision", "made") if self.days or self.unpublished else None,
            settings.review,
            settings.profiles,
            settings.data.required_exercises,
        )
        return Entry(
            "scoring", f"{self.kind}/{'/'.join(self.days or ())}", "finished", {"inputs": inputs}
        )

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
    version, profiles, plans = (
        versions.find_version(space, None),
        space.settings.build_profiles(),
        [],
    )
    for kind in KINDS:
        inputs = uses.list_inputs(space, version, kind, profiles)
        if files := [file for file in inputs if not file["table"].endswith("decisions")]:
            plans.append(ScorePlan(space, kind, days, version, files, get_champion(space, kind)))
    return plans
