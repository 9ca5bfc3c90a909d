"""Whether scoring has anything to do, worked out from the ledger alone."""

from dataclasses import dataclass
from functools import cached_property

from postureops.datasets import routing, versions
from postureops.errors import InputError
from postureops.hashing import compute_id
from postureops.ledger.store import LAST_DAY, Days, Entry
from postureops.registry.champions import get_served, must_be_retrained
from postureops.review.results import LIVE
from postureops.vocabulary import KINDS, Kind
from postureops.workspace.folder import Workspace


@dataclass(frozen=True)
class ScorePlan:
    space: Workspace
    kind: Kind
    days: Days | None
    version: Entry
    files: list[Entry]
    champion: Entry | None
    position: int

    @property
    def key(self) -> str:
        return f"{self.kind}/{'/'.join(self.days or ())}"

    @property
    def is_outdated(self) -> bool:
        return must_be_retrained(self.champion, self.files)

    @cached_property
    def basis(self) -> str:
        """While this stays, only what has come since the last run can be due."""
        ledger = self.space.ledger
        return compute_id(
            bool(self.champion),
            self.is_outdated,
            ledger.count("pause", "paused"),
            ledger.count("source", "retracted"),
            ledger.count("dataset", "merge"),
            sorted(person.key for person in ledger.latest("person") if person.payload.get("held")),
            self.space.settings.profiles,
        )

    @cached_property
    def last(self) -> Entry | None:
        """The last such run, if it had the same basis."""
        last = self.space.ledger.find("scoring", self.key)
        return last if last and last.payload.get("basis") == self.basis else None

    @property
    def seen(self) -> int:
        """The number of the latest file that that run had."""
        return int(self.last["seen"]) if self.last else 0

    @cached_property
    def unpublished(self) -> dict[str, str | None]:
        """The assessments and takes with an answer that no present result stands for, and whose."""
        ledger, after = self.space.ledger, self.last["position"] if self.last else 0
        decisions = ledger.latest("decision", "made", after=after, prefix=self.kind[0])
        answered = {decision["assessment"]: decision.person for decision in decisions}
        shown = {result.key for result in ledger.latest("result", *LIVE, keys=answered)}
        return {key.partition(":")[0]: answered[key] for key in answered.keys() - shown}

    @cached_property
    def people_with_changed_history(self) -> set[str]:
        """The people whose earlier days a retraction or a merge has changed since the last run."""
        ledger, people, pending = self.space.ledger, set[str](), set[str]()
        last = ledger.find("scoring", self.key)
        for entry in ledger.history("file", "dataset", after=last.position) if last else ():
            if entry.kind == "dataset":
                people |= pending if entry.state in ("retract", "merge") else set()
                pending = set()
            elif entry.person:
                pending.add(entry.person)
        return people

    @property
    def marker(self) -> Entry:
        """Records that a run with these inputs finished, so that a repeat has nothing to do."""
        settings, ledger = self.space.settings, self.space.ledger
        inputs = compute_id(
            *(file["sha256"] for file in self.files),
            self.champion and self.champion["version"],
            ledger.count("decision", "made") if self.days else None,
            settings.review,
            settings.data.required_exercises,
        )
        seen = max(source for file in self.files for source in file["sources"])
        facts = {"inputs": inputs, "basis": self.basis, "seen": seen, "position": self.position}
        return Entry("scoring", self.key, "finished", facts)

    @property
    def is_done(self) -> bool:
        is_same = self.last is not None and self.last["inputs"] == self.marker["inputs"]
        return is_same and not self.unpublished


def to_days(date: str | None, since: str | None) -> Days | None:
    if date and since:
        raise InputError("give --date or --since, not both")
    return (date, date) if date else (since, LAST_DAY) if since else None


def plan_scoring(space: Workspace, days: Days | None) -> list[ScorePlan]:
    """A plan for each model that has rows."""
    version = versions.find_version(space, None)
    profiles = space.settings.build_profiles()
    plans = []
    position = space.ledger.get_head()[0]
    for kind in KINDS:
        inputs = routing.list_inputs(space, version, kind, profiles)
        if files := routing.drop_decisions(inputs):
            plans.append(
                ScorePlan(space, kind, days, version, files, get_served(space, kind), position)
            )
    return plans
