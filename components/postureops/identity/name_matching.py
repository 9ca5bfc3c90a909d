"""Finding somebody's name in text that people wrote."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from postureops.ledger.store import Entry
from postureops.readers.cells import UNSEEN
from postureops.vocabulary import fold_name

ERASED = "erased"
_WORD = re.compile(r"[^\W_]+")


def list_names(people: Iterable[Entry]) -> set[str]:
    return {
        name
        for person in people
        for name in (person["name"], *person.payload.get("aliases", ()), *person["matches"])
    }


def may_hold(text: str, names: Iterable[str]) -> bool:
    """Whether every word of some name is somewhere in a text. It is quick, and misses none."""
    folded = unicodedata.normalize("NFKC", UNSEEN.sub("", text)).casefold()
    return any(all(word in folded for word in _WORD.findall(name)) for name in names)


class Mentions:
    """`Ana Costa` is in `ana_costa.mp4`, but `Ana` is not in `Banana`, nor in another's `Ana Lee`.

    A name without letters could be any number, so it counts only as a whole value. `sure` also
    leaves out one plain word, since May, Mark or a classmate's Ana is not always this person.
    """

    def __init__(
        self, names: Iterable[str], others: Iterable[str] = (), sure: bool = False
    ) -> None:
        self.names = set(map(fold_name, names))
        lettered = [name for name in self.names if len(name) > 1 and any(map(str.isalpha, name))]
        mine = _to_pattern(name for name in lettered if not (sure and name.isalpha()))
        holds = re.compile(mine, re.IGNORECASE)
        longer = _to_pattern(
            name for name in others if not self.is_name(name) and holds.search(name)
        )
        self.pattern = re.compile(f"(?P<other>{longer})|{mine}", re.IGNORECASE)

    def is_name(self, text: str) -> bool:
        return fold_name(text) in self.names

    def are_in(self, text: str) -> bool:
        return self.redact(text) != text

    def are_in_path(self, path: str) -> bool:
        return self.redact_path(path) != path

    def redact(self, text: str) -> str:
        plain = unicodedata.normalize("NFKC", text)
        redacted = self.pattern.sub(lambda found: found["other"] or ERASED, plain)
        return text if redacted == plain else redacted

    def redact_path(self, path: str) -> str:
        parts = map(PurePosixPath, path.split("/"))
        return "/".join(
            ERASED + part.suffix if self.is_name(part.stem) else self.redact(name)
            for part, name in zip(parts, path.split("/"), strict=True)
        )

    def redact_all(self, value: Any, field: str = "") -> Any:
        """Within lists and tables too. Where a value or key is a person, even a number goes."""
        if isinstance(value, dict):
            is_seating = all(isinstance(item, list) for item in value.values())
            return {
                key: self.redact_all(item, "person" if field == "tracks" else key)
                for key, item in value.items()
                if not (is_seating and self.is_name(key))
            }
        if isinstance(value, list):
            return [self.redact_all(item, field) for item in value]
        if field == "person" and isinstance(value, str):
            return ERASED if self.is_name(value) else value
        return self.redact(value) if isinstance(value, str) else value


def _to_pattern(names: Iterable[str]) -> str:
    spellings = (r"[\W_]*".join(map(re.escape, _WORD.findall(name))) for name in names)
    either = "|".join(sorted(filter(None, spellings), key=len, reverse=True)) or "(?!)"
    return rf"(?<![^\W_])(?:{either})(?![^\W_])"
