"""Classes, exercises, views and groups keep the spelling that the workspace saw first."""

from postureops.ledger.store import Entry
from postureops.vocabulary import fold_term
from postureops.workspace.folder import Workspace

COLUMNS = ("label", "exercise", "view", "group")


class Terms:
    def __init__(self, space: Workspace) -> None:
        self.stored = space.ledger.find("terms", "all") or Entry("terms", "all", "known", {})
        self.spellings: dict[str, str] = dict(self.stored.payload)

    @property
    def new_entries(self) -> list[Entry]:
        is_same = self.spellings == self.stored.payload
        return [] if is_same else [self.stored.become("known", **self.spellings)]

    def spell(self, column: str, term: str) -> str:
        return self.spellings.setdefault(f"{column}/{fold_term(term)}", term)

    def list_used(self, column: str) -> list[str]:
        return [term for key, term in self.spellings.items() if key.startswith(f"{column}/")]
