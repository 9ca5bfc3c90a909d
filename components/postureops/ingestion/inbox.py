"""The inbox, which keeps a term's files: each is hashed once, and stays where its owner put it."""

import json
import os
import time
from dataclasses import replace
from pathlib import Path

from postureops.errors import InputError, naming
from postureops.files import write_atomically
from postureops.hashing import compute_id
from postureops.ingestion.sources import InputFile, hash_input
from postureops.readers.folders import walk
from postureops.readers.limits import VIDEOS
from postureops.workspace.folder import Workspace

_SETTLE_SECONDS = 2


class Inbox:
    def __init__(self, space: Workspace) -> None:
        self.space, self.folder, self.notes = space, space.root / "inbox", get_notes(space)
        self.known: dict[str, dict[str, str]] = (
            json.loads(self.notes.read_bytes()) if self.notes.exists() else {}
        )
        manifest = space.settings.inbox.manifest
        self.options = replace(
            space.settings.inbox, manifest=manifest and str(space.root / manifest)
        )

    def list_offers(self) -> list[InputFile]:
        """Without what is still being written, or videos that were refused and have not changed."""
        paths = (
            [path for path in walk(self.folder) if str(path) != self.options.manifest]
            if self.folder.is_dir()
            else []
        )
        stamps = {path: self._stamp(path) for path in paths}
        if any(time.time() - path.lstat().st_ctime < _SETTLE_SECONDS for path in paths):
            time.sleep(_SETTLE_SECONDS)
        offers, known = [], {}
        for path in (
            path for path in paths if os.path.lexists(path) and self._stamp(path) == stamps[path]
        ):
            name = path.relative_to(self.folder).as_posix()
            note = self.known.get(name, {})
            known[name] = note = note if note.get("stamp") == stamps[path] else self._look_at(path)
            is_hopeless = (
                "refusal" in note and path.suffix.lower() in VIDEOS and not self.options.manifest
            )
            if "sha256" in note and not is_hopeless:
                note.pop("refusal", None)
                offers.append(InputFile(path, note["sha256"], self.options))
        self.known = known
        return offers

    def note_refusals(self, refused: dict[str, str]) -> int:
        """Returns how many files stand refused."""
        for path, why in refused.items():
            self.known[Path(path).relative_to(self.folder).as_posix()]["refusal"] = why
        write_atomically(self.notes, json.dumps(self.known).encode())
        return sum("refusal" in note for note in self.known.values())

    def _look_at(self, path: Path) -> dict[str, str]:
        note = {"stamp": self._stamp(path)}
        try:
            with naming(path):
                return note | {"sha256": hash_input(path)}
        except InputError as error:
            return note | {"refusal": str(error)}

    def _stamp(self, path: Path) -> str:
        facts = path.stat() if path.exists() else path.lstat()
        return compute_id(facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, self.options)


def get_notes(space: Workspace) -> Path:
    return space.private / "inbox.json"


def list_refusals(space: Workspace) -> list[str]:
    notes = json.loads(get_notes(space).read_bytes()) if get_notes(space).exists() else {}
    return [
        note["refusal"].removeprefix(f"{space.root}/")
        for note in notes.values()
        if "refusal" in note
    ]
