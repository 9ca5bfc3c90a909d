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
from postureops.errors import InputError
from postureops.files import replacing
from postureops.workspace import remote
from postureops.workspace.change import changing
from postureops.workspace.home import PRIVATE, SETTINGS, Workspace, to_sqlite_url
from postureops.workspace.ledger import Ledger
from postureops.workspace.settings import write_setting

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
        space.ledger.copy_to(copy)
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
    """`standalone` drops the settings that name servers, so that it runs on this machine alone."""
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
        for name in ("ledger", "mlflow", "prefect", "dask") if standalone else ():
            write_setting(draft / SETTINGS, "services", name, "")
        # The settings go last, since they are what makes a folder a workspace.
        for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == SETTINGS):
            entry.rename(root / entry.name)
    except (tarfile.TarError, EOFError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"{path} is not a whole backup: {str(error).splitlines()[0]}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Workspace(root)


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
    for top in filter(Path.exists, [*tops, *(space.private / name for name in _KEPT)]):
        yield top
        for folder, folders, files in os.walk(top):
            yield from filter(Path.exists, (Path(folder, name) for name in (*folders, *files)))
