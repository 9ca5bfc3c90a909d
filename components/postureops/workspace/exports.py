"""What is published to people. Names appear here, and the ledger lists every file written."""

from pathlib import Path
from typing import Any

from postureops.errors import InputError
from postureops.reports.spreadsheets import write_csv
from postureops.vocabulary import INDICATORS, Kind
from postureops.workspace import review
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Days, Entry
from postureops.workspace.publishing import ESTIMATE, list_results
from postureops.workspace.score_plan import LAST_DAY
from postureops.workspace.sources import to_stored_path

_PLACE: dict[Kind, tuple[str, ...]] = {
    "quality": ("recording", "file", "row", *INDICATORS, "feedback"),
    "posture": ("recording", "start", "end", "seconds", "file", "row"),
}


def export_results(space: Workspace, kind: Kind, days: Days | None) -> str | None:
    """Write the results in range, or all, and return the path within the workspace."""
    rows = list_results(space, kind, days)
    span = "" if not days else f"-since-{days[0]}" if days[1] == LAST_DAY else f"-{days[0]}"
    path = space.root / "reports" / f"{'simulated-' * space.simulated}{kind}{span}.csv"
    if not rows and not path.exists():
        return None
    return _export(space, path, list_columns(kind), rows, model=kind, days=days)


def list_columns(kind: Kind) -> list[str]:
    return [
        "id",
        "person",
        "date",
        *ESTIMATE[kind],
        "status",
        "reason",
        "model_version",
        *_PLACE[kind],
    ]


def refresh_reports(space: Workspace) -> None:
    """Write every report of results again, so that none shows what was withdrawn."""
    for export in space.ledger.latest("export"):
        if "model" in export.payload and (space.root / export.key).exists():
            export_results(space, export["model"], export["days"] and tuple(export["days"]))


def export_queue(space: Workspace, path: Path) -> int:
    """The open items as a sheet, with empty columns for the answers. Returns how many."""
    stored = to_stored_path(space, path)
    if path.is_dir() or path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the queue is written to a .csv file")
    if path.exists():  # it may hold answers that were never handed back
        raise InputError(f"{path} exists already; choose another name or remove it")
    items = [
        item | {"span": None if item["start"] is None else f"{item['start']:g} to {item['end']:g}"}
        for item in review.list_items(space)
    ]
    columns = [
        "id",
        "model",
        "person",
        "date",
        "recording",
        "span",
        "file",
        "row",
        "reason",
        "check",
        "score",
        "label",
    ]
    _export(space, space.root / stored, columns, items)
    return len(items)


def _export(
    space: Workspace, path: Path, columns: list[str], rows: list[dict[str, Any]], **facts: Any
) -> str:
    stored = to_stored_path(space, path)
    if not space.ledger.find("export", stored):
        space.ledger.append(Entry("export", stored, "written", facts))
    if space.simulated:
        columns, rows = [*columns, "simulated"], [row | {"simulated": True} for row in rows]
    write_csv(path, columns, rows)
    return stored
