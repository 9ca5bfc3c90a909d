"""What a retrain would do, worked out without loading any data or model."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from postureops.code_version import get_code_version
from postureops.datasets import routing, versions
from postureops.ledger.store import Entry
from postureops.people.roster import list_without_consent
from postureops.registry.champions import get_champion, list_tainted, must_be_retrained
from postureops.vocabulary import Kind
from postureops.workspace.folder import SETTINGS, Workspace
from postureops.workspace.settings import Settings, read_settings


@dataclass(frozen=True)
class Outcome:
    model: Kind
    version: int | None
    promoted: bool
    reasons: list[str]
    metrics: dict[str, float] = field(default_factory=dict)
    report: str | None = None


class Plan:
    def __init__(
        self,
        space: Workspace,
        kind: Kind,
        version: Entry,
        settings: Settings,
        promote: bool,
        position: int,
    ) -> None:
        """Who has consented is as the ledger had it at `position`."""
        self.space, self.kind, self.version, self.settings = space, kind, version, settings
        self.promote, self.position = promote and not space.settings.promotion.approval, position
        self.profiles, refusers = settings.build_profiles(), list_without_consent(space, position)
        inputs = routing.list_inputs(space, version, kind, self.profiles, position)
        self.files = [file for file in inputs if file.person not in refusers]
        self.refusers = len({file.person for file in inputs} & refusers)
        has_rows = bool(routing.drop_decisions(self.files))
        self.labels = has_rows * sum(
            f["labels"] for f in self.files if kind == "posture" or f["table"] != "keypoints"
        )
        self.champion = get_champion(space, kind)
        self.is_tainted = bool(self.champion and self.champion.key in list_tainted(space))
        self.is_outdated = must_be_retrained(self.champion, self.files)
        self.parameters = {
            "seed": settings.seed,
            "code_version": get_code_version(),
            "gate": asdict(settings.gate),
            "profiles": settings.profiles,
            "data": {"required_exercises": settings.data.required_exercises},
            kind: asdict(settings.for_model(kind)),
        }
        content = json.dumps([self.parameters, sorted(file["sha256"] for file in self.files)])
        self.fingerprint = hashlib.sha256(content.encode()).hexdigest()
        same = [e for e in space.ledger.latest("model") if e["fingerprint"] == self.fingerprint]
        # A twin from before an erasure was judged against a champion that now sets no bar.
        since = (
            max((e.position for e in space.ledger.history("erasure")), default=0) * self.is_tainted
        )
        self.twin = next((e for e in reversed(same) if e["ledger_position"] >= since), None)

    @property
    def awaits_promotion(self) -> bool:
        """Whether this very model passed against the present champion, and was only held back."""
        baseline = self.champion and self.champion["version"]
        return bool(self.twin and self.twin.state == "held" and self.twin["baseline"] == baseline)

    def skip_outcome(self) -> Outcome | None:
        """The outcome, where there is nothing to run."""
        if self.twin and not (self.promote and self.twin.state == "held"):
            reason = f"Nothing has changed since version {self.twin['version']}."
            return Outcome(
                self.kind,
                self.twin["version"],
                False,
                [reason],
                self.twin["metrics"],
                self.twin["report"],
            )
        return self.refuse_few(self.labels, self.settings.gate.min_labels, "labels")

    def refuse_few(self, found: int, needed: int, what: str) -> Outcome | None:
        reason = f"Not trained: it has {found} {what}, and needs {needed - found} more."
        return Outcome(self.kind, None, False, [reason]) if found < needed else None

    def describe(self) -> dict[str, Any]:
        """What the ledger and MLflow record of where a model came from."""
        preset = getattr(self.settings, self.kind).get("preset", "default")
        return {
            "dataset": versions.list_hashes(self.space)[self.version["number"]],
            "dataset_version": self.version["number"],
            "preset": preset,
            "ledger_position": self.position,
            **self.parameters,
        }


def plan_retrain(
    space: Workspace,
    kinds: Iterable[Kind],
    dataset: str | None,
    changes: Mapping[str, Any] | None,
    promote: bool,
) -> list[Plan]:
    """A plan for each model that has labels. New decisions go into `data/` first."""
    settings = read_settings(space.root / SETTINGS, changes)
    if dataset is None and versions.lacks_decisions(space):
        from postureops.datasets.decision_tables import write_decisions  # pandas, only where needed

        write_decisions(space)
    version = versions.find_version(space, dataset)
    position = space.ledger.get_head()[0]
    plans = (Plan(space, kind, version, settings, promote, position) for kind in kinds)
    return [plan for plan in plans if plan.labels]
