"""Each person's group, which decides the instructors who may see them."""

from typing import TYPE_CHECKING

from postureops.errors import InputError, UnknownError
from postureops.workspace import versions
from postureops.workspace.actors import Actor
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry
from postureops.workspace.pseudonyms import Pseudonyms

if TYPE_CHECKING:
    import pandas as pd


def get_group(person: Entry) -> str | None:
    """The roster's, or else that of their latest row."""
    group: str | None = person.payload.get("group") or person.payload.get("seen_in", [0, None])[1]
    return group


def list_reached(space: Workspace, actor: Actor) -> dict[str, Entry]:
    """The people that an actor may see, by pseudonym."""
    people = space.ledger.latest("person", "named", "placed")
    groups = {group for group in set(map(get_group, people)) if actor.reaches(group)}
    return {person.key: person for person in people if get_group(person) in groups}


def check_reach(space: Workspace, actor: Actor, person: str | None, what: str) -> None:
    """Somebody else's person looks just like one who does not exist."""
    entry = space.ledger.find("person", person) if person else None
    if not actor.reaches(get_group(entry) if entry else None):
        raise UnknownError(f"there is no {what}")


def note_groups(people: Pseudonyms, rows: "pd.DataFrame") -> None:
    """Record the day and group of each person's latest row that has one, when the group changes."""
    facts = rows.reindex(columns=["person", "date", "group"]).astype("str").fillna({"date": ""})
    facts = facts.dropna().sort_values("date", kind="stable")
    for key, day, group in facts.drop_duplicates("person", keep="last").to_numpy().tolist():
        person = people.entries[key]
        since, known = person.payload.get("seen_in", ["", None])
        if group != known and day >= since:
            people.put(person.become(person.state, seen_in=[day, group]))


def admit_people(people: Pseudonyms, rows: "pd.DataFrame", actor: Actor, group: str | None) -> None:
    """Put newcomers in `group`, and refuse rows about anybody whom the actor may not see."""
    if actor.groups is not None and (rows["person"].isna() & rows["fault"].isna()).any():
        raise InputError("some of it names nobody; say whose it is")
    for named in rows["group"].dropna().unique():
        if not actor.reaches(named):
            raise InputError(f"{named} is not one of your groups")
    keys = rows["person"].dropna().unique().tolist()
    newcomers = {key for key in keys if not people.entries[key].position}
    _refuse_strangers([people.entries[key] for key in keys if key not in newcomers], actor)
    note_groups(people, rows)
    for person in (people.entries[key] for key in newcomers):
        if group and not get_group(person):
            people.put(person.become(person.state, seen_in=["", group]))
    _refuse_strangers([people.entries[key] for key in newcomers], actor)


def _refuse_strangers(people: list[Entry], actor: Actor) -> None:
    for person in people:
        if not actor.reaches(get_group(person)):
            raise InputError("it names somebody who is not in your groups")


def look_up_groups(space: Workspace) -> None:
    """Find in the stored rows the groups that the ledger does not know of."""
    from postureops.workspace import store

    with space.locked("data"):
        people = Pseudonyms(space, "person")
        for file in versions.list_files(space, versions.get_current(space), "quality", "keypoints"):
            if file.person:
                note_groups(people, store.read_files(space, [file], ["person", "date", "group"]))
        space.ledger.append(*people.new.values(), Entry("upgrade", "groups", "done", {}))
