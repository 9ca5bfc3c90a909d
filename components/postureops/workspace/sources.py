"""The files that users hand in."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from postureops.errors import InputError, naming
from postureops.readers.limits import check_bytes
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry

_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")


@dataclass(frozen=True)
class Offer:
    path: Path
    sha256: str


def list_hashes(space: Workspace) -> set[str]:
    return {entry["sha256"] for entry in space.ledger.latest("source", "stored")}


def sort_out(space: Workspace, paths: Iterable[Path]) -> tuple[list[Offer], list[Path]]:
    """The files that are new to the workspace, and those that it has already."""
    known = list_hashes(space)
    offers, repeats = [], []
    for path in (file for given in paths for file in _expand(given)):
        with naming(path):
            check_bytes(path)
            with path.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if sha256 in known:
            repeats.append(path)
        else:
            offers.append(Offer(path, sha256))
            known.add(sha256)
    return offers, repeats


def list_sources(space: Workspace) -> list[dict[str, Any]]:
    entries = sorted(space.ledger.latest("source"), key=lambda entry: int(entry.key))
    return [{"source": int(e.key), "state": e.state, "at": e.at, **e.payload} for e in entries]


def list_quarantine(space: Workspace) -> list[dict[str, Any]]:
    files = {int(entry.key): entry["name"] for entry in space.ledger.latest("source")}
    rows = sorted(
        (entry["source"], row, cause)
        for entry in space.ledger.latest("quarantine", "held")
        for row, cause in entry["rows"]
    )
    return [
        {"source": source, "file": files[source], "row": row, "cause": cause}
        for source, row, cause in rows
    ]


def find_source(space: Workspace, name: str) -> Entry:
    """By its number, its path or its file name."""
    stored = space.ledger.latest("source", "stored")
    path = to_stored_path(space, Path(name))
    found = (
        [entry for entry in stored if entry.key == name]
        or [entry for entry in stored if entry["path"] == path]
        or [entry for entry in stored if entry["name"] == Path(name).name]
    )
    if not found:
        raise InputError(f"no ingested file is called {name!r}; see `postureops data sources`")
    if len(found) > 1:
        choices = ", ".join(f"{entry.key} (ingested {entry.at})" for entry in found)
        raise InputError(
            f"{len(found)} ingested files are called {name!r}; give its number: {choices}"
        )
    return found[0]


def to_stored_path(space: Workspace, path: Path) -> str:
    """Relative to the workspace, so that both can move together."""
    return Path(os.path.relpath(path.resolve(), space.root)).as_posix()


def _expand(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _SUFFIXES and file.is_file()
        if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path}: the folder holds no file that postureops reads")
    return files
