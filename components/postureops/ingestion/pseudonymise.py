"""Replace a file's names by pseudonyms, and give each row its id."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from postureops.datasets import row_ids, spellings
from postureops.datasets.columns import get_measured, with_text_columns
from postureops.datasets.transaction import DatasetTransaction
from postureops.errors import InputError
from postureops.hashing import compute_id
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ingestion.anonymous_rows import Twins
from postureops.ledger.store import Entry
from postureops.tables import count_restarts
from postureops.vocabulary import fold_name

NO_RECORDING = "no recording of that name is known; ingest the recording, then this sheet again"
_SEVERAL = "several recordings have that name; add the person and the date"
_UNPLACED = (
    "nothing says what this score is for; it needs a person and a date, or a recording, "
    "and --rename OLD=person names such a column"
)


class Identifier:
    def __init__(self, change: DatasetTransaction) -> None:
        space, self.twins = change.space, Twins(change)
        self.by_recording = space.settings.data.by_recording
        self.people, self.raters, self.recordings = (
            Pseudonyms(space, kind) for kind in ("person", "rater", "recording")
        )
        listed = [entry for entry in self.people.entries.values() if entry.payload.get("listed")]
        # With a roster, a stranger waits to be confirmed, and has consented to nothing.
        self.stranger: dict[str, Any] = {"held": True} if listed else {}
        self.stranger |= {"consent": False} if any("consent" in e.payload for e in listed) else {}
        self.terms = spellings.Terms(space)

    @property
    def new_entries(self) -> list[Entry]:
        named = (self.people, self.raters, self.recordings)
        return [*self.terms.new_entries, *(entry for kind in named for entry in kind.new.values())]

    def identify_quality(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = self._replace_names(rows)
        bare = rows[get_measured(rows.drop(columns="fault"))].isna().all(axis=1)
        place = self._join_recordings(rows, bare)
        rows[["person", "date"]] = rows[["person", "date"]].fillna(place[["person", "date"]])
        rows["recording"] = place["recording"]
        rows["id"] = row_ids.name_assessments(place, self.by_recording)
        unplaced = bare & rows["id"].isna() & rows.filter(["score"]).notna().any(axis=1)
        rows["fault"] = rows["fault"].fillna(place["fault"].fillna(_UNPLACED).where(unplaced))
        if len(loose := rows[rows["id"].isna()]):
            is_faulty = loose.pop("fault").notna()
            rows.loc[loose.index, "id"] = self.twins.name(loose, is_faulty)
        return rows

    def identify_keypoints(self, rows: pd.DataFrame, path: str) -> pd.DataFrame:
        rows = self._replace_names(rows)
        clock = "frame" if "frame" in rows else "time"
        rows["step"] = rows.get(clock, np.nan)
        moving, bodies = rows["step"].notna(), rows.drop(columns="fault")
        keys = ["person", "date", "recording", "exercise", "view"]
        groups = [rows[key] for key in keys] + [count_restarts(rows, keys, rows["step"])]
        recordings = pd.Series(index=rows.index, dtype="str")
        for _, take in bodies[moving | rows["recording"].notna()].groupby(
            groups, dropna=False, sort=False
        ):
            recordings[take.index] = self._name_recording(
                take, path, clock if take["step"].count() else None
            )
        rows["recording"] = bodies["recording"] = recordings
        found = row_ids.map_groups(rows, ["recording", "track", "exercise", "view"], compute_id)
        if not moving.all():
            found[~moving] = row_ids.name_by_content(
                bodies[~moving], ["person", "date", "recording"]
            )
        return rows.assign(id="p" + found)

    def _replace_names(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = with_text_columns(rows)
        named_tracks = {
            t: f"t{n}" for n, t in enumerate(rows["track"].dropna().unique(), 1) if not t.isdigit()
        }
        makers: dict[str, Callable[[str], str]] = {
            "person": self._name_person,
            "rater": self.raters.assign,
            "track": lambda track: named_tracks.get(track, track),
            **{column: partial(self.terms.spell, column) for column in spellings.COLUMNS},
        }
        for column, make in makers.items():
            if len(values := rows[column].dropna().unique()):
                rows[column] = (
                    rows[column].map({value: make(value) for value in values}).astype("str")
                )
        return rows

    def _name_person(self, name: str) -> str:
        """A name that only withdrawn files had is as much a stranger as a new one."""
        known = self.people.find(name)
        if known and known.payload.get("vacant") and not known.payload.get("confirmed"):
            self.people.put(known.become(known.state, **self.stranger))
        return self.people.assign(name, **self.stranger)

    def _name_recording(self, take: pd.DataFrame, path: str, clock: str | None) -> str:
        """Without a person and a name of its own, only its content tells a recording apart."""
        person, day, name = (
            v if isinstance(v, str) else None for v in take[["person", "date", "recording"]].iloc[0]
        )
        file_name = PurePosixPath(path).stem
        matches = (
            [] if person and name else row_ids.fingerprint_take(take, fold_name(name or file_name))
        )
        key = self.recordings.assign(
            name or file_name, person, day, matches, clock=clock, path=path
        )
        if clock and (known := self.recordings.entries[key].payload.get("clock")) not in (
            None,
            clock,
        ):
            raise InputError(
                f"recording {name or file_name} is stored by {known}, so it needs a {known} column"
            )
        return key

    def _join_recordings(self, rows: pd.DataFrame, bare: pd.Series) -> pd.DataFrame:
        """Each row's person, date and recording, taken from the known recording that it names."""
        by_name = defaultdict(list)
        for entry in self.recordings.entries.values() if rows["recording"].count() else ():
            parts = to_stem(entry.payload.get("path", "")).split("/")
            for name in {
                to_stem(entry["name"]),
                *("/".join(parts[n:]) for n in range(len(parts) - 1)),
            }:
                by_name[name].append(entry)

        def join(name: str, person: str | None, day: str | None, is_bare: bool) -> str:
            found = [
                entry
                for entry in by_name[to_stem(name)]
                if (person is None or entry.person in (person, None))
                and (day is None or entry.day in (day, None))
                if is_bare or "clock" in entry.payload or (entry.person, entry.day) == (person, day)
            ]
            if found and len({(entry.person, entry.day) for entry in found}) == 1:
                return str(found[0].key)
            if is_bare and (self.by_recording or not (person and day)):
                return _SEVERAL if found else NO_RECORDING
            return self.recordings.assign(name, person, day)

        place = rows[["person", "date", "recording", "exercise", "track"]].assign(bare=bare)
        keys = row_ids.map_groups(
            place,
            ["recording", "person", "date", "bare"],
            lambda name, *rest: name and join(name, *rest),
        )
        entries = {
            key: self.recordings.entries[key]
            for key in keys.dropna().unique()
            if key in self.recordings.entries
        }
        joined = keys.isin(entries)
        place["recording"], place["fault"] = keys.where(joined), keys.mask(joined)
        for column, attribute in (("person", "person"), ("date", "day")):
            theirs = keys.map({key: getattr(entry, attribute) for key, entry in entries.items()})
            place[column] = place[column].mask(joined, theirs.astype("str"))
        place["date"] = place["date"].mask(place["fault"].notna())
        return place


def to_stem(name: str) -> str:
    return re.sub(r"\.[a-z]\w{1,6}$", "", fold_name(name).replace("\\", "/"))
