"""What the ledger holds of one person, found without changing any of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from postureops.audit import lineage
from postureops.identity.name_matching import Mentions, list_names
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ingestion.pseudonymise import to_stem
from postureops.ledger.store import Entry
from postureops.people.roster import find_person
from postureops.workspace.folder import Workspace

# Where entries about others may hold the name.
_FREE_TEXT = {
    "source": ("name", "path", "options", "ignored"),
    "recording": ("name", "path", "matches"),
    "quarantine": ("rows",),
    "note": ("text",),
    "room": ("name", "seats"),
    "download": ("people",),
    "export": (),
}


class Footprint:
    def __init__(self, space: Workspace, name: str) -> None:
        self.space, ledger = space, space.ledger
        self.person = find_person(Pseudonyms(space, "person"), name)
        self.keys = lineage.list_pseudonyms(space, self.person)
        names = list_names(p for p in ledger.history("person") if p.key in self.keys) | self.keys
        others = list_names(ledger.latest("person", "named", "placed") + ledger.latest("rater"))
        self.sure, self.loose = (Mentions(names, others, sure) for sure in (True, False))
        self.files = ledger.latest("file", people=self.keys)
        self.models = lineage.find_models(space, lambda file: file.person in self.keys)
        self.sources = {int(source.key): source for source in ledger.latest("source")}
        self.owners = self._list_owners()
        involved = {number for number in self.sources if self.owners[number] & self.keys}
        self.own = {number for number in involved if self.owners[number] <= self.keys}
        self.shared = involved - self.own
        recordings = ledger.latest("recording")
        theirs = {to_stem(entry["name"]) for entry in recordings if entry.person in self.keys}
        self.recordings = theirs - {
            to_stem(e["name"]) for e in recordings if e.person not in self.keys
        }

    def list_beyond_reach(self) -> Iterator[str]:
        """What erasure leaves, in sentences."""
        ledger = self.space.ledger
        for number, source in self.sources.items():
            if None in self.owners[number] and self.loose.are_in_path(source["path"]):
                yield (
                    f"The path of file {number} may name them, but it has rows "
                    "that name nobody, which stay."
                )
        for taken in ledger.latest("download"):
            if taken["people"] is None or self.keys & set(taken["people"]):
                yield (f"{taken['by']} downloaded {taken['format']} on {taken.first_at[:10]}.")
        if any(
            self.sure.is_name(e["name"]) for e in ledger.latest("rater") + ledger.latest("account")
        ):
            yield "An instructor or account has the same name, and keeps it."
        if learnt := self.models["learnt"]:
            yield f"The weights of {', '.join(learnt)} stay, so that others' results still verify."
        yield (
            "Backups, copies, printouts, earlier remotes, a bucket's old versions, "
            "a database server's logs and the disk's free space are beyond its reach."
        )

    def find_mentions(self) -> tuple[list[int], list[Entry]]:
        """Other entries to blank, and the copies without the name that take their place."""
        positions, copies = [], dict[tuple[str, str], Entry | None]()
        paths = {self.sources[number]["path"] for number in self.own | self.shared}
        for entry in self.space.ledger.history(*_FREE_TEXT):
            is_theirs = entry.person in self.keys or (
                entry.kind == "source" and int(entry.key) in self.own
            )
            copy = self._redact(entry, is_near=entry.payload.get("path") in paths)
            positions += [entry.position] * (is_theirs or copy != entry)
            dated = copy.become(entry.state, at=entry.first_at)
            copies[entry.kind, entry.key] = None if is_theirs or copy == entry else dated
        return positions, list(filter(None, copies.values()))

    def _redact(self, entry: Entry, is_near: bool) -> Entry:
        """In the name of a file that had nothing of theirs, `May` is a month."""
        names = (
            self.sure
            if entry.kind in ("source", "recording", "export") and not is_near
            else self.loose
        )
        clean = {
            n: names.redact_all(entry[n], n) for n in _FREE_TEXT[entry.kind] if n in entry.payload
        }
        clean |= {
            n: names.redact_path(clean[n]) for n in ("name", "path") if is_near and n in clean
        }
        key = names.redact(entry.key) if entry.kind == "export" else entry.key
        return replace(entry, key=key, payload=entry.payload | clean)

    def _list_owners(self) -> dict[int, set[str | None]]:
        """Whose rows each ingested file had."""
        owners, ledger = defaultdict[int, set[str | None]](set), self.space.ledger
        for file in ledger.latest("file"):
            for number in file["sources"]:
                owners[number].add(file.person)
        for held in ledger.latest("quarantine"):
            owners[held["source"]].add(held.person)
        for number, source in sorted(self.sources.items()):
            owners[number] = owners[number].union(*(owners[int(n)] for n in source["repeats"]))
        return owners
