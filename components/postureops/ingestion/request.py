"""Handing files to the ingest flow under an id, so that Prefect stores no paths."""

import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import msgspec

from postureops.files import write_atomically
from postureops.identity.actors import Actor
from postureops.ingestion.sources import IngestedFiles, InputFile
from postureops.workspace.folder import Workspace

_ABANDONED_SECONDS = 24 * 3600
_ANYBODY = Actor("")


@dataclass(frozen=True)
class Request:
    offers: list[InputFile]
    keep_going: bool = False  # whether an unusable file is set aside, or refuses them all
    actor: Actor = _ANYBODY
    group: str | None = None  # for newcomers whose rows name none


@contextmanager
def requesting(space: Workspace, request: Request) -> Iterator[str]:
    name = secrets.token_hex(8)
    path = _get_path(space, name)
    for old in path.parent.glob("*.json"):
        if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
            old.unlink(missing_ok=True)
    write_atomically(path, json.dumps(asdict(request), default=os.path.abspath).encode())
    try:
        yield name
    finally:
        path.unlink(missing_ok=True)


def read_request(space: Workspace, name: str) -> Request:
    """Leaves out any file that another command has ingested meanwhile."""
    content = json.loads(_get_path(space, name).read_bytes())
    request = msgspec.convert(content, Request, dec_hook=lambda _, path: Path(path))
    known = IngestedFiles(space)
    return replace(request, offers=[offer for offer in request.offers if offer not in known])


def _get_path(space: Workspace, request: str) -> Path:
    return space.private / "requests" / f"{Path(request).name}.json"
