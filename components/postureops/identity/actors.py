"""Who is acting, and whose people they may reach."""

from dataclasses import dataclass
from typing import Any

from postureops.errors import InputError
from postureops.hashing import compute_id
from postureops.vocabulary import MAX_TEXT, fold_name, fold_term

MAX_NOTE = 2000
INSTRUCTOR, ENGINEER, AUDITOR = ROLES = ("instructor", "engineer", "auditor")


@dataclass(frozen=True)
class Actor:
    """An account, or a name that was typed at the command line. `groups` is None for all."""

    name: str
    roles: tuple[str, ...] = ROLES
    groups: tuple[str, ...] | None = None
    signed_in: bool = False

    @classmethod
    def from_typed(cls, name: str) -> "Actor":
        return cls(check_text(name, "a name"))

    @property
    def key(self) -> str:
        return compute_id("account", fold_name(self.name))

    @property
    def signature(self) -> dict[str, Any]:
        return {"by": self.name, "signed_in": self.signed_in}

    def can_access(self, group: str | None) -> bool:
        return self.groups is None or fold_term(group or "") in map(fold_term, self.groups)


def check_text(text: str, what: str, limit: int = MAX_TEXT) -> str:
    """On one line, and neither empty nor too long."""
    if not 0 < len(text := " ".join(text.split())) <= limit or not text.isprintable():
        raise InputError(f"{what} needs 1 to {limit:,} printable characters")
    return text
