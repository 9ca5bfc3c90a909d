"""A classroom's seats, named once on a frame and used for every later lesson."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from postureops.errors import InputError
from postureops.hashing import compute_id
from postureops.identity.actors import Actor, check_text
from postureops.ledger.store import Entry
from postureops.skeleton.tracking import MAX_PEOPLE
from postureops.vocabulary import fold_name, fold_term
from postureops.workspace.folder import Workspace

Seats = Mapping[str, Sequence[float]]  # by name: x and y, as shares of the picture
_SAME_SEAT = 0.05


def list_rooms(space: Workspace, actor: Actor) -> dict[str, Entry]:
    return {
        room.key: room for room in space.ledger.latest("room") if actor.can_access(room["group"])
    }


def name_seats(
    space: Workspace, actor: Actor, name: str, group: str | None, seats: Sequence[Sequence[Any]]
) -> Entry:
    """Make or replace a group's room. Each seat is a name, x and y."""
    name = check_text(name, "a room's name")
    named = {check_text(person, "a name"): place for person, *place in seats}
    if not actor.can_access(group):
        raise InputError("choose one of your groups for this upload first")
    if len(set(map(fold_name, named))) < len(seats):
        raise InputError("one name is on two seats")
    if not 0 < len(named) <= MAX_PEOPLE or not all(0 <= v <= 1 for s in named.values() for v in s):
        raise InputError(f"name 1 to {MAX_PEOPLE} seats within the picture")
    key = compute_id(fold_name(name), fold_term(group or ""))
    space.ledger.append(
        room := Entry("room", key, "named", {"name": name, "group": group, "seats": named})
    )
    return room


def offer_seats(picture: Path, named: Seats) -> list[tuple[str, float, float]]:
    """The named seats, and one with no name for every other head in the picture, left to right."""
    from PIL import Image

    from postureops.vision.blazepose import BlazePose
    from postureops.vision.crowd import Crowd

    with Image.open(picture) as image:
        bodies, size = Crowd(BlazePose(None)).follow(image.convert("RGB"), 0), image.size
    seats = [(name, x, y) for name, (x, y) in named.items()]
    for x, y in ((body.image[0, :2] / size).clip(0, 1).round(4).tolist() for body in bodies):
        if all(math.dist((x, y), seat[1:]) > _SAME_SEAT for seat in seats):
            seats.append(("", x, y))
    return sorted(seats, key=lambda seat: seat[1])
