"""The columns that the workspace adds to a stored row."""

from typing import Any

import pandas as pd

from postureops.datasets.routing import BOTH, POSTURE_ONLY, get_models
from postureops.measures.profiles import Profiles
from postureops.vocabulary import RESERVED_COLUMNS, TEXT_COLUMNS, Kind

# Rows that agree on these describe the same thing, and the later one is a correction.
ROW_KEY = ["id", "recording", "exercise", "view", "rater", "step"]
SEALING = ["sealed", "part", "part_sealed"]
PROVENANCE = ["source", "row"]
SHEET_SCORES = ["sheet_total", "sheet_count"]  # of the scores that came in files
BOOKKEEPING = ("id", "step", "given", "answered_from", *PROVENANCE, *SEALING, *SHEET_SCORES)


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


def get_uses(rows: pd.DataFrame) -> pd.Series:
    """Each keypoint row's use. Only timed frames can be measured, and a labelled take with no
    exercise is there to teach postures."""
    facts = rows.reindex(columns=["step", "time", "exercise"])
    timed = facts["step"].notna() & facts["time"].notna()
    given = rows["given"] if "given" in rows else rows.reindex(columns=["label"])["label"].notna()
    labelled = given.groupby(rows["id"]).transform("any")
    plain = labelled.map({True: POSTURE_ONLY, False: BOTH})
    return facts["exercise"].astype("str").fillna(plain).where(timed, POSTURE_ONLY)


def select_for(rows: pd.DataFrame, kind: Kind, profiles: Profiles) -> pd.DataFrame:
    """The keypoint rows that a model reads. A label always teaches the posture model."""
    uses = get_uses(rows)
    read = uses.isin([use for use in uses.unique() if kind in get_models(use, profiles)])
    return rows[read | rows["label"].notna()] if kind == "posture" else rows[read]


def to_records(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """Plain Python values, with None for what is missing."""
    return rows.astype(object).where(rows.notna(), None).to_dict("records")
