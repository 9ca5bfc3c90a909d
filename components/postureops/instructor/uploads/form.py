"""The grid in which an instructor says what each uploaded file is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from postureops.errors import InputError, UnknownError
from postureops.identity.actors import Actor
from postureops.ingestion.sources import InputFile, hash_input
from postureops.instructor.uploads.seating import Seats, name_seats
from postureops.instructor.uploads.store import Input, Upload
from postureops.readers.dates import parse_dates, to_day
from postureops.readers.options import parse_options

Row = dict[str, str]
# What a file may leave open, with its label, and an example or its choices.
DETAILS: dict[str, tuple[str, str | dict[str, str]]] = {
    "date_order": ("Date order", {"dmy": "Day first (dmy)", "mdy": "Month first (mdy)"}),
    "rename": ("Column names", "Points=score, Kid=person"),
    "score_scale": ("Score scale", "1-10"),
    "decimal": ("Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}),
    "sheet": ("Sheet", "Sheet1"),
    "fps": ("Frames a second", "30"),
    "image_size": ("Picture size", "1920x1080"),
    "padded": ("Padded to a square", {"yes": "Yes", "no": "No"}),
    "time_unit": ("Time unit", {"s": "Seconds", "ms": "Milliseconds"}),
    "layout": ("Joint order", "coco17"),
    "axes": ("Axes", "x-y"),
    "track": ("Track", "1"),
}
_BETWEEN_PAIRS = re.compile(r";|,(?=[^;,=]*=)")
_FACTS = ("person", "date", "exercise", "view")
FIELDS = (*_FACTS, "room", "kind", "omit", "mirror", *DETAILS)


def get_row(upload: Upload, rows: Mapping[str, Row], one: Input) -> Row:
    """What was said of a file, or else what it says itself."""
    day = one.recorded and to_day(one.recorded, upload.space.settings.timezone)
    return rows.get(one.key) or {"date": day, "kind": one.kind}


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


def to_plain_words(message: str, one: Input) -> str:
    """Say a reader's refusal in terms of the grid, with no paths and no command line."""
    message = message.removeprefix(f"{one.path}: ").replace(f"{one.path.parent}/", "")
    if people := re.match(r"it shows \d+ people", message):
        advice = "name the seats" if one.kind != "data" else "give the Track to keep, under More"
        message = f"{people[0]}; {advice}"
    message = message if one.kind == "data" else re.sub(r"^row \d+ names", "it names", message)
    message = re.sub(r"(--[\w-]+) (\S+ or) \1", r"\1 \2", message)
    for name, (label, _) in DETAILS.items():
        message = message.replace(f"--{name.replace('_', '-')}", f"“{label}” (under More):")
    return f"{message[:1].upper()}{message[1:].rstrip(':')}."


def to_offer(one: Input, row: Row, rooms: Mapping[str, Seats]) -> InputFile:
    room = rooms.get(row.get("room", ""))
    if one.kind in ("video", "photo") and not (row.get("date") and (room or row.get("person"))):
        raise InputError("say who is in it" if row.get("date") else "give its date")
    if row.get("date") and not parse_dates([row["date"]], None)[row["date"]]:
        raise InputError(f"{row['date']!r} is not a date")
    given = {name: row.get(name) or None for name in (*_FACTS, *DETAILS)}
    lists = {
        name: list(filter(None, _BETWEEN_PAIRS.split(given[name] or "")))
        for name in ("track", "rename")
    }
    options = parse_options(given | lists | {"mirror": bool(row.get("mirror"))})
    if room:
        seats = {name: tuple(place) for name, place in room.items()}
        options = replace(options, person=None, seats=seats, exercise=options.exercise or "sitting")
    return InputFile(one.path, hash_input(one.path), options)
