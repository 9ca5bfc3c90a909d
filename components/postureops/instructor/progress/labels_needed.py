"""How many labels a first model still needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from postureops.datasets import routing
from postureops.people.roster import list_without_consent
from postureops.registry.champions import get_champion
from postureops.vocabulary import ANSWER, KINDS, Kind
from postureops.workspace.folder import Workspace


@dataclass(frozen=True)
class Readiness:
    model: Kind
    labels: int
    needed: int
    refused: int  # labels of people who have not consented to training
    has_failed: bool  # whether the gate refused the last candidate


def list_untrained(space: Workspace, kinds: Iterable[Kind] = KINDS) -> list[Readiness]:
    """For each model that has data and no champion."""
    ledger, gate, profiles = space.ledger, space.settings.gate, space.settings.build_profiles()
    found = []
    for kind in (kind for kind in kinds if not get_champion(space, kind)):
        files = [
            file
            for file in ledger.latest("file", "stored")
            if routing.is_input(file, kind, profiles)
        ]
        if not files:
            continue
        labels = [
            (file.person, file["labels"])
            for file in files
            if file["table"] == ("quality" if kind == "quality" else "keypoints")
        ] + [
            (made.person, 1)
            for made in ledger.latest("decision", "made")
            if made.payload.get(ANSWER[kind]) is not None
        ]
        people, refusers = ledger.latest("person"), list_without_consent(space)
        held = {person.key for person in people if person.payload.get("held")}
        present = {file.person for file in files} - refusers - held
        total, refused = (
            sum(count for person, count in labels if person in who)
            for who in (present, refusers - held)
        )
        tried = [model for model in ledger.latest("model") if model["model"] == kind]
        has_failed = bool(tried) and not tried[-1]["passed"]
        needed = max(gate.min_labels - total, 0)
        found.append(Readiness(kind, total, needed, refused, has_failed))
    return found
