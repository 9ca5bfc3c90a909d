"""Dataset versions, as the ledger records them."""

from collections import Counter
from typing import Any

from postureops.errors import InputError
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry

_MIN_PREFIX = 6


def get_current(space: Workspace) -> Entry | None:
    return space.ledger.find("dataset", "data")


def find_version(space: Workspace, name: str | None) -> Entry:
    """By number or by the start of its DVC hash; by default, the current one."""
    versions = space.ledger.history("dataset")
    if not versions:
        raise InputError("there is no data yet; add some with `postureops ingest FILE`")
    for version in reversed(versions):
        if name in (None, str(version["number"])):
            return version
        if name and len(name) >= _MIN_PREFIX and version["hash"].startswith(name):
            return version
    raise InputError(f"there is no dataset version {name!r}; see `postureops data list`")


def list_files(space: Workspace, version: Entry | None, *tables: str) -> list[Entry]:
    """The files of a version. Each key is a path under `data/`."""
    files = space.ledger.latest("file", "stored", until=version.position if version else 0)
    return [file for file in files if not tables or file["table"] in tables]


def list_objects(space: Workspace) -> set[str]:
    """The DVC hash of every version, and of every file in any of them."""
    listings = {version["hash"] for version in space.ledger.history("dataset")}
    return listings | {file["md5"] for file in space.ledger.history("file")}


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
