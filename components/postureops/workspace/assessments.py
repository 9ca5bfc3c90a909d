"""From stored rows to what the models read: corrections applied, raters merged, decisions added."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from postureops.tables import unify_terms
from postureops.workspace.rows import SEALING, SLOT, with_text_columns

_MEASURED = [name for name in SLOT if name != "rater"]


def build_quality(
    rows: pd.DataFrame, decisions: pd.DataFrame, indicators: Sequence[str]
) -> pd.DataFrame:
    """One row for each assessment, indexed by id, with `source` and `row` of its latest part.

    Each value is the latest given, so an empty cell corrects nothing. A day's recordings and
    raters are averaged.
    """
    rows = with_text_columns(
        rows.reindex(columns=rows.columns.union(["score", *indicators], sort=False))
    )
    rows["exercise"] = unify_terms(rows["exercise"])
    groups = rows.groupby("id", sort=False)
    table = groups[["person", "date", *SEALING, *rows.filter(["simulated"])]].first()
    table = table.join(groups[["group", "source", "row"]].last())
    for name in ("recording", "exercise"):
        table[name] = groups[name].first().where(groups[name].nunique() == 1)
    by_file = rows.groupby([*_MEASURED, "source"], dropna=False, sort=False)[
        list(indicators)
    ].mean()
    measured = by_file.groupby(_MEASURED, dropna=False).last().groupby("id").mean()
    answers = pd.concat(
        [rows[[*SLOT, "score", "origin"]], decisions[["id", "rater", "score", "origin"]]]
    )
    answers = answers.dropna(subset="score").drop_duplicates(SLOT, keep="last")
    overridden = answers["id"].isin(answers["id"][answers["origin"] == "override"])
    answers = answers[~overridden | (answers["origin"] == "override")].fillna({"origin": "given"})
    return table.join(
        [measured, answers.groupby("id").agg({"score": "mean", "origin": "first"})]
    ).copy()


def build_keypoints(rows: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """One row for each still or frame, takes in time order, with the raters' commonest label."""
    rows = with_text_columns(rows)
    rows["body"] = rows.groupby(["id", "step"], dropna=False, sort=False).ngroup()
    answers = pd.concat([rows[["body", "rater", "label", "origin"]], _spread(decisions, rows)])
    answers = answers.dropna(subset="label").drop_duplicates(["body", "rater"], keep="last")
    answers["label"] = unify_terms(answers["label"])
    votes = answers.groupby(["body", "label"])["label"].transform("size")
    answers["votes"] = votes.where(answers["origin"] != "override", len(answers) + 1).to_numpy()
    chosen = (
        answers.sort_values("votes", kind="stable")
        .drop_duplicates("body", keep="last")
        .set_index("body")
    )
    table = (
        rows.drop_duplicates("body", keep="last")
        .set_index("body")
        .sort_index()
        .drop(columns="rater")
    )
    table[SEALING] = rows.groupby("body")[SEALING].first()
    table[["label", "origin"]] = chosen[["label", "origin"]]
    return table.iloc[np.lexsort((table["step"], pd.factorize(table["id"])[0]))].reset_index(
        drop=True
    )


def _spread(decisions: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each body that a decision covers."""
    places = rows[rows["id"].isin(decisions["id"])].groupby("id")[["body", "step"]]
    parts = [decisions[:0].assign(body=0)]
    for index, decision in enumerate(decisions.to_dict("records")):
        if decision["id"] in places.groups:
            take = places.get_group(decision["id"])
            bodies = take["body"][
                take["step"].between(decision["start"], decision["end"]) | take["step"].isna()
            ]
            parts.append(decisions.iloc[[index] * len(bodies)].assign(body=bodies.to_numpy()))
    return pd.concat(parts)[["body", "rater", "label", "origin"]]
