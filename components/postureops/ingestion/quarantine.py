"""Bad rows: their values in files under pseudonyms, their numbers and causes in the ledger."""

import pandas as pd

from postureops.datasets import parquet_store
from postureops.datasets.columns import get_owners
from postureops.files import write_atomically
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace


def hold(space: Workspace, rows: pd.DataFrame, causes: pd.Series) -> list[Entry]:
    """Write the files, and return the entries that make them count."""
    entries = []
    for (source, owner), part in rows.groupby(["source", get_owners(rows)]):
        name = f"{source}-{owner}.parquet"
        write_atomically(space.private / "quarantine" / name, parquet_store.to_parquet(part))
        found = list(zip(part["row"].tolist(), causes[part.index].tolist(), strict=True))
        person = str(owner) if part["person"].notna().any() else None
        entries.append(
            Entry("quarantine", name, "held", {"source": int(str(source)), "rows": found}, person)
        )
    return entries


def release(space: Workspace, hashes: set[str]) -> list[Entry]:
    """Withdraw what was held of files that are being read again."""
    held = space.ledger.latest("quarantine", "held")
    sources = space.ledger.latest("source", "stored", keys={str(e["source"]) for e in held})
    again = {int(e.key) for e in sources if e["sha256"] in hashes and e["unmatched"]}
    return [entry.become("withdrawn") for entry in held if entry["source"] in again]
