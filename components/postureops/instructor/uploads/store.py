"""Files that were dropped on the web app, and what their owner has said of each."""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from postureops.errors import InputError, UnknownError, naming
from postureops.files import replacing, write_atomically
from postureops.hashing import compute_id
from postureops.identity.actors import Actor
from postureops.readers.folders import SUFFIXES, walk
from postureops.readers.limits import PHOTOS, VIDEOS, get_byte_limit
from postureops.workspace.folder import Workspace

MAX_INPUTS, MAX_FILES = 2000, 200_000
_SPARE_BYTES = 2**30
_MAX_DEPTH = 8


@dataclass(frozen=True)
class Input:
    """A file, or a folder of frames. `kind` is video, photo, roster or data."""

    key: str
    name: str
    path: Path
    kind: str
    recorded: str = ""
    seconds: float | None = None


class Upload:
    def __init__(self, space: Workspace, id: str) -> None:
        self.space, self.id, self.folder = space, id, get_folder(space) / id
        self.files, self.previews = self.folder / "files", self.folder / "previews"

    @classmethod
    def create(cls, space: Workspace, actor: Actor) -> "Upload":
        upload = cls(space, secrets.token_hex(8))
        upload.files.mkdir(parents=True)
        upload.write("owner", {"key": actor.key, "began": space.now.isoformat(timespec="minutes")})
        return upload

    @classmethod
    def find(cls, space: Workspace, actor: Actor, id: str) -> "Upload":
        if re.fullmatch(r"[0-9a-f]{16}", id) and (found := cls(space, id)).is_of(actor):
            return found
        raise UnknownError("there is no such upload")

    def is_of(self, actor: Actor) -> bool:
        return self.read("owner").get("key") == actor.key

    def read(self, name: str) -> dict[str, Any]:
        path = self.folder / f"{name}.json"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def write(self, name: str, content: dict[str, Any]) -> None:
        write_atomically(self.folder / f"{name}.json", json.dumps(content).encode())

    @contextmanager
    def receiving(self, name: str, size: int) -> Iterator[tuple[Path, Path]]:
        """Its path, and a file to write. Two phones' IMG_0001.MOV are both kept."""
        with naming(name[-200:]):
            path = self.files / _check_name(name)
            self._reserve(path, size)
        if any(parent.is_file() for parent in path.parents):
            raise InputError(f"{name}: its folder has the name of a file")
        if path.exists():
            path = self.files / secrets.token_hex(2) / path.relative_to(self.files)
        with replacing(path) as partial:
            yield path, partial

    def prepare(self, path: Path) -> None:
        """Look at a picture as it arrives, so that the grid need not wait for hundreds."""
        if path.suffix.lower() in VIDEOS + PHOTOS:
            self.describe(path)

    def list_inputs(self) -> list[Input]:
        """Sheets first, then pictures in the order in which they were taken."""
        paths = list(walk(self.files))
        if len(paths) > MAX_INPUTS:
            raise InputError(f"an upload takes {MAX_INPUTS:,} files, and this has {len(paths):,}")
        inputs = [self.describe(path) for path in paths]
        return sorted(
            inputs, key=lambda one: (one.kind != "roster", one.kind != "data", one.recorded)
        )

    def describe(self, path: Path) -> Input:
        from postureops.instructor.uploads.previews import preview  # pandas, only where needed

        name = path.relative_to(self.files).as_posix()
        key = compute_id(name)
        if not (facts := self.read(f"previews/{key}")):
            facts = preview(path, self.previews / f"{key}.jpg", self.space.settings)
            self.write(f"previews/{key}", facts)
        return Input(key, "Frames" if name == "." else name, path, **facts)

    def get_picture(self, key: str) -> Path:
        if key.isalnum() and (path := self.previews / f"{key}.jpg").exists():
            return path
        raise UnknownError("there is no such picture")

    def _reserve(self, path: Path, size: int) -> None:
        tally, limit = self.folder / "sizes", self.space.settings.web.upload_gigabytes * 2**30
        sizes = tally.read_bytes().split() if tally.exists() else []
        if not 0 < size <= get_byte_limit(path):
            most = f"the limit is {get_byte_limit(path) // 2**30} GB"
            raise InputError(f"it is too large; {most}" if size else "it is empty")
        if sum(map(int, sizes)) + size > limit or len(sizes) >= MAX_FILES:
            raise InputError("this upload is full; process it, and start another")
        if shutil.disk_usage(self.folder).free < size + _SPARE_BYTES:
            raise InputError("the server's disk is full; tell your engineer")
        with tally.open("a") as file:
            file.write(f"{size}\n")


def get_folder(space: Workspace) -> Path:
    return space.private / "uploads"


def list_uploads(space: Workspace, actor: Actor) -> list[Upload]:
    """Newest first."""
    uploads = (Upload(space, folder.name) for folder in get_folder(space).glob("*"))
    own = [upload for upload in uploads if upload.is_of(actor)]
    return sorted(own, key=lambda upload: upload.read("owner")["began"], reverse=True)


def sweep_uploads(space: Workspace) -> None:
    """The originals stay for corrections as long as clips do, and for a day at least."""
    seconds = max(space.settings.review.clip_days, 1) * 24 * 3600
    for folder in get_folder(space).glob("*"):
        if time.time() - folder.stat().st_mtime > seconds:
            shutil.rmtree(folder, ignore_errors=True)


def _check_name(name: str) -> PurePosixPath:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.suffix.lower() in (".heic", ".heif", ".xls"):
        raise InputError(f"save it as {'.xlsx' if path.suffix.lower() == '.xls' else 'JPEG'} first")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("it is not a video, a photo, a sheet or a pose tool's file")
    is_odd = any(part.startswith((".", "~$")) or len(part.encode()) > 200 for part in path.parts)
    if not name.isprintable() or is_odd or path.is_absolute() or len(path.parts) > _MAX_DEPTH:
        raise InputError("its name cannot be used; rename it")
    return path
