"""Sealing a fifth of the evidence at ingest, for good, so that no model is judged on what it saw.

People are sealed where there are enough. Every row also belongs to a part, a recording or a
contiguous block within its class, and a fifth of the parts stand in where people cannot.
"""

from collections import Counter

import numpy as np
import pandas as pd

from postureops.evaluation.splits import SEAL_ONE_IN, Units, cut_blocks, is_sealed
from postureops.hashing import compute_id
from postureops.identity.pseudonyms import Pseudonyms
from postureops.ledger.store import Entry
from postureops.tables import Flags, get_codes
from postureops.vocabulary import Table, fold_term
from postureops.workspace.folder import Workspace

_BLOCKS = 20  # for each class of each file


class Sealer:
    def __init__(self, space: Workspace, people: Pseudonyms) -> None:
        self.seed, self.people = space.settings.seed, people
        self.ledger = space.ledger
        self.tallies: dict[str, Entry] = {}  # those that changed

    def seal(self, table: Table, rows: pd.DataFrame) -> pd.DataFrame:
        sealed = rows["person"].isin(self._place_people(rows["person"].dropna().unique().tolist()))
        parts = self._number_parts(table, rows)
        held = [part for part in np.unique(parts).tolist() if is_sealed(part, self.seed)]
        return rows.assign(sealed=sealed, part=parts, part_sealed=np.isin(parts, held))

    def _get_tally(self, what: str) -> Entry:
        empty = Entry("parts", what, "counted", {"parts": 0, "recordings": {}})
        return self.tallies.get(what) or self.ledger.find("parts", what) or empty

    def _place_people(self, keys: list[str]) -> list[str]:
        """Take newcomers in a seeded order, and return who among `keys` is sealed."""
        entries = self.people.entries
        newcomers = [entries[key] for key in keys if "sealed" not in entries[key].payload]
        for person in sorted(
            newcomers, key=lambda entry: compute_id(self.seed, entry["matches"][0])
        ):
            tally = self._get_tally("people")
            self.people.put(person.become("placed", sealed=is_sealed(tally["parts"], self.seed)))
            self.tallies["people"] = tally.become("counted", parts=tally["parts"] + 1)
        return [key for key in keys if entries[key]["sealed"]]

    def _number_parts(self, table: Table, rows: pd.DataFrame) -> np.ndarray:
        tally = self._get_tally(table)
        labels = rows["label"].fillna("").map(fold_term)
        recordings = Counter(tally["recordings"]) + Counter(
            rows["recording"].groupby(labels).nunique().to_dict()
        )
        whole = rows["recording"].notna() & (labels.map(recordings) >= SEAL_ONE_IN)
        classes = np.asarray(rows.groupby(["source", labels], sort=False).ngroup(), np.intp)
        local = np.where(whole, -1 - get_codes(rows, "recording"), cut_blocks(classes, _BLOCKS))
        order = np.argsort(pd.factorize(labels)[0], kind="stable")  # so each class gets its fifth
        parts = np.empty(len(rows), np.int64)
        parts[order], found = pd.factorize(local[order])
        self.tallies[table] = tally.become(
            "counted", parts=tally["parts"] + len(found), recordings=dict(recordings)
        )
        return np.asarray(parts + tally["parts"])


def find_sealed(table: pd.DataFrame) -> tuple[Flags, Units]:
    """Which rows only the gate may see, and the units by which it weighs them."""
    by_person = (table["person"].notna() & bool(table["sealed"].any())).to_numpy()
    sealed = np.where(by_person, table["sealed"], table["part_sealed"])
    codes = np.where(by_person, -1 - get_codes(table, "person"), table["part"])
    levels = ["people"] * bool(by_person.any()) + ["recordings or contiguous blocks"] * (
        not by_person.all()
    )
    return sealed, Units(pd.factorize(codes)[0], " and ".join(levels))
