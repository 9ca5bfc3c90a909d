"""Who is who: the roster, strangers who wait to be confirmed, and consent to training."""

from typing import TYPE_CHECKING, Any

from postureops.errors import InputError, UnknownError
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ledger.store import Entry
from postureops.people.groups import get_group
from postureops.workspace.folder import Workspace

if TYPE_CHECKING:
    import pandas as pd


def list_people(space: Workspace) -> list[dict[str, Any]]:
    entries = sorted(
        space.ledger.latest("person", "named", "placed"), key=lambda e: e["matches"][0]
    )
    return [
        {
            "name": entry["name"],
            "status": "held" if facts.get("held") else "listed" if facts.get("listed") else "seen",
            "aliases": facts.get("aliases", []),
            "group": get_group(entry),
            "consent": facts.get("consent", True),
            "sealed": facts.get("sealed", False),
            "attributes": facts.get("attributes", {}),
        }
        for entry in entries
        if (facts := entry.payload)
    ]


def list_without_consent(space: Workspace, until: int | None = None) -> set[str]:
    """The people who are scored, but never trained or evaluated on."""
    return {
        entry.key
        for entry in space.ledger.latest("person", until=until)
        if not entry.payload.get("consent", True)
    }


def get_attributes(space: Workspace, people: "pd.Series") -> "pd.DataFrame":
    """The roster's group and attributes for each of `people`, to split results by."""
    import pandas as pd

    facts = {
        entry.key: {"group": entry.payload.get("group"), **entry.payload.get("attributes", {})}
        for entry in space.ledger.latest("person", keys=set(people.dropna()))
    }
    return pd.DataFrame([facts.get(person, {}) for person in people], people.index)


def find_person(people: Pseudonyms, name: str) -> Entry:
    if person := people.find(name):
        return person
    raise UnknownError(f"nobody is called {name!r}; see `postureops people list`")


def confirm(space: Workspace, name: str) -> str:
    """Accept a stranger as a new person, so that their rows are scored."""
    with space.locked("data"):
        person = find_person(Pseudonyms(space, "person"), name)
        if not person.payload.get("held"):
            raise InputError(f"{person['name']} is not waiting to be confirmed")
        space.ledger.append(person.become(person.state, held=False, confirmed=True))
    return str(person["name"])
