"""What is published to people. Names appear here, and the ledger lists every file written."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from postureops.errors import InputError
from postureops.reports.spreadsheets import write_csv
from postureops.vocabulary import ANSWER, INDICATORS, Kind, to_band
from postureops.workspace import review
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Days, Entry
from postureops.workspace.pseudonyms import get_names
from postureops.workspace.results import LIVE
from postureops.workspace.score_plan import LAST_DAY
from postureops.workspace.sources import to_stored_path

_ESTIMATE: dict[Kind, tuple[str, ...]] = {
    "quality": ("score", "low", "high", "band"),
    "posture": ("label", "confidence"),
}
_PLACE: dict[Kind, tuple[str, ...]] = {
    "quality": ("recording", "file", "row", *INDICATORS, "feedback"),
    "posture": ("recording", "start", "end", "seconds", "file", "row"),
}


def list_results(space: Workspace, kind: Kind, days: Days | None) -> list[dict[str, Any]]:
    """A human's answer stands in place of the model's, and a row in review shows neither."""
    results = [
        entry for entry in space.ledger.latest("result", *LIVE, days=days) if entry["model"] == kind
    ]
    people = get_names(space, "person", (entry.person for entry in results))
    recordings = get_names(space, "recording", (entry["recording"] for entry in results))
    files = get_names(space, "source", (str(entry["source"]) for entry in results))
    decisions = defaultdict(list)
    for decision in space.ledger.latest("decision", "made", days=days):
        decisions[decision["assessment"]].append(decision)
    rows = [
        {
            **{name: entry[name] for name in ("model_version", "start", "end", "seconds", "row")},
            "id": f"r{entry.position}",
            "person": people.get(entry.person),
            "date": entry.day,
            "recording": recordings.get(entry["recording"]),
            "file": files.get(str(entry["source"])),
            **entry["estimate"].get("indicators", {}),
            "feedback": entry["estimate"].get("feedback"),
            **_publish(kind, entry, decisions[entry.key]),
        }
        for entry in results
    ]
    return sorted(
        rows,
        key=lambda row: (row["date"] or "", row["person"] or "", row["file"] or "", row["row"]),
    )


def _publish(kind: Kind, result: Entry, decisions: list[Entry]) -> dict[str, Any]:
    answers = [decision[ANSWER[kind]] for decision in decisions]
    if result["answer"] is not None and all(
        d.position <= result["ledger_position"] for d in decisions
    ):
        answers = [result["answer"]]
    if answers and kind == "quality":
        return {
            "status": "reviewed",
            "score": round(fmean(answers), 1),
            "band": to_band(fmean(answers)),
        }
    if answers:
        return {"status": "reviewed", "label": max(reversed(answers), key=answers.count)}
    if result.state != "accepted":
        return {"status": "in_review", "reason": result["reason"]}
    estimate, digits = result["estimate"], 1 if kind == "quality" else 3
    shown = {name: estimate[name] for name in (*_ESTIMATE[kind], "reason")}
    return {"status": "accepted"} | {
        k: round(v, digits) if isinstance(v, float) else v for k, v in shown.items()
    }


def export_results(space: Workspace, kind: Kind, days: Days | None) -> str | None:
    """Write the results in range, or all, and return the path within the workspace."""
    rows = list_results(space, kind, days)
    span = "" if not days else f"-since-{days[0]}" if days[1] == LAST_DAY else f"-{days[0]}"
    path = space.root / "reports" / f"{'simulated-' * space.simulated}{kind}{span}.csv"
    columns = [
        "id",
        "person",
        "date",
        *_ESTIMATE[kind],
        "status",
        "reason",
        "model_version",
        *_PLACE[kind],
    ]
    return (
        _export(space, path, columns, rows, model=kind, days=days)
        if rows or path.exists()
        else None
    )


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
