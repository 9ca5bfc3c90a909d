"""Random pseudonyms for people, raters and recordings. Only the ledger knows the names."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from postureops.ledger.store import Entry
from postureops.vocabulary import fold_name
from postureops.workspace.folder import Workspace


def get_names(space: Workspace, kind: str, keys: Iterable[str | None]) -> dict[str | None, str]:
    wanted = {key for key in keys if key}
    return {entry.key: entry["name"] for entry in space.ledger.latest(kind, keys=wanted)}


class Pseudonyms:
    """The pseudonyms of one kind. `new` holds the entries that the caller must record.

    An entry is found by any of its `matches`: a recording's count within its person and day.
    """

    def __init__(self, space: Workspace, kind: str) -> None:
        self.kind = kind
        self.entries: dict[str, Entry] = {}
        self.keys: dict[tuple[str | None, str | None, str], str] = {}
        self.new: dict[str, Entry] = {}
        for entry in space.ledger.latest(kind):
            self._index(entry)

    def find(self, name: str) -> Entry | None:
        return self.entries.get(self.keys.get((None, None, fold_name(name)), ""))

    def assign(
        self,
        name: str,
        person: str | None = None,
        day: str | None = None,
        matches: Sequence[str] = (),
        **facts: Any,
    ) -> str:
        """The pseudonym for `name`, or for `matches` instead. `facts` describe a new one."""
        matches = matches or [fold_name(name)]
        key = next(filter(None, (self.keys.get((person, day, match)) for match in matches)), None)
        if key is None:
            key = f"{self.kind[:3]}-{secrets.token_hex(6)}"
            owner = person if self.kind == "recording" else key
            self.put(
                Entry(
                    self.kind,
                    key,
                    "named",
                    {"name": name, "matches": list(matches), **facts},
                    owner,
                    day,
                )
            )
        return key

    def put(self, entry: Entry) -> None:
        self.new[entry.key] = entry
        self._index(entry)

    def _index(self, entry: Entry) -> None:
        self.entries[entry.key] = entry
        scope = entry.person if self.kind == "recording" else None
        self.keys |= {(scope, entry.day, match): entry.key for match in entry["matches"]}
