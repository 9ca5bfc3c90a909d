"""The columns that the workspace adds to a stored row."""

import pandas as pd

from postureops.vocabulary import RESERVED_COLUMNS, TEXT_COLUMNS

# Rows that agree on these describe the same thing, and the later one is a correction.
SLOT = ["id", "recording", "exercise", "view", "rater", "step"]
SEALING = ["sealed", "part", "part_sealed"]
PROVENANCE = ["source", "row"]
BOOKKEEPING = ("id", "step", *PROVENANCE, *SEALING)


def with_text_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """A copy with every optional column, empty where it was absent."""
    empty = pd.Series(index=rows.index, dtype="str")
    absent = {name: empty for name in (*TEXT_COLUMNS, "date", "id") if name not in rows}
    if "step" not in rows:
        absent["step"] = pd.Series(index=rows.index, dtype=float)
    return pd.concat([rows, pd.DataFrame(absent, rows.index)], axis=1).copy()


def get_measured(rows: pd.DataFrame) -> list[str]:
    """The coordinate or indicator columns."""
    return [name for name in rows.columns if name not in (*RESERVED_COLUMNS, *BOOKKEEPING)]


def get_owners(rows: pd.DataFrame) -> pd.Series:
    """Whose files each row goes to: its person's, or else its source's."""
    return rows["person"].fillna("source-" + rows["source"].astype("str"))
