"""From the grid that an instructor fills in, to what must be read, and what withdrawn."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from postureops.errors import InputError, UnknownError, naming
from postureops.readers.dates import parse_dates, to_day
from postureops.readers.options import ReadOptions, parse_options
from postureops.teaching.rooms import Seats, list_rooms, name_seats
from postureops.teaching.uploads import Input, Upload
from postureops.workspace.actors import Actor
from postureops.workspace.ledger import Entry
from postureops.workspace.sources import Offer, hash_input, list_quarantine, to_stored_path

Row = dict[str, str]
# What a file may leave open, with its label and an example.
DETAILS = {
    "fps": ("Frames a second", "30"),
    "image_size": ("Picture size", "1920x1080"),
    "time_unit": ("Time unit", "ms"),
    "layout": ("Joint order", "coco17"),
    "axes": ("Axes", "x-y"),
    "track": ("Track", "1"),
    "sheet": ("Sheet", "Sheet1"),
    "date_order": ("Date order", "dmy"),
    "decimal": ("Decimal mark", ","),
    "score_scale": ("Score scale", "1-10"),
    "rename": ("Column names", "Mark=score"),
}
_FACTS = ("person", "date", "exercise", "view")
FIELDS = (*_FACTS, "room", "kind", "omit", "mirror", *DETAILS)


@dataclass
class Work:
    rosters: list[Input] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    outdated: list[Entry] = field(default_factory=list)  # sources that were corrected or left out
    errors: dict[str, str] = field(default_factory=dict)  # by path


def get_row(upload: Upload, rows: Mapping[str, Row], one: Input) -> Row:
    """What was said of a file, or else what it says itself."""
    day = one.recorded and to_day(one.recorded, upload.space.settings.timezone)
    return rows.get(one.key) or {"date": day, "kind": one.kind}


def plan_work(upload: Upload, actor: Actor) -> Work:
    space, rows, work = upload.space, upload.read("grid").get("rows", {}), Work()
    # An upload keeps the seats that it first used, since a room's may be named anew for later days.
    chosen, known = {row["room"] for row in rows.values()}, list_rooms(space, actor)
    rooms = {key: known[key]["seats"] for key in chosen & known.keys()} | upload.read("seats")
    upload.write("seats", rooms)
    sources = {source["path"]: source for source in space.ledger.latest("source", "stored")}
    for one in upload.list_inputs():
        row, source = get_row(upload, rows, one), sources.get(to_stored_path(space, one.path))
        try:
            with naming(one.path):
                is_data = not row.get("omit") and row.get("kind") != "roster"
                offer = _to_offer(one, row, rooms) if is_data else None
        except InputError as error:
            work.errors[str(one.path)] = str(error)
            continue
        if source and not (offer and _is_read_alike(source, offer.options)):
            work.outdated.append(source)
        work.offers += [offer] if offer else []
        work.rosters += [one] * (not is_data and not row.get("omit"))
    return work


def seat_room(
    upload: Upload, actor: Actor, key: str, name: str, seats: Sequence[Sequence[Any]]
) -> None:
    """Name a room's seats, and choose that room for the recording whose picture was used."""
    said = upload.read("grid")
    if key not in said.get("rows", {}):
        raise UnknownError("there is no such picture")
    room = name_seats(upload.space, actor, name, said["group"] or None, seats)
    said["rows"][key] |= {"room": room.key, "person": ""}
    upload.write("seats", upload.read("seats") | {room.key: room["seats"]})
    upload.write("grid", said)


def tell_outcomes(
    upload: Upload, errors: Mapping[str, str], listed: Mapping[Path, int]
) -> dict[str, dict[str, Any]]:
    """By input: whether it went `well`, and a few `words`."""
    space, rows, told = upload.space, upload.read("grid").get("rows", {}), {}
    sources = {source["path"]: source for source in space.ledger.latest("source", "stored")}
    bad = {row["source"]: row for row in reversed(list_quarantine(space))}
    for one in upload.list_inputs():
        source, well = sources.get(to_stored_path(space, one.path)), str(one.path) not in errors
        if not well:
            words = _to_plain_words(errors[str(one.path)], one)
        elif source and (first := bad.get(int(source.key))):
            words = f"Stored, except {source['quarantined']:,} of its rows. "
            words += f"Row {first['row']}: {first['cause']}."
            well = False
        elif one.path in listed:
            words = f"People listed: {listed[one.path]:,}."
        else:
            left_out = get_row(upload, rows, one).get("omit")
            words = "Stored." if source else "Left out." if left_out else "It was uploaded before."
        told[one.key] = {"well": well, "words": words}
    return told


def _to_plain_words(message: str, one: Input) -> str:
    """Say a reader's refusal in terms of the grid, with no paths and no command line."""
    message = message.removeprefix(f"{one.path}: ").replace(f"{one.path.parent}/", "")
    if people := re.match(r"it shows \d+ people", message):
        advice = "name the seats" if one.kind != "data" else "give the Track to keep, under More"
        message = f"{people[0]}; {advice}"
    for name, (label, _) in DETAILS.items():
        message = message.replace(f"--{name.replace('_', '-')}", f"“{label}” (under More):")
    return f"{message[:1].upper()}{message[1:].rstrip(':')}."


def _to_offer(one: Input, row: Row, rooms: Mapping[str, Seats]) -> Offer:
    room = rooms.get(row.get("room", ""))
    if one.kind in ("video", "photo") and not (row.get("date") and (room or row.get("person"))):
        raise InputError("say who is in it" if row.get("date") else "give its date")
    if row.get("date") and not parse_dates([row["date"]], None)[row["date"]]:
        raise InputError(f"{row['date']!r} is not a date")
    given = {name: row.get(name) or None for name in (*_FACTS, *DETAILS)}
    lists = {
        name: list(filter(None, (given[name] or "").split(";"))) for name in ("track", "rename")
    }
    options = parse_options(given | lists | {"mirror": bool(row.get("mirror"))})
    if room:
        seats = {name: tuple(place) for name, place in room.items()}
        options = replace(options, person=None, seats=seats, exercise=options.exercise or "sitting")
    return Offer(one.path, hash_input(one.path), options)


def _is_read_alike(source: Entry, options: ReadOptions) -> bool:
    """A date order that was not given came from the settings."""
    then = dict(source["options"])
    now = json.loads(json.dumps({name: value for name, value in asdict(options).items() if value}))
    if "date_order" not in now:
        then.pop("date_order", None)
    return bool(then == now)
