"""How each flow's last run went. An error may hold names, so it is kept here and not in Prefect."""

import json
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from postureops.files import write_atomically
from postureops.workspace.folder import Workspace


def get_path(space: Workspace, flow: str) -> Path:
    return space.private / "runs" / f"{flow}.json"


def note_run(space: Workspace, flow: str, id: str, state: str, lines: list[str]) -> None:
    facts = {"flow": flow, "run": id, "state": state, "at": space.now.isoformat(timespec="seconds")}
    write_atomically(get_path(space, flow), json.dumps(facts | {"summary": lines}).encode())


def list_runs(space: Workspace) -> dict[str, dict[str, Any]]:
    """By flow. A run holds a lock for as long as it lives."""
    runs = [json.loads(path.read_bytes()) for path in sorted(space.private.glob("runs/*.json"))]
    for run in runs:
        if run["state"] == "running" and not is_alive(space, run["run"]):
            run["state"] = "interrupted"
    return {run["flow"]: run for run in runs}


def is_alive(space: Workspace, id: str) -> bool:
    return (space.private / f"runs/{id}.lock").exists() and space.is_locked(f"runs/{id}")


def find_last_due(space: Workspace) -> datetime:
    """The latest moment at which the daily run should have started."""
    now = space.now
    due = datetime.combine(now.date(), time.fromisoformat(space.settings.daily.at), now.tzinfo)
    return due if due <= now else due - timedelta(1)


def has_missed_a_day(space: Workspace) -> bool:
    last = list_runs(space).get("daily")
    return (
        not last
        or last["state"] == "interrupted"
        or datetime.fromisoformat(last["at"]) < find_last_due(space)
    )
