"""Random pseudonyms for people, raters and recordings. Only the ledger knows the names."""

import hashlib
import secrets
from collections.abc import Iterable

from postureops.vocabulary import fold_name
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry


def compute_id(*parts: object) -> str:
    """A short stable id from pseudonyms, dates and content."""
    text = "\x1f".join(map(str, parts))
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def get_names(space: Workspace, kind: str, keys: Iterable[str | None]) -> dict[str | None, str]:
    wanted = {key for key in keys if key}
    return {entry.key: entry["name"] for entry in space.ledger.latest(kind, keys=wanted)}


class Pseudonyms:
    """The pseudonyms of one kind. `new` holds the entries that the caller must record."""

    def __init__(self, space: Workspace, kind: str) -> None:
        self.kind = kind
        self.entries = {entry.key: entry for entry in space.ledger.latest(kind)}
        self.keys = {
            (e.person if e.person != e.key else None, e.day, e["match"]): e.key
            for e in self.entries.values()
        }
        self.new: dict[str, Entry] = {}

    def assign(
        self, name: str, person: str | None = None, day: str | None = None, match: str = ""
    ) -> str:
        """A recording's name counts within its person and day; `match` stands in for the name."""
        match = match or fold_name(name)
        if (person, day, match) not in self.keys:
            key = self.keys[person, day, match] = f"{self.kind[:3]}-{secrets.token_hex(6)}"
            owner = person if self.kind == "recording" else key
            self.put(Entry(self.kind, key, "named", {"name": name, "match": match}, owner, day))
        return self.keys[person, day, match]

    def put(self, entry: Entry) -> None:
        self.entries[entry.key] = self.new[entry.key] = entry
