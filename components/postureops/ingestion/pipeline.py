"""Ingestion: read, pseudonymise, validate and stage files, as one dataset version."""

import gc
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from postureops import parallel, progress
from postureops.datasets.columns import BOOKKEEPING, ROW_KEY, get_measured, get_owners, select_for
from postureops.datasets.routing import MEASURED
from postureops.datasets.sealing import Sealer
from postureops.datasets.transaction import DatasetTransaction, changing, sweep_quarantine
from postureops.errors import InputError, naming
from postureops.features.quality_table import compare_raters
from postureops.ingestion import quarantine
from postureops.ingestion.corrections import (
    close_items,
    find_earlier,
    find_namesakes,
    read_related,
    to_runs,
)
from postureops.ingestion.file_checks import admit
from postureops.ingestion.pseudonymise import NO_RECORDING, Identifier
from postureops.ingestion.request import Request
from postureops.ingestion.sources import InputFile, choose_indicators, list_unread
from postureops.ingestion.video_cache import extract_on_cluster, read_footage, sweep_footage
from postureops.ledger.store import Entry
from postureops.people.groups import admit_people, find_moves, list_last_days
from postureops.readers.files import read_file
from postureops.readers.reading import Reading
from postureops.tables import find_indicators
from postureops.validation.suite import find_faults
from postureops.vocabulary import KINDS, Table
from postureops.workspace.folder import Workspace

_BATCH_CELLS = 4_000_000  # small files are validated together, and large ones one at a time
_COUNTS = ("accepted", "quarantined", "unchanged", "corrections", "unmatched")
_NAMESAKE = (
    "that name has other values for the same day already, in another group; "
    "if they are two people, add a surname, and if not, correct the group and the values apart"
)


class RefusedError(InputError):
    def __init__(self, offer: InputFile, message: object) -> None:
        super().__init__(str(message))
        self.offer = offer


class Intake:
    def __init__(
        self, change: DatasetTransaction, request: Request, refused: dict[str, str]
    ) -> None:
        """`refused` gathers why files were set aside, by path, where the request allows that."""
        self.change, self.space, self.settings = change, change.space, change.space.settings
        self.request, self.refused = request, refused
        self.last_days = list_last_days(change.before.values())
        self.identity = self.space.identity
        self.identifier = Identifier(change)
        self.sealer = Sealer(self.space, self.identifier.people)
        self.sources: dict[int, dict[str, Any]] = {}
        self.offers: dict[int, InputFile] = {}

    def validate(self) -> None:
        """Stage the good rows and quarantine the bad. Raises if any file is unusable."""
        for table, rows in self._read_batches():
            faults = rows.pop("fault")
            causes = faults.fillna(find_faults(table, rows, ROW_KEY)).dropna()
            good, bad = rows.drop(index=causes.index), rows.loc[causes.index]
            for source in rows["source"][~rows["source"].isin(good["source"])].unique()[:1]:
                first = rows.index[rows["source"] == source][0]
                where = f"{self.offers[source].path}: no row is usable"
                raise RefusedError(
                    self.offers[source], f"{where}; row {rows['row'][first]}: {causes[first]}"
                )
            self._count("quarantined", bad)
            self._count("unmatched", bad[causes == NO_RECORDING])
            self.change.entries += quarantine.hold(self.space, bad, causes)
            for source, part in good.groupby("source"):
                self.sources[int(str(source))] |= self._survey(table, part)
            self._stage(table, self._drop_unchanged(table, good))

    def commit(self) -> list[dict[str, Any]]:
        """Make the version, and say what became of each file."""
        entries, sources = self.change.entries, dict(sorted(self.sources.items()))
        indicators = list(self.settings.indicators) or choose_indicators(sources.values())
        entries += [self.identity] * (self.identity != self.space.identity)
        entries += [*self.identifier.new_entries, *self.sealer.tallies.values()]
        entries += [
            Entry("source", str(number), "stored", facts | {"sources_then": max(sources)})
            for number, facts in sources.items()
        ]
        entries += quarantine.release(self.space, {facts["sha256"] for facts in sources.values()})
        if indicators != list(self.settings.indicators):
            self.space.save_setting("quality", "indicators", indicators)
        self.change.commit("ingest", sources=list(sources))
        sweep_quarantine(self.space)
        sweep_footage(self.space)
        return [
            {"source": number, "not_inputs": list_unread(facts, indicators), **facts}
            for number, facts in sources.items()
        ]

    def _read_batches(self) -> Iterator[tuple[Table, pd.DataFrame]]:
        """Sheets come last, so that they can name the recordings that arrive with them."""
        bodies: list[pd.DataFrame] = []
        sheets, cells, first = [], 0, self.space.ledger.count("source", "stored") + 1
        for number, (offer, reading) in enumerate(self._read(), first):
            if reading.table == "quality":
                sheets.append((number, offer, reading))
            else:
                bodies.append(self._identify(number, offer, reading))
                cells += bodies[-1].size
            if cells > _BATCH_CELLS:
                yield "keypoints", pd.concat(bodies, ignore_index=True)
                bodies, cells = [], 0
                gc.collect()  # Great Expectations holds each batch in a cycle of references
        if bodies:
            yield "keypoints", pd.concat(bodies, ignore_index=True)
        if sheets:
            yield (
                "quality",
                pd.concat([self._identify(*sheet) for sheet in sheets], ignore_index=True),
            )

    def _read(self) -> Iterator[tuple[InputFile, Reading]]:
        offers = [offer for offer in self.request.offers if str(offer.path) not in self.refused]
        if parallel.is_spread():
            extract_on_cluster(self.space, offers)
        for done, offer in enumerate(offers):
            progress.report("Reading and validating", done, len(offers))
            date_order = offer.options.date_order or self.settings.data.date_order
            offer = replace(offer, options=replace(offer.options, date_order=date_order))
            options = replace(
                offer.options, indicators=self.settings.indicators, timezone=self.settings.timezone
            )
            try:
                reading = read_file(
                    offer.path, options, partial(read_footage, self.space, offer.sha256)
                )
                with naming(offer.path):
                    self.identity = admit(reading, self.identity, self.settings)
            except InputError as error:
                if not self.request.keep_going:
                    raise
                self.refused[str(offer.path)] = str(error)
            else:
                yield offer, reading
        progress.report("Reading and validating", len(offers), len(offers))

    def _identify(self, number: int, offer: InputFile, reading: Reading) -> pd.DataFrame:
        self.offers[number] = offer
        self.sources[number] = {
            "name": offer.path.resolve().name,
            "path": self.space.to_stored_path(offer.path),
            "sha256": offer.sha256,
            "table": reading.table,
            "format": reading.format,
            "image_size": reading.image_size,
            "slowdown": reading.slowdown,
            "options": {name: value for name, value in asdict(offer.options).items() if value},
            "by": self.request.actor.name or None,
            "rows": len(reading.rows),
            **dict.fromkeys(_COUNTS, 0),
            "ignored": reading.ignored,
            "repeats": {},
            "unknown_exercises": [],
        }
        rows = reading.rows.rename(
            columns={name: f"{name}_value" for name in (*BOOKKEEPING, "fault", "position")}
        )
        places = {
            "source": number,
            "row": rows.index,
            "fault": rows.index.map(reading.faults).astype("str"),
        }
        rows = pd.concat([rows.reset_index(drop=True), pd.DataFrame(places)], axis=1)
        try:
            if reading.table == "quality":
                rows = self.identifier.identify_quality(rows)
            else:
                rows = self.identifier.identify_keypoints(rows, self.sources[number]["path"])
            self.sources[number]["moves"] = find_moves(self.identifier.people, rows)
            admit_people(
                self.identifier.people, rows, self.request.actor, self.request.group, self.last_days
            )
        except InputError as error:
            raise RefusedError(offer, f"{offer.path}: {error}") from None
        return rows

    def _survey(self, table: Table, rows: pd.DataFrame) -> dict[str, Any]:
        """A file's numeric columns, the indicators that it offers, and its raters' agreement."""
        if table == "keypoints":
            facts = rows.reindex(columns=["id", "step", "time", "exercise", "label"])
            profiles = self.settings.build_profiles()
            models = [kind for kind in KINDS if len(select_for(facts, kind, profiles))]
            return {
                "columns": [],
                "indicators": [MEASURED] * ("quality" in models),
                "agreement": None,
                "models": models,
                "unknown_exercises": profiles.list_unknown(_list_exercises(facts)),
            }
        columns = get_measured(rows.dropna(axis=1, how="all"))
        offered = find_indicators(rows.filter(["score", *columns]))
        return {"columns": columns, "indicators": offered, "agreement": compare_raters(rows)}

    def _drop_unchanged(self, table: Table, rows: pd.DataFrame) -> pd.DataFrame:
        """A row that is stored already is noted, so that it outlives its first file."""
        stored = read_related(self.change, table, rows)
        for index in find_namesakes(stored, rows)[:1]:
            offer = self.offers[rows["source"][index]]
            raise RefusedError(offer, f"{offer.path}: row {rows['row'][index]}: {_NAMESAKE}")
        earlier = find_earlier(stored, rows)
        same = earlier[earlier["same"]]
        for (source, first), numbers in same["row"].groupby(
            [rows["source"][same.index], same["source"]]
        ):
            self.sources[int(str(source))]["repeats"][str(first)] = to_runs(numbers)
        self._count("unchanged", rows.loc[same.index])
        self._count("corrections", rows.loc[earlier.index.difference(same.index)])
        return rows.drop(index=same.index)

    def _stage(self, table: Table, rows: pd.DataFrame) -> None:
        if len(rows):
            self._count("accepted", rows)
            rows = self.sealer.seal(table, close_items(self.change, rows))
            for owner, part in rows.groupby(get_owners(rows), sort=False):
                self.change.add(table, str(owner), part)

    def _count(self, what: str, rows: pd.DataFrame) -> None:
        for source, count in rows["source"].value_counts().to_dict().items():
            self.sources[int(str(source))][what] += count


def _list_exercises(frames: pd.DataFrame) -> list[str]:
    """The exercises of the frames that will be measured."""
    return sorted(frames["exercise"][frames["time"].notna()].dropna().unique())


def dry_run(space: Workspace, request: Request) -> dict[str, str]:
    """Why any of the files would be refused, by path. Nothing is stored."""
    refused = {}
    for offer in request.offers:
        try:
            with changing(space) as change:
                Intake(change, replace(request, offers=[offer], keep_going=False), {}).validate()
        except InputError as error:
            refused[str(offer.path)] = str(error)
    return refused
