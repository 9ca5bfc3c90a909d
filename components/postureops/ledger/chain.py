"""The ledger's tables and its hash chain.

An entry's `digest` hashes a random salt with everything that could identify somebody. Its `link`
hashes the previous link, the digest and the rest. Erasure deletes the first part and the salt, so
the chain stays whole and the digest cannot be guessed back.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import sqlalchemy as sa

REVISION = "0002"
ERASABLE = ("salt", "key", "person", "day", "payload")
LASTING = ("position", "at", "kind", "state", "format", "digest")

ENTRIES = sa.table("ledger_entries", *map(sa.column, (*LASTING, *ERASABLE, "link")))
HEAD = sa.table("ledger_head", sa.column("position"), sa.column("link"))
CREDENTIALS = sa.table(
    "ledger_credentials", *map(sa.column, ("digest", "account", "kind", "expires"))
)


def compute_digest(row: Mapping[Any, Any]) -> str:
    return _hash([row[name] for name in ERASABLE])


def compute_link(previous: str, row: Mapping[Any, Any]) -> str:
    return _hash([previous, *(row[name] for name in LASTING)])


def find_breaks(rows: Iterable[Mapping[Any, Any]], head: tuple[int, str]) -> Iterator[str]:
    """Name whatever was altered, deleted or erased without a record. `rows` come in order."""
    position, link = 0, ""
    blank, recorded = set(), set()
    for row in rows:
        if row["position"] != position + 1:
            yield f"ledger entry {position + 1} is missing"
        elif compute_link(link, row) != row["link"]:
            yield f"ledger entry {row['position']} breaks the chain"
        if all(row[name] is None for name in ERASABLE):
            blank.add(row["position"])
        elif compute_digest(row) != row["digest"]:
            yield f"ledger entry {row['position']} was altered"
        elif row["kind"] == "erasure":
            recorded.update(json.loads(row["payload"])["positions"])
        position, link = row["position"], row["link"]
    if (position, link) != head:
        yield f"the ledger ends at entry {position}, and its head says {head[0]}"
    for position in sorted(blank - recorded):
        yield f"ledger entry {position} was blanked, and no erasure records it"


def _hash(values: list[object]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()
