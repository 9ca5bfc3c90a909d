"""Dataset versions, as the ledger records them."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from postureops.errors import InputError, UnknownError
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace

_MIN_PREFIX = 6
# The last one read. A site that films daily has 100,000 files, and one command asks several times.
_listings = WeakKeyDictionary[Workspace, tuple[tuple[int, int], list[Entry]]]()


def get_current(space: Workspace) -> Entry | None:
    return space.ledger.find("dataset", "data")


def find_version(space: Workspace, name: str | None) -> Entry:
    """By number or by the start of its DVC hash; by default, the current one."""
    versions = space.ledger.history("dataset")
    if not versions:
        raise InputError("there is no data yet; add some with `postureops ingest FILE`")
    successors = list_hashes(space) if name else {}
    for version in reversed(versions):
        if name in (None, str(version["number"])):
            return version
        if (
            name
            and len(name) >= _MIN_PREFIX
            and any(h.startswith(name) for h in (version["hash"], successors[version["number"]]))
        ):
            return version
    raise UnknownError(f"there is no dataset version {name!r}; see `postureops data list`")


def list_files(
    space: Workspace, version: Entry | None, people: Collection[str] | None = None
) -> list[Entry]:
    """The files of a version, or only some people's. Each key is a path under `data/`."""
    position, ledger = version.position if version else 0, space.ledger
    if people is not None:
        return ledger.latest("file", "stored", until=position, people=people)
    state, listing = (position, ledger.count("erasure", "begun")), _listings.get(space)
    if not listing or listing[0] != state:
        listing = _listings[space] = state, ledger.latest("file", "stored", until=position)
    return list(listing[1])


def count_labels(space: Workspace, version: Entry | None) -> dict[str, int]:
    recorded = version and version.payload.get("labels")
    return dict(recorded or count_rows(list_files(space, version), "labels"))


def list_hashes(space: Workspace) -> dict[int, str]:
    """By number, the hash under which DVC holds each version. An erasure gives it another."""
    hashes = {version["number"]: version["hash"] for version in space.ledger.history("dataset")}
    for erasure in space.ledger.history("erasure"):
        hashes |= {
            int(number): new
            for number, new in erasure["versions"].items()
            if erasure.state == "begun"
        }
    return hashes


def list_objects(space: Workspace, after: int = 0) -> set[str]:
    """The DVC hash of every version after a position, and of every file that came with one."""
    hashes, entries = list_hashes(space), space.ledger.history("file", "dataset", after=after)
    return {
        e["md5"] if e.kind == "file" else hashes[e["number"]]
        for e in entries
        if e.state != "removed"
    }


def build_listings(space: Workspace, without: Collection[str] = ()) -> Iterator[tuple[int, bytes]]:
    """Each version's list of files as DVC writes it, from the ledger alone, without some people."""
    files: dict[str, str] = {}
    for entry in space.ledger.history("file", "dataset"):
        if entry.kind == "dataset":
            yield (
                entry["number"],
                json.dumps([{"md5": files[key], "relpath": key} for key in sorted(files)]).encode(),
            )
        elif entry.state != "stored":
            files.pop(entry.key, None)
        elif entry.person not in without:
            files[entry.key] = entry["md5"]


def hash_listing(listing: bytes) -> str:
    return f"{hashlib.md5(listing).hexdigest()}.dir"


def count_decisions(space: Workspace) -> int:
    return space.ledger.count("decision", "made") + space.ledger.count("decision", "withdrawn")


def lacks_decisions(space: Workspace) -> bool:
    """Whether decisions have changed since they were last written to `data/`."""
    written = space.ledger.find("labels", "decisions")
    return count_decisions(space) != (written["tally"] if written else 0)


def describe_version(version: Entry) -> dict[str, Any]:
    return {
        "version": version["number"],
        "dataset": version["hash"],
        "at": version.at,
        "change": version.state,
        "rows": version["rows"],
        "people": version["people"],
    }


def count_rows(files: list[Entry], what: str = "rows") -> dict[str, int]:
    counts: Counter[str] = Counter()
    for file in files:
        counts[file["table"]] += file[what]
    return dict(sorted(counts.items()))


def compare_versions(space: Workspace, old: Entry | None, new: Entry) -> dict[str, Any]:
    """What `new` has that `old` lacks, and the reverse."""
    before, after = (list_files(space, version) for version in (old, new))
    names = {entry.key: entry["name"] for entry in space.ledger.latest("source")}
    people = [{file.person for file in files} - {None} for files in (before, after)]
    sources = [{str(s) for file in files for s in file["sources"]} for files in (before, after)]

    def subtract(what: str) -> dict[str, int]:
        earlier, later = count_rows(before, what), count_rows(after, what)
        return {
            t: change
            for t in sorted({*earlier, *later})
            if (change := later.get(t, 0) - earlier.get(t, 0))
        }

    return {
        "from": old["hash"] if old else None,
        "to": new["hash"],
        "rows": subtract("rows"),
        "labels": subtract("labels"),
        "people_added": len(people[1] - people[0]),
        "people_removed": len(people[0] - people[1]),
        "sources_added": [names[key] for key in sorted(sources[1] - sources[0], key=int)],
        "sources_removed": [names[key] for key in sorted(sources[0] - sources[1], key=int)],
    }
