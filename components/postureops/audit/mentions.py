"""Finding somebody's name in text that people wrote."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from postureops.vocabulary import fold_name
from postureops.workspace.ledger import Entry

ERASED = "erased"


def list_names(people: Iterable[Entry]) -> set[str]:
    return {
        name
        for person in people
        for name in (person["name"], *person.payload.get("aliases", ()), *person["matches"])
    }


class Mentions:
    """`Ana Costa` is in `ana_costa.mp4`, but `Ana` is not in `Banana`, nor in another's `Ana Lee`.

    A name without letters could be any number, so it counts only where a whole value is a name.
    """

    def __init__(self, names: Iterable[str], others: Iterable[str] = ()) -> None:
        self.names = set(map(fold_name, names))
        mine = _to_pattern(
            name for name in self.names if len(name) > 1 and any(map(str.isalpha, name))
        )
        holds = re.compile(mine, re.IGNORECASE)
        longer = _to_pattern(
            name for name in others if not self.is_name(name) and holds.search(name)
        )
        self.pattern = re.compile(f"(?P<other>{longer})|{mine}", re.IGNORECASE)

    def is_name(self, text: str) -> bool:
        return fold_name(text) in self.names

    def are_in(self, text: str) -> bool:
        return self.redact(text) != text

    def redact(self, text: str) -> str:
        plain = unicodedata.normalize("NFKC", text)
        redacted = self.pattern.sub(lambda found: found["other"] or ERASED, plain)
        return text if redacted == plain else redacted

    def redact_all(self, value: Any) -> Any:
        """Within lists and tables too. What is filed under the name goes with it."""
        if isinstance(value, dict):
            return {
                key: self.redact_all(item) for key, item in value.items() if not self.are_in(key)
            }
        if isinstance(value, list):
            return list(map(self.redact_all, value))
        return self.redact(value) if isinstance(value, str) else value


def _to_pattern(names: Iterable[str]) -> str:
    spellings = (r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", name))) for name in names)
    either = "|".join(sorted(filter(None, spellings), key=len, reverse=True)) or "(?!)"
    return rf"(?<![^\W_])(?:{either})(?![^\W_])"
