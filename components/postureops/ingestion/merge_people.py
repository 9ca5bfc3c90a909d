"""Importing a roster, and making one person of two entries."""

from dataclasses import replace
from typing import Any

import pandas as pd

from postureops.datasets import parquet_store
from postureops.datasets.columns import with_text_columns
from postureops.datasets.row_ids import name_assessments
from postureops.datasets.transaction import DatasetTransaction, changing
from postureops.errors import InputError
from postureops.identity.actors import Actor
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ledger.store import Entry
from postureops.people.groups import get_group, is_vacant
from postureops.people.roster import find_person
from postureops.readers.roster import Listing
from postureops.review.results import LIVE
from postureops.vocabulary import fold_name
from postureops.workspace.folder import Workspace


def import_roster(
    space: Workspace, listings: list[Listing], actor: Actor, group: str | None = None
) -> dict[str, Any]:
    """Add or update people. Returns the pairs of entries that the roster says are one person.

    `group` is for those whom neither the roster nor the ledger gives one.
    """
    twins, added = [], 0
    with space.locked("data"):
        people = Pseudonyms(space, "person")
        for listing in listings:
            names = (listing.name, *listing.aliases)
            found = list({e.key: e for e in map(people.find, names) if e}.values())
            present = [
                get_group(entry) for entry in found if not is_vacant(entry) or not entry.position
            ]
            home = next(filter(None, present), group)
            if not all(map(actor.can_access, (listing.group or home, *present))):
                raise InputError(f"{listing.name} is not in your groups")
            added += not found
            person = found[0] if found else people.entries[people.assign(listing.name)]
            twins += [[other["name"], listing.name] for other in found[1:]]
            free = [fold_name(name) for name in names if people.find(name) in (None, person)]
            facts = {
                "name": listing.name,
                "aliases": list(listing.aliases),
                "listed": True,
                "held": False,
                "vacant": False,
            }
            facts |= {"matches": list(dict.fromkeys(person["matches"] + free))}
            facts |= {"attributes": person.payload.get("attributes", {}) | listing.attributes}
            given = {
                "group": listing.group,
                "consent": listing.consent,
                "home": None if any(present) else group,
            }
            facts |= {name: value for name, value in given.items() if value is not None}
            if any(person.payload.get(k) != v for k, v in facts.items()):
                people.put(person.become(person.state, **facts))
        space.ledger.append(*people.new.values())
    return {"listed": len(listings), "added": added, "to_merge": twins}


def merge(space: Workspace, name: str, into: str) -> dict[str, Any]:
    """Move everything of `name` to `into`, as a new dataset version. `name` becomes an alias."""
    with changing(space) as change:
        people = Pseudonyms(space, "person")
        gone, kept = find_person(people, name), find_person(people, into)
        if gone.key == kept.key:
            raise InputError(f"{name!r} and {into!r} are one person already")
        facts = _combine(gone, kept)
        renamed = _move_rows(change, gone, kept.key, facts.get("sealed", False))
        change.entries += [
            gone.become("merged", into=kept.key, matches=[], held=False, sealed=False),
            kept.become("placed" if "sealed" in facts else kept.state, **facts),
            *_move_entries(space, gone.key, kept.key, renamed),
        ]
        version = change.commit("merge")
    return {"merged": gone["name"], "into": kept["name"], "dataset": version and version["hash"]}


def _combine(gone: Entry, kept: Entry) -> dict[str, Any]:
    """A person stays sealed only if no model can have learnt from either entry."""
    placed = [entry.payload for entry in (gone, kept) if "sealed" in entry.payload]
    settled = [facts for facts in placed if not facts.get("held")] or placed
    refuses = not gone.payload.get("held") and not gone.payload.get("consent", True)
    return {
        "matches": kept["matches"] + gone["matches"],
        "aliases": [*kept.payload.get("aliases", []), gone["name"]],
        **({"sealed": all(facts["sealed"] for facts in settled)} if placed else {}),
        **({"consent": False} if refuses else {}),
    }


def _move_rows(change: DatasetTransaction, gone: Entry, kept: str, sealed: bool) -> dict[str, str]:
    """Returns the assessments' new ids by their old ones."""
    by_recording, renamed = change.space.settings.data.by_recording, dict[str, str]()
    for table in ("keypoints", "quality"):
        for owner in (kept, gone.key):
            for file in list(change.folders[table, owner]):
                rows = with_text_columns(parquet_store.read_files(change.space, [file]))
                old = name_assessments(rows, by_recording)
                rows = rows.assign(person=kept, sealed=sealed)
                renamed |= dict(
                    zip(old.dropna(), name_assessments(rows, by_recording).dropna(), strict=True)
                )
                change.replace(table, owner, [file], pd.DataFrame())
                change.replace(
                    table,
                    kept,
                    [],
                    rows.assign(id=rows["id"].map(renamed).astype("str").fillna(rows["id"])),
                )
    return renamed


def _move_entries(space: Workspace, gone: str, kept: str, renamed: dict[str, str]) -> list[Entry]:
    """Recordings and decisions move; results and items are withdrawn, to be scored afresh."""

    def find(kind: str, *states: str) -> list[Entry]:
        return space.ledger.latest(kind, *states, people=[gone])

    entries = [
        replace(entry, person=kept) for entry in find("recording") + find("quarantine", "held")
    ]
    for decision in find("decision", "made"):
        assessment = renamed.get(decision["assessment"], decision["assessment"])
        moved = decision.become("made", assessment=assessment, at=decision.first_at)
        key = f"{assessment}/{decision.key.partition('/')[2]}"
        note = space.ledger.find("note", decision.key)
        entries += [
            decision.become("withdrawn"),
            replace(moved, key=key, person=kept),
            *([replace(note, key=key, person=kept)] if note else []),
        ]
    return entries + [
        e.become("retracted") for e in find("result", *LIVE) + find("item", "open", "decided")
    ]
