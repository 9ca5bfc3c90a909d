"""Users' own files that hold a person: in the inbox, among uploads, and exported.

Nothing is deleted on a guess. A file that may be theirs is listed for somebody to look at.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from postureops.erasure.footprint import Footprint
from postureops.erasure.sheet_redaction import Scrubber
from postureops.errors import InputError
from postureops.files import write_atomically
from postureops.hashing import compute_id
from postureops.ingestion.inbox import Inbox
from postureops.ingestion.sources import hash_input, list_hashes
from postureops.instructor.uploads.store import Upload, get_folder
from postureops.ledger.store import Entry
from postureops.readers import who
from postureops.readers.folders import SHEETS, list_frames, walk
from postureops.readers.limits import PHOTOS, VIDEOS


class Papers:
    def __init__(self, found: Footprint) -> None:
        self.found, self.space, self.inbox = found, found.space, Inbox(found.space)
        self.folders = [
            f for f in (self.inbox.folder, *get_folder(self.space).glob("*/files")) if f.is_dir()
        ]
        self.doomed: list[Path] = []
        self.rewritten: dict[Path, tuple[bytes, int | None]] = {}  # with its source, if any
        self.doubtful: list[Path] = []
        self.numbers = {h: n for n, source in found.sources.items() for h in list_hashes(source)}
        for folder in self.folders:
            assigned = self._list_assigned(folder)
            for path in _list_paths(folder):
                self._consider(path, folder, assigned)
        manifest = Path(self.inbox.options.manifest or "")
        if manifest.is_file() and manifest not in self.rewritten:
            self._judge(manifest, None)
        for export in self.space.ledger.latest("export"):
            self._judge_export(export)

    def list_beyond_reach(self) -> Iterator[str]:
        found = self.found
        for number in sorted(found.own | found.shared):
            path = Path(os.path.normpath(self.space.root / found.sources[number]["path"]))
            if path.exists() and not any(map(path.is_relative_to, self.folders)):
                yield f"The original {path} is not in the inbox, so it is left as it is."
        yield from (
            f"{path} may name them or be theirs; look through it yourself."
            for path in dict.fromkeys(self.doubtful)
        )

    def clear(self) -> None:
        found = self.found
        for path, (content, _) in self.rewritten.items():
            write_atomically(path, content)
        for path in self.doomed:
            path.unlink(missing_ok=True)
        for folder in (*self.folders, self.space.root / "reports"):
            for path in sorted(folder.rglob("*"), reverse=True):
                names = found.loose if path in self.rewritten else found.sure
                if (
                    path.is_dir()
                    and not any(path.iterdir())
                    and found.loose.are_in_path(str(path.relative_to(folder)))
                ):
                    path.rmdir()
                elif names.are_in(path.name):
                    new = path.with_name(names.redact(path.name))
                    path.rename(
                        new.with_stem(f"{new.stem}-{path.stat().st_ino}") if new.exists() else new
                    )

    def _consider(self, path: Path, folder: Path, assigned: dict[str, set[str]]) -> None:
        """The ledger says whose a file is; failing that, a grid or the inbox; last, its path."""
        found, name, number = self.found, path.relative_to(folder).as_posix(), None
        with suppress(InputError, OSError):
            number = self.numbers.get(hash_input(path))
        if number:
            self._judge(path, number, number in found.own, number in found.shared)
        else:
            people = assigned.get(compute_id(name)) or self._look_up(path, folder)
            is_theirs = any(map(found.sure.is_name, people)) if people else found.sure.are_in(name)
            self._judge(path, None, is_theirs, is_theirs and len(people) > 1)
        is_dealt_with = path in self.doomed or (path in self.rewritten and "/" not in name)
        if not is_dealt_with and found.loose.are_in_path(found.sure.redact(name)):
            self.doubtful.append(path)

    def _judge(
        self, path: Path, number: int | None, is_theirs: bool = False, is_shared: bool = False
    ) -> None:
        found = self.found
        options = found.sources[number]["options"] if number else {}
        owns = options.get("sheet", "") if is_theirs and not is_shared else None
        scrubber = Scrubber(
            found.sure, found.loose, found.recordings, options.get("rename", {}), owns
        )
        if path.is_file() and path.suffix.lower() in (*SHEETS, ".txt") and path.stat().st_size:
            with suppress(InputError):
                content = scrubber.scrub(path)
                is_tracked = (
                    is_shared
                    and not scrubber.dropped
                    and bool(options.get("tracks") or options.get("seats"))
                )
                if is_tracked or (scrubber.dropped and not scrubber.kept and (is_theirs or number)):
                    self.doomed.append(path)
                    return
                self.rewritten |= {} if content is None else {path: (content, number)}
                self.doubtful += [path] * (
                    scrubber.is_doubtful or (is_theirs and not scrubber.dropped)
                )
                return
        if is_theirs or is_shared:
            self.doomed += [path / name for name in list_frames(path)] if path.is_dir() else [path]
        elif number is None and path.is_file() and path.suffix.lower() not in (*VIDEOS, *PHOTOS):
            is_sheet = path.suffix.lower() in SHEETS and path.stat().st_size
            self.doubtful += [path] * bool(
                is_sheet or found.loose.are_in(path.read_text(errors="replace"))
            )

    def _judge_export(self, export: Entry) -> None:
        """Reports of results are written again later. Any other that is no sheet is deleted."""
        path = Path(os.path.normpath(self.space.root / export.key))
        if "model" in export.payload or not path.is_file() or path in self.rewritten:
            return
        if path.suffix.lower() == ".csv":
            self._judge(path, None)
        elif "sha256" not in export.payload or hash_input(path) == export["sha256"]:
            self.doomed.append(path)

    def _look_up(self, path: Path, folder: Path) -> set[str]:
        """Whom the inbox's pattern or manifest gives a file to."""
        with suppress(InputError):
            said = who.describe(path, self.inbox.options)
            rows = [said.matched, *said.listed] if folder == self.inbox.folder else []
            return {row["person"] for row in rows if row.get("person")}
        return set()

    def _list_assigned(self, folder: Path) -> dict[str, set[str]]:
        """Whom each row of an upload's grid names."""
        upload = Upload(self.space, folder.parent.name)
        rooms = {
            room.key: room["seats"] for room in self.space.ledger.latest("room")
        } | upload.read("seats")
        rows = upload.read("grid").get("rows", {})
        return {
            key: set(rooms.get(row["room"], [row["person"]])) - {""} for key, row in rows.items()
        }


def _list_paths(folder: Path) -> list[Path]:
    """Every file, but a folder of frames as one."""
    inputs = [path for path in walk(folder) if path.exists()]
    frames = {path / name for path in inputs if path.is_dir() for name in list_frames(path)}
    rest = (path for path in sorted(folder.rglob("*")) if path.is_file() and path not in frames)
    return list(dict.fromkeys([*inputs, *rest]))
