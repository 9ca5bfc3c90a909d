"""What is published to people. Names appear here, and the ledger lists every file written."""

import csv
import hashlib
from bisect import bisect_left
from pathlib import Path
from typing import Any

from postureops.errors import InputError
from postureops.files import write_atomically
from postureops.ledger.store import LAST_DAY, Days, Entry
from postureops.reports.spreadsheets import encode_csv, mark_simulated, to_csv
from postureops.review import queue
from postureops.review.published import ESTIMATE, list_results
from postureops.vocabulary import INDICATORS, Kind
from postureops.workspace.folder import Workspace

_PLACE: dict[Kind, tuple[str, ...]] = {
    "quality": ("recording", "file", "row", *INDICATORS, "feedback"),
    "posture": ("recording", "start", "end", "seconds", "file", "row"),
}


def export_results(
    space: Workspace, kind: Kind, days: Days | None, afresh: bool = False
) -> str | None:
    """Write the results in range, or all, and return the path within the workspace.

    While the file is as it was written, its days before the first that has changed are kept.
    """
    span = "" if not days else f"-since-{days[0]}" if days[1] == LAST_DAY else f"-{days[0]}"
    stored = f"reports/{'simulated-' * space.simulated}{kind}{span}.csv"
    path = space.root / stored
    head = space.ledger.get_head()[0]
    last = space.ledger.find("export", stored)
    content, first = path.read_bytes() if path.exists() else b"", ""
    if last and not afresh and hashlib.sha256(content).hexdigest() == last.payload.get("sha256"):
        first = _find_first_change(space, kind, last["position"])
    if first > (days[1] if days else LAST_DAY):
        return stored
    rows = list_results(
        space,
        kind,
        (max(first, days[0] if days else ""), days[1] if days else LAST_DAY) if first else days,
    )
    if not rows and not content:
        return None
    header, _, lines = _to_text(space, list_columns(kind), rows).partition("\n")
    new = encode_csv(f"{_keep_before(content, first) if first else header}\n{lines}")
    if new != content or not last or "position" not in last.payload:
        facts = {
            "model": kind,
            "days": days,
            "position": head,
            "sha256": hashlib.sha256(new).hexdigest(),
        }
        space.ledger.append(Entry("export", stored, "written", facts))
        write_atomically(path, new)
    return stored


def _keep_before(report: bytes, day: str) -> str:
    """Its header and earlier days. No cell holds a line break, and the date is the third."""
    lines = report.decode("utf-8-sig").removesuffix("\n").split("\n")
    return "\n".join(
        lines[: bisect_left(lines, day, 1, key=lambda line: next(csv.reader([line]))[2])]
    )


def _find_first_change(space: Workspace, kind: Kind, position: int) -> str:
    """The first day whose rows may differ from what they were at a position; "" for all."""
    if any(e.payload.get("listed") for e in space.ledger.history("person", after=position)):
        return ""
    changes = space.ledger.history("result", "decision", after=position)
    return min((entry.day or "" for entry in changes if entry["model"] == kind), default="never")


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


def refresh_reports(space: Workspace, afresh: bool = False) -> None:
    """Write every report of results again, so that none shows what was withdrawn."""
    for export in space.ledger.latest("export"):
        if "model" in export.payload and (space.root / export.key).exists():
            export_results(space, export["model"], export["days"] and tuple(export["days"]), afresh)


def export_queue(space: Workspace, path: Path) -> int:
    """The open items as a sheet, with empty columns for the answers. Returns how many."""
    stored = space.to_stored_path(path)
    if path.is_dir() or path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the queue is written to a .csv file")
    if path.exists():  # it may hold answers that were never handed back
        raise InputError(f"{path} exists already; choose another name or remove it")
    items = [
        item | {"span": None if item["start"] is None else f"{item['start']:g} to {item['end']:g}"}
        for item in queue.list_items(space)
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
    space.ledger.append(Entry("export", stored, "written", {}))
    write_atomically(space.root / stored, encode_csv(_to_text(space, columns, items)))
    return len(items)


def _to_text(space: Workspace, columns: list[str], rows: list[dict[str, Any]]) -> str:
    return to_csv(*mark_simulated(columns, rows)) if space.simulated else to_csv(columns, rows)
