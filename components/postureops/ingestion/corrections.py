"""How new rows relate to stored ones: new, a correction, or the same again."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from postureops.datasets import parquet_store
from postureops.datasets.columns import (
    PROVENANCE,
    ROW_KEY,
    SEALING,
    get_measured,
    with_text_columns,
)
from postureops.datasets.transaction import DatasetTransaction
from postureops.grouping import pack
from postureops.vocabulary import Table

Runs = list[list[int]]


def find_earlier(stored: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """For each row that has a predecessor: its `source` and `row`, and whether it is the `same`."""
    both = pd.concat([stored, rows], ignore_index=True)
    both = both[both.duplicated(ROW_KEY, keep=False)]
    content = pd.util.hash_pandas_object(
        both.drop(columns=[*PROVENANCE, *SEALING, "origin"], errors="ignore"), index=False
    )
    facts = both[PROVENANCE].assign(content=pd.factorize(content)[0])
    slots = both.groupby(ROW_KEY, dropna=False).ngroup()
    same = facts.groupby(slots)["content"].shift() == facts.pop("content")
    # A repeat is never stored, so the predecessor is the last row that was not one.
    earlier = (
        facts.mask(same, axis=0).groupby(slots).ffill().groupby(slots).shift().assign(same=same)
    )
    earlier = earlier[earlier["source"].notna() & (earlier.index >= len(stored))]
    earlier.index = rows.index[earlier.index - len(stored)]
    return earlier.astype({"source": int, "row": int})


def find_namesakes(stored: pd.DataFrame, rows: pd.DataFrame) -> pd.Index:
    """The rows that give somebody another group, and other values for the same thing too."""
    if not rows["group"].count():
        return rows.index[:0]
    both = pd.concat([stored, rows], ignore_index=True).dropna(subset="person")
    both = both[both.groupby("id")["group"].transform("nunique") > 1]
    things = both.groupby([name for name in ROW_KEY if name != "rater"], dropna=False).ngroup()
    now = both.filter(["group", "score", "label", *get_measured(both)])
    before = now.groupby(things).ffill().groupby(things).shift()
    differs = (now != before) & now.notna() & before.notna()
    found = differs.index[differs.pop("group") & differs.any(axis=1)] - len(stored)
    return rows.index[found[found >= 0]]


def read_related(change: DatasetTransaction, table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The stored rows with the same ids, a few files at a time."""
    people, anonymous = set(rows["person"].dropna()), rows["person"].isna().any()
    first, last = rows["date"].fillna("").min(), rows["date"].fillna("").max()
    files = [
        file
        for file in change.files.values()
        if file["table"] == table and (file.person in people or (anonymous and not file.person))
        if not file["days"] or (file["days"][0] <= last and first <= file["days"][1])
    ]
    ids, parts = set(rows["id"].unique().tolist()), [rows[:0]]
    for batch in pack(files, (file["rows"] for file in files), parquet_store.BATCH_ROWS):
        stored = parquet_store.read_files(change.space, batch)
        # Not `isin`, which would go through all the ids for each batch.
        if len(stored := stored[[id in ids for id in stored["id"].tolist()]]):
            parts.append(with_text_columns(stored))
    return pd.concat(parts).sort_values(PROVENANCE)


def to_runs(numbers: Iterable[int]) -> Runs:
    """[2, 3, 4, 9] is [[2, 4], [9, 9]]."""
    ordered = np.unique(list(numbers))
    return [
        [int(run[0]), int(run[-1])]
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    ]


def from_runs(runs: Runs) -> set[int]:
    return {number for first, last in runs for number in range(first, last + 1)}


def close_items(change: DatasetTransaction, rows: pd.DataFrame) -> pd.DataFrame:
    """Labels that answer open review items close them, and take their origin."""
    answered = rows[rows.filter(["score", "label"]).notna().any(axis=1)]
    places, origins = answered.groupby("id").indices, dict[int, str]()
    for item in change.space.ledger.latest("item", "open") if places else ():
        if (place := places.get(item.key.partition(":")[0])) is None:
            continue
        covered = answered["step"].iloc[place]
        if item["start_step"] is not None:
            covered = covered[covered.between(item["start_step"], item["end_step"])]
        if len(covered):
            origins |= dict.fromkeys(covered.index, item["origin"])
            change.entries.append(item.become("answered"))
    return rows.assign(origin=rows["origin"].fillna(pd.Series(origins, dtype="str")))
