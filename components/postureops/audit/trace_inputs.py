"""The stored rows that a result was computed from."""

from typing import Any

import pandas as pd

from postureops.datasets import parquet_store, versions
from postureops.datasets.columns import get_measured, to_records, with_text_columns
from postureops.datasets.row_ids import name_assessments
from postureops.ingestion.corrections import to_runs
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace

_WHERE = ["id", "person", "date", "recording", "exercise", "track", "step", "source", "row"]
_MAX_VALUES = 20  # rows


def find_inputs(
    space: Workspace, result: Entry, version: Entry, model: Entry | None
) -> dict[str, Any]:
    """Runs of `rows` by source, the `files` that hold them, and the `values` of a few."""
    is_quality, id = result["model"] == "quality", result.key.partition(":")[0]
    tables = ("keypoints", "quality") if is_quality else ("keypoints",)
    files = versions.list_files(space, version, [result.person] if result.person else None)
    files = [f for f in files if f["table"] in tables and f.person == result.person]
    if not is_quality or not result.person:
        files = [
            f for f in files if result["source"] in f["sources"] or id in f.payload.get("takes", ())
        ]
    parts = [
        parquet_store.read_files(space, [file], _WHERE).assign(file=n)
        for n, file in enumerate(files)
    ]
    rows = with_text_columns(pd.concat(parts, ignore_index=True))
    if is_quality:
        filmed = name_assessments(rows, space.settings.data.by_recording).where(
            rows["step"].notna()
        )
        rows["id"] = filmed.fillna(rows["id"])
        rows = rows[rows["id"].str.startswith("q")]
    own = rows["id"] == id
    if result["start_step"] is not None:
        own &= rows["step"].between(result["start_step"], result["end_step"])
    history = model.payload.get("history", 0) if model and result.person and result.day else 0
    days = (
        sorted(rows["date"][rows["date"] < (result.day or "")].unique())[-history:]
        if history
        else []
    )
    roles = own.map({True: "own", False: "history"})[own | rows["date"].isin(days)]
    return {
        "earlier_days": len(days),
        "rows": [
            {"role": role, "source": int(str(source)), "rows": to_runs(numbers)}
            for (role, source), numbers in rows["row"].groupby([roles, rows["source"]])
        ][::-1],
        "files": [
            {"path": f"data/{files[n].key}", "sha256": files[n]["sha256"], "md5": files[n]["md5"]}
            for n in rows["file"][roles.index].unique()
        ],
        "values": _read_values(
            space, [files[n] for n in rows["file"][own & rows["step"].isna()].unique()], id
        ),
    }


def _read_values(space: Workspace, files: list[Entry], id: str) -> list[dict[str, Any]]:
    if not files:
        return []
    rows = parquet_store.read_files(space, files)
    rows = rows[rows["id"] == id].dropna(axis=1, how="all")[:_MAX_VALUES]
    return to_records(rows.filter(["source", "row", "score", "label", *get_measured(rows)]))
