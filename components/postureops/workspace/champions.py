"""Model versions and champions, as the ledger names them."""

import hashlib
from pathlib import Path
from typing import Any

from postureops.vocabulary import Kind
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry

ALIAS = "champion"


def get_registered_name(space: Workspace, kind: str) -> str:
    """The name in MLflow. The workspace's id keeps those that share a registry apart."""
    return f"{'simulated-' * space.simulated}{kind}-{space.id}"


def get_champion(space: Workspace, kind: Kind) -> Entry | None:
    """The `model` entry of the version that is served."""
    promotion = space.ledger.find("promotion", kind)
    return promotion and space.ledger.find("model", f"{kind}/{promotion['version']}")


def get_folder(space: Workspace, sha256: str) -> Path:
    return space.private / "models" / sha256[:16]


def hash_folder(folder: Path) -> str:
    lines = (
        f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}\n"
        for path in sorted(folder.glob("[!.]*"))
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def list_models(space: Workspace) -> list[dict[str, Any]]:
    champions = {entry.key: entry["version"] for entry in space.ledger.latest("promotion")}
    return [
        {
            "model": entry["model"],
            "version": entry["version"],
            "champion": champions.get(entry["model"]) == entry["version"],
            "name": entry["name"],
            "folder": str(get_folder(space, entry["sha256"])),
            "at": entry.at,
            **{
                name: entry[name]
                for name in (
                    "dataset",
                    "run_id",
                    "passed",
                    "reasons",
                    "metrics",
                    "report",
                    "simulated",
                )
            },
        }
        for entry in space.ledger.latest("model")
    ]
