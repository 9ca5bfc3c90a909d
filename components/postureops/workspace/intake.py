"""Ingestion: read, pseudonymise, validate and stage files, as one dataset version."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from postureops import progress
from postureops.errors import InputError, naming
from postureops.readers.files import read_file
from postureops.readers.options import ReadOptions
from postureops.readers.table import Reading
from postureops.tables import find_indicators, is_simulated
from postureops.validation.suite import find_faults
from postureops.vocabulary import INDICATORS, Table
from postureops.workspace import quarantine, review
from postureops.workspace.change import Change
from postureops.workspace.corrections import find_earlier, to_runs
from postureops.workspace.identify import Identifier
from postureops.workspace.ledger import Entry
from postureops.workspace.rows import BOOKKEEPING, SLOT, get_measured, get_owners
from postureops.workspace.sealing import Sealer
from postureops.workspace.sources import Offer, to_stored_path

_BATCH_CELLS = 4_000_000  # small files are validated together, and large ones one at a time


class Intake:
    def __init__(self, change: Change, options: ReadOptions) -> None:
        self.change, self.space = change, change.space
        settings = self.space.settings
        self.options = replace(options, date_order=options.date_order or settings.data.date_order)
        self.indicators = settings.indicators
        self.identity = self.space.identity
        self.identifier = Identifier(self.space)
        self.sealer = Sealer(self.space, self.identifier.people)
        self.sources: dict[int, dict[str, Any]] = {}
        self.offers: dict[int, Offer] = {}

    def validate(self, offers: list[Offer]) -> None:
        """Stage the good rows and quarantine the bad. Raises if any file is unusable."""
        for table, rows in self._read_batches(offers):
            faults = rows.pop("fault")
            causes = faults.fillna(find_faults(table, rows, SLOT)).dropna()
            good = rows.drop(index=causes.index)
            for source in rows["source"][~rows["source"].isin(good["source"])].unique()[:1]:
                first = rows.index[rows["source"] == source][0]
                where = f"{self.offers[source].path}: no row is usable"
                raise InputError(f"{where}; row {rows['row'][first]}: {causes[first]}")
            self._count("quarantined", rows.loc[causes.index])
            self.change.entries += quarantine.hold(self.space, rows.loc[causes.index], causes)
            if table == "quality":
                self._settle_indicators(good)
            self._stage(table, self._drop_unchanged(table, good))

    def commit(self) -> list[dict[str, Any]]:
        """Make the version, and say what became of each file."""
        entries = self.change.entries
        entries += [self.identity] * (self.identity != self.space.identity)
        entries += [*self.identifier.new_entries, *self.sealer.tallies.values()]
        entries += [
            Entry("source", str(number), "stored", facts) for number, facts in self.sources.items()
        ]
        if self.indicators != self.space.settings.indicators:
            self.space.remember("quality", "indicators", list(self.indicators))
        self.change.commit("ingest", sources=list(self.sources))
        return [{"source": number, **facts} for number, facts in self.sources.items()]

    def _read_batches(self, offers: list[Offer]) -> Iterator[tuple[Table, pd.DataFrame]]:
        waiting: dict[Table, list[pd.DataFrame]] = {"keypoints": [], "quality": []}
        first = self.space.ledger.count("source", "stored") + 1
        for number, offer in enumerate(offers, first):
            progress.report("Reading and validating", number - first, len(offers))
            reading = read_file(offer.path, replace(self.options, indicators=self.indicators))
            with naming(offer.path):
                waiting[reading.table].append(self._admit(number, offer, reading))
            if sum(part.size for part in waiting[reading.table]) > _BATCH_CELLS:
                yield reading.table, pd.concat(waiting[reading.table], ignore_index=True)
                waiting[reading.table] = []
        yield from (
            (table, pd.concat(parts, ignore_index=True))
            for table, parts in waiting.items()
            if parts
        )
        progress.report("Reading and validating", len(offers), len(offers))

    def _admit(self, number: int, offer: Offer, reading: Reading) -> pd.DataFrame:
        """Check a file against the workspace, and give its rows pseudonyms and ids."""
        self._check_nature(
            "simulated" if is_simulated(reading.rows.drop(index=list(reading.faults))) else "real"
        )
        ours = {name: f"{name}_value" for name in (*BOOKKEEPING, "fault", "position")}
        rows = reading.rows.rename(columns=ours)
        if reading.table == "quality":
            self._check_quality_table(rows)
        self.offers[number] = offer
        self.sources[number] = {
            "name": offer.path.name,
            "path": to_stored_path(self.space, offer.path),
            "sha256": offer.sha256,
            "table": reading.table,
            "options": {name: value for name, value in asdict(self.options).items() if value},
            "rows": len(rows),
            **dict.fromkeys(("accepted", "quarantined", "unchanged", "corrections"), 0),
            "ignored": reading.ignored,
            "not_inputs": [],
            "repeats": {},
        }
        rows = self.identifier.identify(reading.table, rows, offer.path)
        return rows.assign(
            source=number, row=rows.index, fault=pd.Series(reading.faults, dtype="str")
        )

    def _check_nature(self, nature: str) -> None:
        if self.identity.state not in ("empty", nature):
            raise InputError(
                f"its {nature} data cannot join a workspace of {self.identity.state} data"
            )
        if self.identity.state == "empty":
            self.identity = self.identity.become(nature)

    def _check_quality_table(self, rows: pd.DataFrame) -> None:
        named = {"person", "recording"} & set(rows) and not self.indicators
        if not named and not {"score", *INDICATORS, *self.indicators} & set(rows):
            expected = ", ".join(self.indicators[:7] or ("person", *INDICATORS))
            raise InputError(f"it has neither joint columns, nor a score, nor any of {expected}")
        wanted = self.space.settings.data.assessment
        if (stored := self.identity.payload.get("assessment", wanted)) != wanted:
            raise InputError(
                f"this workspace assesses by {stored}; set data.assessment back to {stored!r}"
            )
        if "assessment" not in self.identity.payload:
            self.identity = self.identity.become(self.identity.state, assessment=wanted)

    def _settle_indicators(self, rows: pd.DataFrame) -> None:
        """The first file with indicators names them; other numeric columns are kept, unread."""
        for source, part in rows.groupby("source"):
            part = part.dropna(axis=1, how="all")
            measured = get_measured(part)
            self.indicators = self.indicators or tuple(
                find_indicators(part.filter(["score", *measured]))
            )
            self.sources[int(str(source))]["not_inputs"] = [
                name for name in measured if name not in self.indicators
            ]

    def _drop_unchanged(self, table: Table, rows: pd.DataFrame) -> pd.DataFrame:
        """A row that is stored already is noted, so that it outlives its first file."""
        earlier = find_earlier(self.change, table, rows)
        same = earlier[earlier["same"]]
        for (source, first), numbers in same["row"].groupby(
            [rows["source"][same.index], same["source"]]
        ):
            self.sources[int(str(source))]["repeats"][str(first)] = to_runs(numbers)
        self._count("unchanged", rows.loc[same.index])
        self._count("corrections", rows.loc[earlier.index.difference(same.index)])
        return rows.drop(index=same.index)

    def _stage(self, table: Table, rows: pd.DataFrame) -> None:
        if rows.empty:
            return
        self._count("accepted", rows)
        answered = rows["id"][rows.filter(["score", "label"]).notna().any(axis=1)]
        items = review.find_open(self.space, set(answered))
        self.change.entries += [item.become("answered") for item in items.values()]
        origins = answered.map({key: item["origin"] for key, item in items.items()}).astype("str")
        rows = self.sealer.seal(table, rows.assign(origin=rows["origin"].fillna(origins)))
        for owner, part in rows.groupby(get_owners(rows), sort=False):
            self.change.add(table, str(owner), part)

    def _count(self, what: str, rows: pd.DataFrame) -> None:
        for source, count in rows["source"].value_counts().to_dict().items():
            self.sources[int(str(source))][what] += count
