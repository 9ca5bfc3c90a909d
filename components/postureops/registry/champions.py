"""Model versions and champions, as the ledger names them."""

import hashlib
import re
from pathlib import Path
from typing import Any

from postureops.datasets import routing
from postureops.errors import IntegrityError, UnknownError
from postureops.ledger.store import Entry
from postureops.vocabulary import MEASUREMENT_VERSION, Kind
from postureops.workspace.folder import Workspace

ALIAS = "champion"
_LISTED = (
    "model",
    "version",
    "name",
    "dataset",
    "run_id",
    "passed",
    "reasons",
    "metrics",
    "report",
    "simulated",
)


def get_registered_name(space: Workspace, kind: str) -> str:
    """The name in MLflow. The workspace's id keeps those that share a registry apart."""
    return f"{'simulated-' * space.simulated}{kind}-{space.id}"


def get_champion(space: Workspace, kind: Kind) -> Entry | None:
    """Its `model` entry."""
    promotion = space.ledger.find("promotion", kind)
    return promotion and space.ledger.find("model", f"{kind}/{promotion['version']}")


def is_paused(space: Workspace, kind: str) -> bool:
    return bool(space.ledger.latest("pause", "paused", keys=[kind]))


def get_served(space: Workspace, kind: Kind) -> Entry | None:
    return None if is_paused(space, kind) else get_champion(space, kind)


def find_model(space: Workspace, name: str) -> Entry:
    """By a name such as `quality/3`."""
    if model := space.ledger.find("model", re.sub(r"[ :@-]v?", "/", name.strip().lower())):
        return model
    raise UnknownError(f"there is no model {name!r}; they are named like quality/1")


def list_tainted(space: Workspace) -> set[str]:
    """The models that learnt from somebody who has been erased since."""
    return {key for erasure in space.ledger.latest("erasure") for key in erasure["learnt"]}


def is_outdated(model: Entry) -> bool:
    """Whether a model learnt from another release's measurements, and cannot read ours."""
    learnt = model.payload.get("measurement_version", 1)
    return model["model"] == "quality" and learnt not in (0, MEASUREMENT_VERSION)


def must_be_retrained(champion: Entry | None, files: list[Entry]) -> bool:
    """Whether some of these files are recordings that an outdated champion cannot score."""
    return bool(champion and is_outdated(champion) and routing.select(files, "keypoints"))


def get_folder(space: Workspace, sha256: str) -> Path:
    return space.private / "models" / sha256[:16]


def hash_folder(folder: Path) -> str:
    paths = (path for path in sorted(folder.rglob("[!.]*")) if path.is_file())
    lines = (
        f"{path.relative_to(folder).as_posix()} {hashlib.sha256(path.read_bytes()).hexdigest()}\n"
        for path in paths
        if path.parent.name != "__pycache__"
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def check_folder(space: Workspace, version: Entry) -> Path:
    folder = get_folder(space, version["sha256"])
    if hash_folder(folder) != version["sha256"]:
        raise IntegrityError(
            f"{version['model']} model {version['version']} in {folder} is missing or altered, "
            f"so it is not served; MLflow's run {version['run_id']} holds a copy"
        )
    return folder


def list_models(space: Workspace, at: str | None = None) -> list[dict[str, Any]]:
    """As they stood at a moment, given in UTC, or now."""

    def read(kind: str) -> list[Entry]:
        return [entry for entry in space.ledger.history(kind) if at is None or entry.at <= at]

    champions = {entry.key: entry["version"] for entry in read("promotion")}
    paused = {entry.key: entry.state == "paused" for entry in read("pause")}
    tainted, models = list_tainted(space), {entry.key: entry for entry in reversed(read("model"))}
    return [
        {
            **{name: entry[name] for name in _LISTED},
            "champion": (is_champion := champions.get(entry["model"]) == entry["version"]),
            "paused": is_champion and paused.get(entry["model"], False),
            "learnt_from_erased": entry.key in tainted,
            "reads_old_measurements": is_outdated(entry),
            "folder": str(get_folder(space, entry["sha256"])),
            "at": entry.at,
        }
        for entry in sorted(models.values(), key=lambda entry: entry.position)
    ]


def list_actions(space: Workspace, kind: str | None = None) -> list[dict[str, Any]]:
    """Each promotion, rollback, pause and resumption, with who did it and why."""
    entries = [
        e
        for e in space.ledger.history("promotion", "pause")
        if e.state not in ("mirrored", "moved")
    ]
    notes = space.ledger.latest("note", keys=[f"control/{entry.position}" for entry in entries])
    reasons = {note.key: note["text"] for note in notes}
    return [
        {
            "model": entry.key,
            "action": entry.payload.get("action", "promoted"),
            **{name: entry[name] for name in ("version", "by", "signed_in")},
            "reason": reasons.get(f"control/{entry.position}") or entry.payload.get("reason", ""),
            "at": entry.at,
        }
        for entry in entries
        if kind in (None, entry.key)
    ]


def tell_who(action: dict[str, Any]) -> str:
    if action["by"] == "gate" and action["action"] == "promoted":
        return "the gate"
    return f"{action['by']} ({'signed in' if action['signed_in'] else 'name typed, not signed in'})"
