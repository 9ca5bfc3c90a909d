"""A quick look at an uploaded file: what kind it is, when it was taken, and a picture of it."""

import contextlib
from itertools import islice
from pathlib import Path
from typing import Any

from postureops.errors import InputError
from postureops.files import replacing
from postureops.readers.folders import SHEETS
from postureops.readers.headers import name_columns
from postureops.readers.limits import PHOTOS, VIDEOS
from postureops.readers.spreadsheet import read_sheet
from postureops.tables import RATER_COLUMN
from postureops.vocabulary import INDICATORS
from postureops.workspace.settings import Settings

_SIDE = 960  # pixels; enough to tell who sits where
_SETTLED = 10  # the first frames are often dark
_MAX_ROSTER_BYTES = 2**22


def preview(path: Path, picture: Path, settings: Settings) -> dict[str, Any]:
    """It never fails: reading the file in full will say what is wrong with it."""
    suffix = path.suffix.lower() * path.is_file()
    facts: dict[str, Any] = {
        "kind": "video" if suffix in VIDEOS else "photo" if suffix in PHOTOS else "data"
    }
    with contextlib.suppress(InputError):
        if facts["kind"] != "data":
            facts |= _look_at(path, picture)
        elif suffix in SHEETS and _is_roster(path, settings):
            facts["kind"] = "roster"
    return facts


def _look_at(path: Path, picture: Path) -> dict[str, Any]:
    from postureops.readers.video import open_footage
    from postureops.vision.pictures import shrink

    with open_footage(path) as footage:
        for last in list(islice(footage.pictures, _SETTLED))[-1:]:
            with replacing(picture) as partial:
                shrink(last.image, _SIDE).save(partial, "jpeg")
        return {"recorded": footage.recorded or "", "seconds": footage.seconds}


def _is_roster(path: Path, settings: Settings) -> bool:
    """It names people, and says nothing of any assessment."""
    if path.stat().st_size > _MAX_ROSTER_BYTES:
        return False
    table, names = name_columns(read_sheet(path).header, {})
    marks = {"score", "date", "recording", *INDICATORS, *settings.indicators}
    assessed = any(name in marks or RATER_COLUMN.fullmatch(name) for name in names)
    return table == "quality" and "person" in names and not assessed
