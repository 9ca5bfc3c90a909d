"""A workspace at a glance."""

from collections import Counter
from typing import Any

from postureops.workspace import versions
from postureops.workspace.champions import list_models
from postureops.workspace.home import Workspace


def get_status(space: Workspace) -> dict[str, Any]:
    version = versions.get_current(space)
    ledger = space.ledger
    return {
        "workspace": str(space.root),
        "simulated": space.simulated,
        "data": version and versions.describe_version(version),
        "labels": versions.count_rows(versions.list_files(space, version), "labels"),
        "sealed_people": sum(
            bool(person.payload.get("sealed")) for person in ledger.latest("person")
        ),
        "quarantined": sum(len(entry["rows"]) for entry in ledger.latest("quarantine", "held")),
        "champions": {model["model"]: model for model in list_models(space) if model["champion"]},
        "queue": dict(Counter(item["model"] for item in ledger.latest("item", "open"))),
        "ledger": dict(zip(("entries", "head"), ledger.get_head(), strict=True)),
    }
