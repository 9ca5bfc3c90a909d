"""Instructors' decisions as tables, so that the DVC hash names every label."""

import json
from typing import Any

import pandas as pd

from postureops.datasets.transaction import changing
from postureops.datasets.versions import count_decisions
from postureops.ledger.store import Entry
from postureops.vocabulary import KINDS, Kind
from postureops.workspace.folder import Workspace

_TYPES: dict[str, Any] = {
    "position": "int64", "after": "int64", "id": "str", "start": float, "end": float,
    "owner": "str", "rater": "str", "origin": "str", "score": float, "label": "str", "marks": "str",
}  # fmt: skip


def complete(decisions: pd.DataFrame) -> pd.DataFrame:
    return decisions.reindex(columns=list(_TYPES)).astype(_TYPES)


def list_decisions(space: Workspace, kind: Kind, until: int | None = None) -> pd.DataFrame:
    """Each rater's last answer. For an episode, `id` is its take and `start` to `end` its steps."""
    rows = [
        entry.payload
        | {
            "position": entry.position,
            "marks": json.dumps(entry["marks"]) if "marks" in entry.payload else None,
            "id": entry["assessment"].partition(":")[0],
            "start": entry["start_step"],
            "end": entry["end_step"],
            "owner": entry.person or f"source-{entry['source']}",
        }
        for entry in space.ledger.latest("decision", "made", until=until, prefix=kind[0])
    ]
    return complete(pd.DataFrame(rows))


def write_decisions(space: Workspace) -> Entry | None:
    """Bring `data/` up to date with the ledger's decisions, and return the current version."""
    with changing(space) as change:
        tally = count_decisions(space)
        for kind in KINDS:
            table = f"{kind}_decisions"
            owners = {owner: pd.DataFrame() for name, owner in change.folders if name == table}
            owners |= {str(o): rows for o, rows in list_decisions(space, kind).groupby("owner")}
            for owner, rows in owners.items():
                change.replace(table, owner, change.folders[table, owner], rows)
        change.entries.append(Entry("labels", "decisions", "written", {"tally": tally}))
        return change.commit("decisions")
