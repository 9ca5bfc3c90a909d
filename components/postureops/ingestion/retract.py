"""Withdrawing a wrong file. Earlier versions keep it, so that old results can still be traced."""

from collections import defaultdict
from typing import Any

import pandas as pd

from postureops.datasets import parquet_store
from postureops.datasets.columns import get_measured, with_text_columns
from postureops.datasets.row_ids import name_assessments
from postureops.datasets.transaction import DatasetTransaction, changing, sweep_quarantine
from postureops.ingestion.corrections import from_runs
from postureops.ingestion.sources import choose_indicators, find_source
from postureops.ledger.store import Entry
from postureops.people.groups import regroup
from postureops.review.exports import refresh_reports
from postureops.review.results import LIVE
from postureops.workspace.folder import Workspace


def retract(space: Workspace, name: str) -> dict[str, Any]:
    """Take a file's rows out, and what it corrected returns.

    Its results and queue items go too, and so do answers that were given on what it measured.
    """
    with changing(space) as change:
        source = find_source(space, name, "stored")
        others = [entry for entry in space.ledger.latest("source", "stored") if entry != source]
        removed, touched, judged = _remove_rows(change, others)

        def find(kind: str, states: tuple[str, ...], ids: set[str]) -> list[Entry]:
            return [
                e
                for e in space.ledger.latest(kind, *states)
                if e.key.split("/")[0].split(":")[0] in ids
            ]

        decisions = find("decision", ("made",), judged)
        items = find("item", ("open", "withdrawn"), touched) + find(
            "item", ("decided", "answered"), judged
        )
        held = [
            e for e in space.ledger.latest("quarantine", "held") if e["source"] == int(source.key)
        ]
        change.entries += [entry.become("withdrawn") for entry in decisions + held]
        change.entries += [
            e.become("retracted") for e in (source, *items, *find("result", LIVE, touched))
        ]
        owners = {
            change.before[key].person or "" for key in change.before.keys() - change.files
        } - {""}
        change.entries += regroup(space, change.files.values(), owners)
        version = change.commit("retract", sources=[int(source.key)])
        sweep_quarantine(space)
        _reconsider_indicators(space, source, others)
    refresh_reports(space)
    return {
        "file": source["name"],
        "removed": removed,
        "decisions": len(decisions),
        "dataset": version and version["hash"],
    }


def _reconsider_indicators(space: Workspace, source: Entry, others: list[Entry]) -> None:
    """If the indicators came from this file alone, the next one names them."""
    only_its = set(source["indicators"]) - {
        name for other in others for name in other["indicators"]
    }
    if only_its & set(space.settings.indicators):
        space.save_setting(
            "quality", "indicators", choose_indicators(other.payload for other in others)
        )


def _remove_rows(change: DatasetTransaction, others: list[Entry]) -> tuple[int, set[str], set[str]]:
    """Drop the rows that no other file holds. Returns their number, their ids, and the ids of
    those that held measurements."""
    remaining, repeated = {int(entry.key) for entry in others}, _find_repeated(others)
    removed, touched, judged = 0, set[str](), set[str]()
    by_recording = change.space.settings.data.by_recording
    for file in change.files.values():
        if set(file["sources"]) - remaining:
            rows = parquet_store.read_files(change.space, [file])
            places = zip(rows["source"].tolist(), rows["row"].tolist(), strict=True)
            kept = pd.Series(
                [number in remaining or row in repeated[number] for number, row in places]
            )
            if len(gone := with_text_columns(rows[~kept])):
                change.replace(file["table"], file["owner"], [file], rows[kept])
                measured = gone[gone[get_measured(gone)].notna().any(axis=1)]
                judged.update(measured["id"].tolist())
                if len(filmed := measured[measured["step"].notna()]):
                    judged.update(name_assessments(filmed, by_recording).dropna())
                touched.update(gone["id"].tolist())
                removed += len(gone)
    return removed, touched | judged, judged


def _find_repeated(sources: list[Entry]) -> dict[int, set[int]]:
    """By source: the numbers of its rows that one of `sources` holds too."""
    repeated: dict[int, set[int]] = defaultdict(set)
    for entry in sources:
        for first, runs in entry["repeats"].items():
            repeated[int(first)] |= from_runs(runs)
    return repeated
