"""Bringing the workspace in line with an upload's grid."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from postureops import progress
from postureops.datasets.routing import MEASURED
from postureops.errors import InputError, naming
from postureops.identity.actors import Actor
from postureops.ingestion.merge_people import import_roster
from postureops.ingestion.pipeline import dry_run
from postureops.ingestion.request import Request
from postureops.ingestion.retract import retract
from postureops.ingestion.sources import (
    InputFile,
    list_quarantine,
    list_unread,
    tell_moves,
    tell_unknown_exercises,
)
from postureops.instructor.uploads import form
from postureops.instructor.uploads.seating import list_rooms
from postureops.instructor.uploads.store import Input, Upload
from postureops.ledger.store import Entry
from postureops.people.groups import is_vacant, move_home
from postureops.readers.roster import read_roster

_MAX_CAUSES = 4


class Processing:
    def __init__(self, upload: Upload, actor: Actor) -> None:
        self.upload, self.space, self.actor = upload, upload.space, actor
        said = upload.read("grid")
        self.rows = {one: form.get_row(upload, said["rows"], one) for one in upload.list_inputs()}
        self.group: str | None = said["group"] or None
        self.offers: dict[Path, InputFile] = {}
        self.errors: dict[str, str] = {}  # by path
        self.listed: dict[Path, int] = {}
        self.present = self._list_people()

    def prepare(self) -> Request:
        """Take in rosters, withdraw what was corrected or left out, and return the rest."""
        move_home(self.space, self.upload.read("people").get("keys", ()), self.actor, self.group)
        rooms = self._settle_rooms()
        for one, row in self.rows.items():
            try:
                with naming(one.path):
                    if not row.get("omit") and row.get("kind") == "roster":
                        done = import_roster(
                            self.space, read_roster(one.path), self.actor, self.group
                        )
                        self.listed[one.path] = done["listed"]
                    elif not row.get("omit"):
                        self.offers[one.path] = form.to_offer(one, row, rooms)
            except InputError as error:
                self.errors[str(one.path)] = str(error)
        request = Request([], keep_going=True, actor=self.actor, group=self.group)
        self._withdraw_outdated(request)
        return replace(
            request, offers=[o for path, o in self.offers.items() if str(path) not in self.errors]
        )

    def finish(self, refused: dict[str, str]) -> dict[str, dict[str, Any]]:
        """By input: whether it went `well`, and a few `words`."""
        brought = {
            *self.upload.read("people").get("keys", ()),
            *(self._list_people() - self.present),
        }
        self.upload.write("people", {"keys": sorted(brought)})
        self.errors |= refused
        self.space.reload_settings()  # a first sheet names the indicators
        sources, bad = self._list_sources(), list_quarantine(self.space)
        stored = {
            source["sha256"]: source for source in self.space.ledger.latest("source", "stored")
        }
        told = {}
        for one in self.rows:
            source, offer = sources.get(one.path), self.offers.get(one.path)
            if error := self.errors.get(str(one.path)):
                well, words = False, form.to_plain_words(error, one)
                words += " What was stored before stays." * bool(source)
            elif source:
                doubts = list(self._list_doubts(source, bad))
                well, words = not doubts, " ".join(["Stored.", *doubts])
                words = " ".join([words, *tell_unknown_exercises([source.payload])])
            elif offer and (twin := stored.get(offer.sha256)):
                well, words = _is_read_alike(twin, offer), "It was uploaded before"
                words = (
                    f"It is the same file as {twin['name']}" if twin in sources.values() else words
                )
                words += "." if well else ", with other details. Correct it there."
            else:
                well, words = True, self._tell_unstored(one)
            told[one.key] = {"well": well, "words": words}
        return told

    def _list_doubts(self, source: Entry, quarantine: list[dict[str, Any]]) -> Iterator[str]:
        if bad := [row for row in quarantine if row["source"] == int(source.key)]:
            yield f"Rows left out: {len(bad):,}."
            yield from (f"Row {row['row']}: {row['cause']}." for row in bad[:_MAX_CAUSES])
        if source.payload.get("moves"):
            yield tell_moves(source["moves"])
        unread = list_unread(source.payload, self.space.settings.indicators)
        if unread := [name for name in source["indicators"] if name in unread]:
            what = "recordings" if unread == [MEASURED] else ", ".join(unread[: 2 * _MAX_CAUSES])
            yield f"The model does not read {what}; your engineer can change that."

    def _tell_unstored(self, one: Input) -> str:
        if one.path in self.listed:
            return f"People listed: {self.listed[one.path]:,}."
        is_roster = self.rows[one].get("kind") == "roster"
        return "Left out." + " Anybody whom it has listed stays listed." * is_roster

    def _withdraw_outdated(self, request: Request) -> None:
        """A correction that would be refused withdraws nothing, so that no answer is lost to it."""
        outdated = {
            path: source
            for path, source in self._list_sources().items()
            if path not in self.offers or not _is_read_alike(source, self.offers[path])
        }
        corrected = [self.offers[path] for path in outdated if path in self.offers]
        self.errors |= dry_run(self.space, replace(request, offers=corrected))
        for done, (path, source) in enumerate(outdated.items(), 1):
            if str(path) not in self.errors:
                retract(self.space, source.key)
            progress.report("Withdrawing what was corrected", done, len(outdated))

    def _settle_rooms(self) -> dict[str, Any]:
        """An upload keeps the seats that it first used, since later days may rename them."""
        chosen = {row.get("room") for row in self.rows.values()}
        known = list_rooms(self.space, self.actor)
        rooms = {key: room["seats"] for key, room in known.items() if key in chosen}
        self.upload.write("seats", rooms := rooms | self.upload.read("seats"))
        return rooms

    def _list_sources(self) -> dict[Path, Entry]:
        paths = {self.space.to_stored_path(one.path): one.path for one in self.rows}
        stored = self.space.ledger.latest("source", "stored")
        return {paths[source["path"]]: source for source in stored if source["path"] in paths}

    def _list_people(self) -> set[str]:
        return {
            person.key for person in self.space.ledger.latest("person") if not is_vacant(person)
        }


def _is_read_alike(source: Entry, offer: InputFile) -> bool:
    """A date order that was not given came from the settings."""
    then = dict(source["options"])
    now = json.loads(
        json.dumps({name: value for name, value in asdict(offer.options).items() if value})
    )
    if "date_order" not in now:
        then.pop("date_order", None)
    return bool(then == now)
