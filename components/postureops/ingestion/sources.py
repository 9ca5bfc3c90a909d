"""The files that users hand in."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from postureops.datasets.routing import MEASURED
from postureops.errors import InputError, UnknownError, naming
from postureops.identity.pseudonyms import get_names
from postureops.ledger.store import Entry
from postureops.readers.folders import find_inputs, list_frames
from postureops.readers.limits import check_bytes, get_byte_limit
from postureops.readers.options import ReadOptions
from postureops.vocabulary import INDICATORS
from postureops.workspace.folder import Workspace


@dataclass(frozen=True)
class InputFile:
    path: Path
    sha256: str
    options: ReadOptions


def hash_input(path: Path) -> str:
    """Of a file, or of a folder's frames with their names."""
    if path.is_dir():
        digest = hashlib.sha256()
        for name in list_frames(path):
            digest.update(os.fsencode(name) + (path / name).read_bytes())
        return digest.hexdigest()
    check_bytes(path, get_byte_limit(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class IngestedFiles:
    """What need not be read again.

    Another sheet or track of a file must; so must a file that was changed and changed back, and a
    sheet that named unknown recordings, once more have come.
    """

    def __init__(self, space: Workspace) -> None:
        sources = space.ledger.latest("source")
        stored = [entry for entry in sources if entry.state == "stored"]
        filmed = max((int(e.key) for e in stored if e["table"] == "keypoints"), default=0)
        self.retracted = {h for e in sources if e.state == "retracted" for h in list_hashes(e)}
        in_order = sorted(stored, key=lambda e: int(e.key))
        self.space = space
        self.last = {e["path"]: e for e in in_order}
        self.numbers = {h: int(e.key) for e in in_order for h in list_hashes(e)}
        self.parts: dict[str, list[set[str]]] = defaultdict(list)
        for entry in stored:
            if not (entry["unmatched"] and entry["sources_then"] < filmed):
                for sha256 in list_hashes(entry):
                    self.parts[sha256].append(_list_parts(entry["options"]))

    def __contains__(self, offer: InputFile) -> bool:
        wanted = _list_parts(vars(offer.options))
        last = self.last.get(self.space.to_stored_path(offer.path))
        if (
            last
            and int(last.key) > self.numbers.get(offer.sha256, int(last.key))
            and offer.sha256 not in list_hashes(last)
        ):
            return False
        return any(not wanted or not parts or parts & wanted for parts in self.parts[offer.sha256])


def list_hashes(source: Entry) -> list[str]:
    """Its own, and those that it has had since somebody's rows were erased from it."""
    return [source["sha256"], *source.payload.get("copies", ())]


def _list_parts(options: Mapping[str, Any]) -> set[str]:
    return {*options.get("tracks", ()), (options.get("sheet") or "").casefold()} - {""}


def list_offers(paths: Iterable[Path], options: ReadOptions) -> list[InputFile]:
    offers = []
    for path in find_inputs(paths, options.manifest):
        with naming(path):
            offers.append(InputFile(path, hash_input(path), options))
    return offers


def split_new_and_seen(
    space: Workspace, offers: Iterable[InputFile], named: Collection[Path] = ()
) -> tuple[list[InputFile], dict[str, str]]:
    """The inputs that are new, and why each of the others is passed over.

    A retracted file comes back only if it is `named` itself, and not with its folder.
    """
    known, new, skipped = IngestedFiles(space), [], {}
    for offer in offers:
        if offer in known:
            skipped[str(offer.path)] = "ingested before"
        elif offer.sha256 in known.retracted and offer.path not in named:
            skipped[str(offer.path)] = "retracted"
        else:
            new.append(offer)
            known.parts[offer.sha256].append(set())
    return new, skipped


def choose_indicators(sources: Iterable[Mapping[str, Any]]) -> list[str]:
    """The first sheet's indicators, and all that recordings give unless it has its own seven."""
    offers = [source["indicators"] for source in sources if source["indicators"]]
    typed: list[str] = next((names for names in offers if names != [MEASURED]), [])
    return (
        [MEASURED, *typed] if [MEASURED] in offers and not set(typed) & set(INDICATORS) else typed
    )


def list_unread(source: Mapping[str, Any], indicators: Collection[str]) -> list[str]:
    """What a file offers that the quality model does not read."""
    if source["indicators"] == [MEASURED]:
        return [] if {MEASURED, *INDICATORS} & set(indicators) else [MEASURED]
    read = {*indicators, *(INDICATORS if MEASURED in indicators else ())}
    return [name for name in source["columns"] if name not in read]


def tell_unknown_exercises(sources: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return a warning about the exercises of these files that have no profile, if any."""
    unknown = sorted({name for facts in sources for name in facts.get("unknown_exercises", ())})
    if not unknown:
        return []
    return [
        f"There is no profile for {', '.join(unknown[:10])}. "
        "Such recordings are measured and scored, but get no spine indicator and no advice."
    ]


def tell_moves(rows: list[int]) -> str:
    others = f", and so do {len(rows) - 1:,} more" * (len(rows) > 1)
    return (
        f"Row {rows[0]} puts a name in another group than before{others}. A name is one person, "
        "so a namesake needs a surname."
    )


def list_sources(space: Workspace) -> list[dict[str, Any]]:
    entries = sorted(space.ledger.latest("source"), key=lambda entry: int(entry.key))
    return [{"source": int(e.key), "state": e.state, "at": e.at} | e.payload for e in entries]


def list_quarantine(space: Workspace) -> list[dict[str, Any]]:
    held = space.ledger.latest("quarantine", "held")
    files = get_names(space, "source", (str(entry["source"]) for entry in held))
    rows = sorted((entry["source"], row, cause) for entry in held for row, cause in entry["rows"])
    return [
        {"source": n, "file": files[str(n)], "row": row, "cause": cause} for n, row, cause in rows
    ]


def find_source(space: Workspace, name: str, *states: str) -> Entry:
    """By its number, its path or its file name."""
    stored = space.ledger.latest("source", *states)
    path = space.to_stored_path(Path(name))
    found = (
        [entry for entry in stored if entry.key == name]
        or [entry for entry in stored if entry["path"] == path]
        or [entry for entry in stored if entry["name"] == Path(name).name]
    )
    if not found:
        raise UnknownError(f"no ingested file is called {name!r}; see `postureops data sources`")
    if len(found) > 1:
        choices = ", ".join(f"{entry.key} (ingested {entry.at})" for entry in found)
        raise InputError(
            f"{len(found)} ingested files are called {name!r}; give its number: {choices}"
        )
    return found[0]
