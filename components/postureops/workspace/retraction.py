"""Withdrawing a wrong file. Earlier versions keep it, so that old results can still be traced."""

from collections import defaultdict
from typing import Any

from postureops.workspace import store
from postureops.workspace.change import Change, changing, sweep_quarantine
from postureops.workspace.corrections import from_runs
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry
from postureops.workspace.results import LIVE
from postureops.workspace.sources import find_source


def retract(space: Workspace, name: str) -> dict[str, Any]:
    """Take a file's rows out, with their results and queue items. What they corrected returns."""
    with changing(space) as change:
        source = find_source(space, name)
        ids = _remove_rows(change, source)
        held = space.ledger.latest("quarantine", "held")
        live = space.ledger.latest("result", *LIVE) + space.ledger.latest("item", "open")
        affected = set(ids)
        change.entries += [
            source.become("retracted"),
            *(entry.become("withdrawn") for entry in held if entry["source"] == int(source.key)),
            *(
                entry.become("withdrawn")
                for entry in live
                if entry.key.partition(":")[0] in affected
            ),
        ]
        version = change.commit("retract", sources=[int(source.key)])
        sweep_quarantine(space)
        if source["table"] == "quality" and not any(
            f["table"] == "quality" for f in change.files.values()
        ):
            space.remember("quality", "indicators", [])
    return {"file": source["name"], "removed": len(ids), "dataset": version and version["hash"]}


def _remove_rows(change: Change, source: Entry) -> list[str]:
    """Drop the rows that no remaining file holds, and return their ids."""
    others = [entry for entry in change.space.ledger.latest("source", "stored") if entry != source]
    remaining = {int(entry.key) for entry in others}
    repeated = _find_repeated(others)
    ids: list[str] = []
    for file in change.files.values():
        if set(file["sources"]) - remaining:
            rows = store.read_files(change.space, [file])
            places = zip(rows["source"].tolist(), rows["row"].tolist(), strict=True)
            kept = [number in remaining or row in repeated[number] for number, row in places]
            if not all(kept):
                ids += rows["id"][[not keep for keep in kept]].tolist()
                change.replace(file["table"], file["owner"], [file], rows[kept])
    return ids


def _find_repeated(sources: list[Entry]) -> dict[int, set[int]]:
    """By source: the numbers of its rows that one of `sources` holds too."""
    repeated: dict[int, set[int]] = defaultdict(set)
    for entry in sources:
        for first, runs in entry["repeats"].items():
            repeated[int(first)] |= from_runs(runs)
    return repeated
