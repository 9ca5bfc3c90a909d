"""A ledger for a process that stays: it keeps some kinds in memory, and reads only what is new."""

import threading
from collections.abc import Collection
from typing import Any

from postureops.ledger.store import Entry, Ledger


class CachedLedger(Ledger):
    KINDS = ("account", "dataset", "decision", "file", "item", "person")

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._lock = threading.Lock()
        self._seen = 0
        self._kept: dict[str, dict[str, Entry]] = {kind: {} for kind in self.KINDS}

    def latest(
        self, kind: str, *states: str, keys: Collection[str] | None = None, **filters: Any
    ) -> list[Entry]:
        if kind not in self.KINDS or any(value is not None for value in filters.values()):
            return super().latest(kind, *states, keys=keys, **filters)
        with self._lock:
            self._catch_up()
            kept = self._kept[kind]
            found = kept.values() if keys is None else [kept[key] for key in keys if key in kept]
            return [entry for entry in found if not states or entry.state in states]

    def _catch_up(self) -> None:
        if (head := self.get_head()[0]) == self._seen:
            return
        if self.history("erasure", after=self._seen):
            self._seen, self._kept = 0, {kind: {} for kind in self.KINDS}
        for entry in self.history(*self.KINDS, after=self._seen):
            self._kept[entry.kind].pop(entry.key, None)  # so that they stay in the ledger's order
            self._kept[entry.kind][entry.key] = entry
        self._seen = head
