"""Handing files to the ingest flow under an id, so that Prefect stores no paths."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from postureops.files import write_atomically
from postureops.overrides import override
from postureops.readers.options import ReadOptions
from postureops.workspace.home import Workspace
from postureops.workspace.sources import Offer, list_hashes

_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def requesting(space: Workspace, offers: list[Offer], options: ReadOptions) -> Iterator[str]:
    request = secrets.token_hex(8)
    files = [[str(offer.path.absolute()), offer.sha256] for offer in offers]
    path = _get_path(space, request)
    for old in path.parent.glob("*.json"):
        if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
            old.unlink(missing_ok=True)
    write_atomically(path, json.dumps({"files": files, "options": asdict(options)}).encode())
    try:
        yield request
    finally:
        path.unlink(missing_ok=True)


def read_request(space: Workspace, request: str) -> tuple[list[Offer], ReadOptions]:
    """Leaves out any file that another command has ingested meanwhile."""
    content = json.loads(_get_path(space, request).read_bytes())
    options = override(ReadOptions(), content["options"])
    known = list_hashes(space, options)
    return [
        Offer(Path(path), sha256) for path, sha256 in content["files"] if sha256 not in known
    ], options


def _get_path(space: Workspace, request: str) -> Path:
    return space.private / "requests" / f"{Path(request).name}.json"
