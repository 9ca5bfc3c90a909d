"""Everything that a workspace holds of one person, found without changing any of it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from postureops.audit import lineage
from postureops.audit.mentions import Mentions, list_names
from postureops.audit.sheets import Scrubber
from postureops.errors import InputError
from postureops.readers.folders import SHEETS, list_frames, walk
from postureops.teaching.uploads import Upload, get_folder
from postureops.workspace.home import Workspace
from postureops.workspace.identify import to_stem
from postureops.workspace.ledger import Entry
from postureops.workspace.people import find_person
from postureops.workspace.pseudonyms import Pseudonyms, compute_id
from postureops.workspace.sources import hash_input, list_hashes


class Footprint:
    def __init__(self, space: Workspace, name: str) -> None:
        self.space, ledger = space, space.ledger
        self.person = find_person(Pseudonyms(space, "person"), name)
        self.keys, people = lineage.list_pseudonyms(space, self.person), ledger.history("person")
        names = list_names(person for person in people if person.key in self.keys)
        others = list_names(ledger.latest("person", "named", "placed")) - names
        self.mentions = Mentions(names | self.keys, others)
        self.files = ledger.latest("file", people=self.keys)
        self.models = lineage.find_models(space, lambda file: file.person in self.keys)
        self.sources = {int(source.key): source for source in ledger.latest("source")}
        self.own, self.shared = self._sort_sources()
        recordings = ledger.latest("recording")
        theirs = {to_stem(entry["name"]) for entry in recordings if entry.person in self.keys}
        self.recordings = theirs - {
            to_stem(e["name"]) for e in recordings if e.person not in self.keys
        }
        # Users' files: those to delete, and the new content of those to rewrite, with their source.
        self.doomed: list[Path] = []
        self.rewritten: dict[Path, tuple[bytes, int | None]] = {}
        self.unread: list[Path] = []
        self._look_through_files()

    @property
    def folders(self) -> list[Path]:
        return [self.space.root / "inbox", *get_folder(self.space).glob("*/files")]

    def list_beyond_reach(self) -> Iterator[str]:
        """What erasure leaves, in sentences."""
        space, root = self.space, self.space.root
        paths = (
            Path(os.path.normpath(root / self.sources[n]["path"]))
            for n in sorted(self.own | self.shared)
        )
        for path in paths:
            if path.exists() and not any(map(path.is_relative_to, self.folders)):
                yield f"The original {path} is not in the inbox, so it is left as it is."
        yield from (
            f"{path} could not be read, so look through it yourself." for path in self.unread
        )
        for taken in space.ledger.latest("download"):
            if taken["people"] is None or self.keys & set(taken["people"]):
                yield (
                    f"{taken['by']} downloaded {taken['format']} on "
                    f"{taken.payload.get('at', taken.at)[:10]}."
                )
        if any(
            self.mentions.is_name(e["name"])
            for e in space.ledger.latest("rater") + space.ledger.latest("account")
        ):
            yield "An instructor or account has the same name, and keeps it."
        if self.models["learnt"]:
            yield (
                f"The weights of {', '.join(self.models['learnt'])} stay, so "
                "that others' results still verify."
            )
        yield (
            "Backups, copies, printouts, earlier remotes, a bucket's old versions, "
            "a database server's logs and the disk's free space are beyond its reach."
        )

    def _sort_sources(self) -> tuple[set[int], set[int]]:
        """The ingested files that were theirs alone, and those that hold others too."""
        owners, ledger = defaultdict[int, set[str | None]](set), self.space.ledger
        for file in ledger.latest("file"):
            for number in file["sources"]:
                owners[number].add(file.person)
        for held in ledger.latest("quarantine"):
            owners[held["source"]].add(held.person)
        for number, source in sorted(self.sources.items()):
            owners[number] = owners[number].union(*(owners[int(n)] for n in source["repeats"]))
        involved = {number for number in self.sources if owners[number] & self.keys}
        own = {number for number in involved if owners[number] <= self.keys}
        return own, involved - own

    def _look_through_files(self) -> None:
        by_hash = {h: n for n, source in self.sources.items() for h in list_hashes(source)}
        for folder in filter(Path.is_dir, self.folders):
            assigned, inputs = self._list_assigned(folder), list(walk(folder))
            frames = {path / name for path in inputs if path.is_dir() for name in list_frames(path)}
            rest = (p for p in sorted(folder.rglob("*")) if p.is_file() and p not in frames)
            for path in dict.fromkeys([*inputs, *rest]):
                name, number = path.relative_to(folder).as_posix(), None
                with suppress(InputError):
                    number = by_hash.get(hash_input(path))
                # Only where the ledger does not say whose a file is, does its name.
                is_named = number is None and (
                    self.mentions.are_in(name) or compute_id(name) in assigned
                )
                self._judge(path, number, is_named)
        for export in self.space.ledger.latest("export"):
            self._judge_export(export)

    def _judge(self, path: Path, number: int | None, is_named: bool) -> None:
        rename = self.sources[number]["options"].get("rename", {}) if number else {}
        scrubber, content = Scrubber(self.mentions, self.recordings, rename), None
        is_sheet = path.is_file() and path.suffix.lower() in (*SHEETS, ".txt")
        try:
            content = scrubber.scrub(path) if is_sheet and number not in self.own else None
        except InputError:
            self.unread += [path] * (not is_named)
        is_tabular = is_sheet and number is not None and self.sources[number]["table"] == "quality"
        is_inseparable = number in self.shared and not scrubber.dropped and not is_tabular
        if number in self.own or is_inseparable or (is_named and not scrubber.dropped):
            self.doomed += [path / name for name in list_frames(path)] if path.is_dir() else [path]
        elif content is not None:
            self.rewritten[path] = content, number
        elif number is None and not is_sheet and path.is_file() and self._is_written_in(path):
            self.unread.append(path)

    def _judge_export(self, export: Entry) -> None:
        """Reports of results are written again later. Any other that is no sheet is deleted."""
        path = Path(os.path.normpath(self.space.root / export.key))
        if "model" in export.payload or not path.is_file() or path in self.rewritten:
            return
        if path.suffix.lower() == ".csv":
            self._judge(path, None, is_named=False)
        elif "sha256" not in export.payload or hash_input(path) == export["sha256"]:
            self.doomed.append(path)

    def _is_written_in(self, path: Path) -> bool:
        return path.suffix.lower() in (".json", ".md", ".html", ".trc") and self.mentions.are_in(
            path.read_text(errors="replace")
        )

    def _list_assigned(self, folder: Path) -> set[str]:
        """The rows of an upload's grid that say they show this person."""
        if folder.name == "inbox":
            return set()
        upload = Upload(self.space, folder.parent.name)
        rooms = {
            room.key: room["seats"] for room in self.space.ledger.latest("room")
        } | upload.read("seats")
        return {
            key
            for key, row in upload.read("grid").get("rows", {}).items()
            if any(map(self.mentions.is_name, (row["person"], *rooms.get(row["room"], ()))))
        }
