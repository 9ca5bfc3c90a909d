"""Making a new dataset version, so that a kill at any point loses and doubles nothing.

New files wait in a staging folder, `data/` and DVC follow, and the ledger's transaction is the
commit. Readers go by the ledger alone. A staging folder that is still there marks an unfinished
change, which the next one rolls back.
"""

import hashlib
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from postureops.datasets import parquet_store, versions
from postureops.datasets.columns import get_uses
from postureops.errors import InputError, IntegrityError
from postureops.files import PARTIAL, write_atomically
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace

_OUR_FILE = re.compile(rf"[a-z_]+/[\w-]+/[0-9a-f]{{16}}\.parquet|.*{re.escape(PARTIAL)}")
# A file under this takes in its owner's next rows, or daily ingests make thousands.
_SMALL_ROWS = 64
_LITTER = (".DS_Store", "Thumbs.db")


class DatasetTransaction:
    def __init__(self, space: Workspace) -> None:
        self.space = space
        self.base = versions.get_current(space)
        self.before = {file.key: file for file in versions.list_files(space, self.base)}
        self.folders: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for file in self.before.values():
            self.folders[file["table"], file["owner"]].append(file)
        self.entries: list[Entry] = []  # recorded with the version

    @property
    def files(self) -> dict[str, Entry]:
        return {file.key: file for folder in self.folders.values() for file in folder}

    def add(self, table: str, owner: str, rows: pd.DataFrame) -> None:
        small = [file for file in self.folders[table, owner][-1:] if file["rows"] < _SMALL_ROWS]
        if small:
            rows = pd.concat([parquet_store.read_files(self.space, small), rows])
        self.replace(table, owner, small, rows)

    def replace(self, table: str, owner: str, old: list[Entry], rows: pd.DataFrame) -> None:
        """Put `rows`, which belong to one person or one source, in place of the files `old`."""
        kept = [file for file in self.folders[table, owner] if file not in old]
        self.folders[table, owner] = [*kept, self._stage(table, owner, rows)] if len(rows) else kept

    def commit(self, reason: str, **details: Any) -> Entry | None:
        """Record the entries, and a version if the files differ. Returns the current version."""
        files, entries = self.files, list(self.entries)
        if files.keys() != self.before.keys():
            summary = {
                "number": self.base["number"] + 1 if self.base else 1,
                "hash": check_out(self.space, files),
                "rows": versions.count_rows(list(files.values())),
                "labels": versions.count_rows(list(files.values()), "labels"),
                "people": len({file.person for file in files.values()} - {None}),
            }
            entries += [
                file.become("removed") for key, file in self.before.items() if key not in files
            ]
            entries += [file for key, file in files.items() if key not in self.before]
            entries.append(Entry("dataset", "data", reason, summary | details))
        self.space.ledger.append(*entries)
        shutil.rmtree(self.space.staging)
        return versions.get_current(self.space)

    def _stage(self, table: str, owner: str, rows: pd.DataFrame) -> Entry:
        content = parquet_store.to_parquet(rows)
        md5, sha256 = hashlib.md5(content).hexdigest(), hashlib.sha256(content).hexdigest()
        parquet_store.get_staged(self.space, md5).write_bytes(content)
        dates = rows["date"].dropna() if "date" in rows else ()
        payload: dict[str, Any] = {
            "table": table,
            "owner": owner,
            "md5": md5,
            "sha256": sha256,
            "rows": len(rows),
            "labels": sum(int(rows[name].count()) for name in ("score", "label") if name in rows),
            "sources": sorted(set(rows["source"].tolist())) if "source" in rows else [],
            "days": [min(dates), max(dates)] if len(dates) == len(rows) else None,
        }
        if table == "keypoints":
            moving = rows.reindex(columns=["step"])["step"].notna()
            payload |= {
                "takes": sorted(rows["id"][moving].unique()),
                "stills": not moving.all(),
                "uses": sorted(get_uses(rows).unique()),
            }
        person = None if owner.startswith("source-") else owner
        return Entry("file", f"{table}/{owner}/{sha256[:16]}.parquet", "stored", payload, person)


@contextmanager
def changing(space: Workspace) -> Iterator[DatasetTransaction]:
    """Hold the data lock over a change. Unless it is committed, nothing remains of it."""
    with space.locked("data"):
        _roll_back(space)
        space.staging.mkdir()
        try:
            yield DatasetTransaction(space)
        finally:
            _roll_back(space)


def list_data(space: Workspace) -> tuple[set[str], set[str]]:
    """The paths under `data/`, and apart from them what file managers have left there."""
    data, keys, litter = space.root / "data", set[str](), set[str]()
    for folder, _, names in os.walk(data):
        start = "".join(f"{part}/" for part in Path(folder).relative_to(data).parts)
        keys.update(start + name for name in names if name not in _LITTER)
        litter.update(start + name for name in names if name in _LITTER)
    return keys, litter


def check_out(space: Workspace, files: dict[str, Entry]) -> str:
    """Make `data/` hold exactly `files`, add it to DVC, and return its hash."""
    from postureops.datasets.dvc_repo import add_data

    data = space.root / "data"
    data.mkdir(exist_ok=True)
    present, litter = list_data(space)
    if foreign := sorted(key for key in present if not _OUR_FILE.fullmatch(key)):
        raise InputError(
            f"{data / foreign[0]} is not one of postureops' own files; move it out and ingest it"
        )
    parquet_store.get_staged(space, "touched").touch()
    for key in (present - files.keys()) | litter:
        (data / key).unlink()
    for folder in [folder for folder in data.glob("*/*") if not any(folder.iterdir())]:
        folder.rmdir()
    stale = files.keys() - present
    for _ in range(2):  # DVC's hashes show any file that was edited by hand, to be put back
        for key in stale:
            write_atomically(data / key, parquet_store.read_bytes(space, files[key]))
        version, found = add_data(space)
        if not (stale := {key for key, file in files.items() if found.get(key) != file["md5"]}):
            return version
    raise IntegrityError(f"DVC did not take data/{min(stale)}; check .dvcignore")


def _roll_back(space: Workspace) -> None:
    """Remove whatever the ledger does not know of, from `data/`, the cache and the quarantine."""
    staging = space.staging
    if not staging.exists():
        return
    if parquet_store.get_staged(space, "touched").exists():
        if current := versions.get_current(space):
            check_out(space, {file.key: file for file in versions.list_files(space, current)})
        else:
            check_out(space, {})
            (space.root / "data.dvc").unlink()
        listings = parquet_store.get_cached(space, "").glob("*/*.dir")
        made = {path.name for path in staging.iterdir()} | {
            p.parent.name + p.name for p in listings
        }
        for md5 in made - versions.list_objects(space):
            parquet_store.get_cached(space, md5).unlink(missing_ok=True)
    sweep_quarantine(space)
    shutil.rmtree(staging)


def sweep_quarantine(space: Workspace) -> None:
    held = {entry.key for entry in space.ledger.latest("quarantine", "held")}
    for path in (space.private / "quarantine").glob("*"):
        if path.name not in held:
            path.unlink()
