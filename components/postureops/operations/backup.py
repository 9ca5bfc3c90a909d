"""A whole workspace as one archive, which opens at any path and on any machine."""

import os
import shutil
import sqlite3
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from postureops import progress
from postureops.datasets import remote
from postureops.datasets.transaction import changing
from postureops.errors import InputError
from postureops.files import replacing, write_atomically
from postureops.ledger import maintenance
from postureops.ledger.store import Entry, Ledger
from postureops.workspace.folder import DVC_CONFIG, PRIVATE, SETTINGS, Workspace, to_sqlite_url
from postureops.workspace.settings import read_settings, write_setting

_DATABASES = ("mlflow.db", "prefect/prefect.db")
# All else in the private folder is a cache, a lock, a log or a secret of this machine's.
_KEPT = ("id", "models", "artifacts", "quarantine", "footage", "uploads", "prefect/ready")


def back_up(space: Workspace, path: Path) -> dict[str, Any]:
    """It waits for a running ingest or retrain. The ledger comes along wherever it is kept."""
    if path.exists() or path.resolve().is_relative_to(space.root):
        raise InputError(f"{path}: name a file that does not exist yet, outside the workspace")
    remote.fetch_missing(space, every_version=True)
    with (
        space.locked("retrain"),
        changing(space),
        replacing(path) as partial,
        tempfile.TemporaryDirectory(dir=space.staging) as scratch,
    ):
        partial.touch(0o600)
        copy = Ledger(to_sqlite_url(Path(scratch, "ledger.db")))
        maintenance.copy_ledger(space.ledger, copy)
        members = {f"{PRIVATE}/ledger.db": Path(scratch, "ledger.db")}
        for name in (name for name in _DATABASES if (space.private / name).exists()):
            members[f"{PRIVATE}/{name}"] = snapshot = Path(scratch, Path(name).name)
            with (
                closing(sqlite3.connect(space.private / name)) as live,
                closing(sqlite3.connect(snapshot)) as still,
            ):
                live.backup(still)
        members |= {file.relative_to(space.root).as_posix(): file for file in _list_files(space)}
        with tarfile.open(partial, "w", dereference=True) as archive:
            for done, (name, file) in enumerate(members.items(), 1):
                archive.add(file, name, recursive=False)
                progress.report("Backing up", done, len(members))
    return {"file": str(path), "bytes": path.stat().st_size, "head": copy.get_head()[1]}


def restore(path: Path, root: Path, standalone: bool) -> Workspace:
    """`standalone` drops the settings that name servers and remotes."""
    if root.is_file() or (root.is_dir() and any(root.iterdir())):
        raise InputError(f"{root} is not empty; restore into a new folder")
    root.mkdir(parents=True, exist_ok=True)
    draft = root / ".restoring"
    try:
        with tarfile.open(path) as archive, progress.step("Unpacking"):
            if not {SETTINGS, f"{PRIVATE}/ledger.db"} <= set(archive.getnames()):
                raise tarfile.ReadError("it holds no workspace")
            archive.extractall(draft, filter="data")
        (draft / PRIVATE).chmod(0o700)
        (_cut_loose if standalone else _check_ledger)(draft)
        # The settings go last, since they are what makes a folder a workspace.
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == SETTINGS):
            entry.rename(root / entry.name)
    except (tarfile.TarError, EOFError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"{path} is not a whole backup: {str(error).splitlines()[0]}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    space = Workspace(root)
    if space.settings.services.mlflow:  # it may be a new one at the old address
        space.ledger.append(Entry("registry", "mlflow", "restored", {"place": ""}))
    return space


def _cut_loose(root: Path) -> None:
    """Or an erasure or a push in the copy would change what the original relies on."""
    for name in ("ledger", "mlflow", "prefect", "dask"):
        write_setting(root / SETTINGS, "services", name, "")
    write_setting(root / SETTINGS, "data", "remote", "")
    write_atomically(root / ".dvc/config", DVC_CONFIG.encode())


def _check_ledger(root: Path) -> None:
    if url := read_settings(root / SETTINGS).services.ledger:
        heads = [
            Ledger(place).get_head() for place in (url, to_sqlite_url(root / PRIVATE / "ledger.db"))
        ]
        if heads[0][0] and heads[0] != heads[1]:
            raise InputError(
                "its ledger's server has moved on since; empty that database, or give --standalone"
            )


def _list_files(space: Workspace) -> Iterator[Path]:
    """Only the workspace's own, since its folder may hold a virtual environment or other work."""
    tops = [
        space.root / name
        for name in (
            SETTINGS,
            ".gitignore",
            ".dvcignore",
            "data.dvc",
            "data",
            "inbox",
            "reports",
            ".dvc/config",
            ".dvc/cache",
        )
    ]
    manifest = Path(os.path.normpath(space.root / (space.settings.inbox.manifest or SETTINGS)))
    tops += [manifest] * manifest.is_relative_to(space.root)
    for top in filter(Path.exists, [*tops, *(space.private / name for name in _KEPT)]):
        yield top
        for folder, folders, files in os.walk(top):
            yield from filter(Path.exists, (Path(folder, name) for name in (*folders, *files)))
