"""A workspace at a glance."""

from collections import Counter
from datetime import date
from typing import Any

from postureops.datasets import versions
from postureops.datasets.routing import MEASURED
from postureops.ingestion.inbox import list_refusals
from postureops.registry.champions import list_models
from postureops.workspace.folder import Workspace
from postureops.workspace.run_status import list_runs


def get_status(space: Workspace) -> dict[str, Any]:
    version = versions.get_current(space)
    ledger, items = space.ledger, space.ledger.latest("item", "open")
    champions = {model["model"]: model for model in list_models(space) if model["champion"]}
    opened = min((item.payload.get("opened", item.at)[:10] for item in items), default=None)
    return {
        "workspace": str(space.root),
        "simulated": space.simulated,
        "data": version and versions.describe_version(version),
        "labels": versions.count_labels(space, version),
        "sealed_people": sum(
            bool(person.payload.get("sealed")) for person in ledger.latest("person")
        ),
        "quarantined": sum(len(entry["rows"]) for entry in ledger.latest("quarantine", "held")),
        "champions": champions,
        "filmed": MEASURED in space.settings.indicators,
        "queue": dict(Counter(item["model"] for item in items)),
        "queue_days": opened and max((space.now.date() - date.fromisoformat(opened)).days, 0),
        "drift": {
            entry.key: entry.payload | {"at": entry.at}
            for entry in ledger.latest("drift")
            if entry["version"] == champions[entry.key]["version"]
        },
        "runs": list_runs(space),
        "inbox_refusals": list_refusals(space),
        "ledger": dict(zip(("entries", "head"), ledger.get_head(), strict=True)),
    }
