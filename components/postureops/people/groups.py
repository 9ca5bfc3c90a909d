"""Each person's group, which decides the instructors who may see them."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from postureops.datasets import routing, versions
from postureops.errors import InputError, UnknownError
from postureops.grouping import gather
from postureops.identity.actors import Actor
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ledger.store import Entry
from postureops.vocabulary import fold_term
from postureops.workspace.folder import Workspace

if TYPE_CHECKING:
    import pandas as pd


def get_group(person: Entry) -> str | None:
    """The roster's, or else that of their latest row, or else the one they were uploaded to."""
    facts = person.payload
    group: str | None = facts.get("group") or facts.get("seen_in") or facts.get("home")
    return group


def list_reached(space: Workspace, actor: Actor) -> dict[str, Entry]:
    """The people that an actor may see, by pseudonym."""
    people = space.ledger.latest("person", "named", "placed")
    groups = {group for group in set(map(get_group, people)) if actor.can_access(group)}
    return {person.key: person for person in people if get_group(person) in groups}


def check_reach(space: Workspace, actor: Actor, person: str | None, what: str) -> None:
    """Somebody else's person looks just like one who does not exist."""
    entry = space.ledger.find("person", person) if person else None
    if not actor.can_access(get_group(entry) if entry else None):
        raise UnknownError(f"there is no {what}")


def list_last_days(files: Iterable[Entry]) -> dict[str | None, str]:
    dated = sorted((file["days"][1], file.person or "") for file in files if file["days"])
    return {person: day for day, person in dated}


def find_moves(people: Pseudonyms, rows: "pd.DataFrame") -> list[int]:
    """Each person's first row in another group than before, which may be a namesake's."""
    named = rows[["person", "group", "row"]].dropna().drop_duplicates(["person", "group"])
    before, moves = dict[str, str](), dict[str, int]()
    for key, group, row in named.to_numpy().tolist():
        facts = people.entries[key].payload
        known = before.setdefault(key, facts.get("seen_in") or facts.get("group") or group)
        if fold_term(group) != fold_term(known):
            moves.setdefault(key, row)
    return list(moves.values())


def admit_people(
    people: Pseudonyms,
    rows: "pd.DataFrame",
    actor: Actor,
    home: str | None,
    last_days: dict[str | None, str],
) -> None:
    """Note who is in which group, and refuse rows about anybody whom `actor` may not see.

    `home` is the group for newcomers whose rows name none.
    """
    if actor.groups is not None and (rows["person"].isna() & rows["fault"].isna()).any():
        raise InputError("some of it names nobody; say whose it is")
    for named in rows["group"].dropna().unique():
        if not actor.can_access(named):
            raise InputError(f"{named} is not one of your groups")
    known = rows[["person", "row"]].dropna().drop_duplicates("person")
    firsts = dict(known.to_numpy().tolist())
    newcomers = {key for key in firsts if is_vacant(people.entries[key])}

    def refuse_strangers(keys: Iterable[str]) -> None:
        for key in keys:
            if not actor.can_access(get_group(people.entries[key])):
                raise InputError(
                    f"row {firsts[key]} names somebody who is not in your groups; "
                    "if it is another person of that name, add a surname"
                )

    refuse_strangers(firsts.keys() - newcomers)
    _note_groups(people, rows, last_days)
    listed = {
        fold_term(get_group(e) or "") for e in people.entries.values() if e.payload.get("listed")
    }
    for person in (people.entries[key] for key in newcomers):
        person = person.become(person.state, home=home, vacant=False)
        # Confirm new people at once in groups that have no roster.
        is_free = (group := get_group(person)) and not listed & {"", fold_term(group)}
        people.put(person.become(person.state, held=False) if is_free else person)
    refuse_strangers(newcomers)


def is_vacant(person: Entry) -> bool:
    """Whether they are new, or were named only by files that have been withdrawn."""
    return (
        "vacant" not in person.payload
        if not person.position
        else bool(person.payload.get("vacant"))
    )


def regroup(space: Workspace, files: Iterable[Entry], keys: Collection[str]) -> list[Entry]:
    """These people's entries, where their stored files now put them in another group, or none."""
    theirs = routing.drop_decisions(file for file in files if file.person in keys)
    latest = _read_latest_groups(space, theirs)
    present, changed = {file.person for file in theirs}, []
    for person in space.ledger.latest("person", keys=keys):
        group = latest[person.key][1] if person.key in latest else None
        vacant = person.key not in present and not person.payload.get("listed")
        if vacant or group != person.payload.get("seen_in"):
            changed.append(person.become(person.state, seen_in=group, vacant=vacant))
    return changed


def look_up_groups(space: Workspace) -> None:
    """Find in the stored rows the groups that the ledger does not know of."""
    with space.locked("data"):
        files = versions.list_files(space, versions.get_current(space))
        found = regroup(space, files, {file.person for file in files if file.person})
        space.ledger.append(*found, Entry("upgrade", "groups", "done", {}))


def move_home(space: Workspace, keys: Collection[str], actor: Actor, group: str | None) -> None:
    """Correct the group that people were uploaded to."""
    with space.locked("data"):
        people = [p for key, p in list_reached(space, actor).items() if key in keys]
        moved = [p.become(p.state, home=group) for p in people if p.payload.get("home") != group]
        space.ledger.append(*moved)


def _note_groups(
    people: Pseudonyms, rows: "pd.DataFrame", last_days: dict[str | None, str]
) -> None:
    """A row from before somebody's last stored day does not move them."""
    for key, (day, group) in _find_latest_groups(rows).items():
        person, known = people.entries[key], people.entries[key].payload.get("seen_in")
        if group != known and (not known or day >= last_days.get(key, "")):
            people.put(person.become(person.state, seen_in=group))
        last_days[key] = max(day, last_days.get(key, ""))


def _read_latest_groups(space: Workspace, files: list[Entry]) -> dict[str, tuple[str, str]]:
    """A person's last day nearly always says, and only then are their earlier ones left unread."""
    from postureops.datasets import parquet_store

    def read(chosen: Iterable[Entry]) -> dict[str, tuple[str, str]]:
        return _find_latest_groups(
            parquet_store.read_files(space, chosen, ["person", "date", "group"])
        )

    last = list_last_days(files)
    found = read(f for f in files if not f["days"] or f["days"][1] == last[f.person])
    unsettled = {key for key, day in last.items() if found.get(key or "", ("",))[0] < day}
    for own in gather((file.person for file in files), files).values():
        found |= read(own) if own[0].person in unsettled else {}
    return found


def _find_latest_groups(rows: "pd.DataFrame") -> dict[str, tuple[str, str]]:
    """By person: the day and group of their latest row that names one."""
    facts = rows.reindex(columns=["person", "date", "group"]).astype("str").fillna({"date": ""})
    facts = facts.dropna().sort_values("date", kind="stable").drop_duplicates("person", keep="last")
    return {key: (day, group) for key, day, group in facts.to_numpy().tolist()}
