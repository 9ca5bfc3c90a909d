"""A workspace's folder, and the lock that lets one command change it at a time."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from postureops import progress
from postureops.errors import InputError, IntegrityError
from postureops.files import write_atomically
from postureops.ledger import maintenance
from postureops.ledger.store import Entry, Ledger
from postureops.workspace.settings import TEMPLATE, read_settings, write_setting

SETTINGS = "postureops.toml"
PRIVATE = ".postureops"

DVC_CONFIG = """\
[core]
    no_scm = true
    analytics = false
    check_update = false
"""
_GITIGNORE = f"/{PRIVATE}/\n/.dvc/cache/\n/.dvc/tmp/\n/data/\n/inbox/\n/reports/\n"


def to_sqlite_url(path: Path, driver: str = "sqlite") -> str:
    return sa.URL.create(driver, database=str(path)).render_as_string()


class Workspace:
    def __init__(self, root: str | Path, ledger: type[Ledger] = Ledger) -> None:
        self.root = Path(root).resolve()
        self.private = self.root / PRIVATE
        self.staging = self.private / "staging"
        if not (self.root / SETTINGS).is_file():
            raise InputError(
                f"{root} is not a workspace. Make one with `postureops init DIR`, "
                "then work inside it or pass -w DIR."
            )
        self.settings = read_settings(self.root / SETTINGS)
        self.private.mkdir(mode=0o700, exist_ok=True)
        self.ledger = ledger(
            self.settings.services.ledger or to_sqlite_url(self.private / "ledger.db")
        )
        if self.settings.services.ledger:
            self._hand_over_ledger()
        self._check_identity()
        self.id = self.identity.key

    @classmethod
    def create(cls, root: str | Path) -> "Workspace":
        """Make a workspace, or open the one that is there."""
        root = Path(root)
        if not (root / SETTINGS).exists():
            if root.is_file() or any((root / name).exists() for name in ("data", "data.dvc")):
                raise InputError(
                    f"{root} is a file, or has a data folder of its own; choose another"
                )
            if (root / ".dvc/config").exists() and (root / ".dvc/config").read_text() != DVC_CONFIG:
                raise InputError(f"{root} is a DVC project already; choose a folder inside it")
            write_atomically(root / ".dvc/config", DVC_CONFIG.encode())
            (root / "inbox").mkdir(exist_ok=True)
            (root / "reports").mkdir(exist_ok=True)
            with (root / ".gitignore").open("a") as file:
                file.write(f"\n{_GITIGNORE}")
            write_atomically(root / SETTINGS, TEMPLATE.encode())
        return cls(root)

    @classmethod
    def find(cls, start: Path) -> "Workspace":
        """The workspace that holds the folder `start`."""
        return cls(next((p for p in (start, *start.parents) if (p / SETTINGS).is_file()), start))

    @property
    def identity(self) -> Entry:
        """Its key is the workspace's id, and its state `empty`, `real` or `simulated`."""
        return self.ledger.latest("workspace")[0]

    @property
    def simulated(self) -> bool:
        return self.identity.state == "simulated"

    @property
    def tracking_uri(self) -> str:
        return self.settings.services.mlflow or to_sqlite_url(self.private / "mlflow.db")

    @property
    def now(self) -> datetime:
        """In the workspace's time zone."""
        return datetime.now(self.settings.zone)

    def to_stored_path(self, path: Path) -> str:
        """Return a path relative to the workspace, so that both can move together."""
        return Path(os.path.relpath(path.resolve(), self.root)).as_posix()

    def save_setting(self, section: str, name: str, value: object) -> None:
        write_setting(self.root / SETTINGS, section, name, value)
        self.reload_settings()

    def reload_settings(self) -> None:
        self.settings = read_settings(self.root / SETTINGS)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """The system frees the lock when its holder dies, so none is ever stale."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.private / f"{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            with progress.step("Waiting for another command"):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_locked(self, name: str) -> bool:
        from filelock import FileLock, Timeout

        try:
            with FileLock(self.private / f"{name}.lock", timeout=0.1):
                return False
        except Timeout:
            return True

    def _hand_over_ledger(self) -> None:
        """Move the folder's ledger to the empty one that the settings name, and set it aside."""
        local = self.private / "ledger.db"
        if not local.exists():
            return
        with self.locked("ledger"):
            if local.exists():
                own = Ledger(to_sqlite_url(local))
                maintenance.copy_ledger(own, self.ledger)
                if not own.get_head()[0]:  # made while the setting was cleared by mistake
                    local.unlink()
                elif maintenance.find_link(self.ledger, own.get_head()[1]):
                    local.rename(local.with_name("ledger.moved"))

    def _check_identity(self) -> None:
        """Refuse a ledger that is not the one which recorded this folder's data."""
        marker = self.private / "id"
        if not self.ledger.latest("workspace"):
            if (self.root / "data.dvc").exists():
                advice = "restore the ledger"
                if (self.private / "ledger.moved").exists():
                    advice = (
                        "name its server again, and to leave that, `backup` "
                        "and `restore --standalone`"
                    )
                raise IntegrityError(f"{self.root} has data, but its ledger is empty; {advice}")
            with self.ledger.writing() as transaction:
                if transaction.head == 0:
                    transaction.add(Entry("workspace", secrets.token_hex(4), "empty", {}))
                    transaction.add(Entry("upgrade", "groups", "done", {}))  # it needs none
                    write_atomically(marker, transaction.entries[0].key.encode())
        if not marker.exists() or marker.read_text() != self.identity.key:
            raise IntegrityError(f"the ledger that {self.root} uses belongs to another workspace")
