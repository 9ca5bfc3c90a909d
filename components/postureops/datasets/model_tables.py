"""From stored rows to what the models read: corrections applied, raters merged, decisions added.

Each value is the latest given, so an empty cell corrects nothing.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from postureops.datasets.columns import (
    PROVENANCE,
    ROW_KEY,
    SHEET_SCORES,
    get_measured,
    with_text_columns,
)
from postureops.grouping import gather
from postureops.tables import unify_terms

_PART = ["recording", "exercise", "view"]


def complete_typed(rows: pd.DataFrame) -> pd.DataFrame:
    """Return stored quality rows with every column that the functions here read."""
    names = rows.columns.union(["score", *PROVENANCE], sort=False)
    return with_text_columns(rows.reindex(columns=names))


def build_quality(
    rows: pd.DataFrame, decisions: pd.DataFrame, postures: pd.DataFrame, measurements: Sequence[str]
) -> pd.DataFrame:
    """One row for each assessment, indexed by id, with `source` and `row` of its latest part.

    `postures` were measured from recordings. Where there are any, their `measurements` count, and
    typed values of the same names are instructors' marks.
    """
    table = _describe(
        pd.concat([rows, postures.filter(regex="^(?!view)")]).sort_values(PROVENANCE, kind="stable")
    )
    values = merge_typed(rows).reindex(table.index)
    if len(postures):
        days = postures.groupby("id")[list(measurements)].mean().reindex(table.index)
        filmed = pd.Series(table.index.isin(postures["id"]), table.index)
        typed = values.reindex(columns=days.columns)
        values = pd.concat(
            [values.drop(columns=days.columns, errors="ignore"), days.where(filmed, typed, axis=0)],
            axis=1,
        )
        table = table.join(_gather_words(postures))
    answers = list_answers(rows, decisions)
    sheets = answers[answers["after"].isna()].groupby("id")["score"].agg(["sum", "count"])
    merged = answers.groupby("id").agg({"score": "mean", "origin": "first"})
    return table.join([values, merged, sheets.set_axis(SHEET_SCORES, axis=1)]).copy()


def _describe(parts: pd.DataFrame) -> pd.DataFrame:
    groups = parts.groupby("id", sort=False)
    table = groups[["person", "date", "part", "part_sealed", *parts.filter(["simulated"])]].first()
    table = table.join(groups[["group", *PROVENANCE]].last()).assign(sealed=groups["sealed"].max())
    for name in ("recording", "exercise"):
        table[name] = groups[name].first().where(groups[name].nunique() == 1)
    return table.astype(
        {"sealed": bool, "part_sealed": bool, "part": int, "source": int, "row": int}
    )


def list_typed_parts(rows: pd.DataFrame) -> pd.DataFrame:
    """The latest indicators that were typed, by id, recording, exercise and view."""
    by_file = rows.groupby(["id", *_PART, "source"], dropna=False, sort=False)
    return by_file[get_measured(rows)].mean().groupby(["id", *_PART], dropna=False).last()


def merge_typed(rows: pd.DataFrame) -> pd.DataFrame:
    """Indicators by id: the whole assessment's where they are given, else the mean of its parts."""
    parts = list_typed_parts(rows)
    whole = parts.index.to_frame()[_PART].isna().all(axis=1)
    return (
        parts[whole]
        .droplevel([1, 2, 3])
        .combine_first(parts[~whole].groupby("id").mean())
        .reindex(columns=parts.columns)
    )


def _gather_words(postures: pd.DataFrame) -> pd.DataFrame:
    """The exercises that were filmed, their feedback, and why indicators are missing."""
    ids, named = postures["id"].tolist(), postures["exercise"].fillna("")
    several = postures["id"].duplicated(keep=False) & (postures["feedback"] != "")
    feedback = postures["feedback"].mask(several, named + ": " + postures["feedback"])
    exercises, missing, sentences = (
        gather(ids, texts.tolist()) for texts in (named, postures["missing"], feedback)
    )
    words = {
        "exercises": list(map(frozenset, exercises.values())),
        "missing": list(map("; ".join, missing.values())),
        "feedback": [" ".join(filter(None, own)) for own in sentences.values()],
    }
    return pd.DataFrame(words, list(exercises))


def list_answers(rows: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """The scores that count. A rater's score for a whole assessment replaces their earlier scores
    for its parts, and the reverse; an override replaces everybody's."""
    given = rows[[*ROW_KEY, "score", "origin", "source"]]
    answers = _in_order(given, decisions[["id", "rater", "score", "origin", "after"]]).dropna(
        subset="score"
    )
    answers = answers.drop_duplicates(ROW_KEY, keep="last")
    whole = answers[_PART].isna().all(axis=1)
    answers = answers[
        whole == whole.groupby([answers["id"], answers["rater"]], dropna=False).transform("last")
    ]
    overridden = answers["id"].isin(answers["id"][answers["origin"] == "override"])
    return answers[~overridden | (answers["origin"] == "override")].fillna({"origin": "given"})


def _in_order(given: pd.DataFrame, decided: pd.DataFrame) -> pd.DataFrame:
    """A decision comes after the files that had been ingested by then."""
    both = pd.concat([given, decided.assign(source=decided["after"] + 0.5)], ignore_index=True)
    return both.sort_values("source", kind="stable")


def build_keypoints(rows: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """One row for each still or frame, takes in time order, with the raters' commonest label."""
    rows = with_text_columns(rows)
    rows["body"] = rows.groupby(["id", "step"], dropna=False, sort=False).ngroup()
    decided = _spread(decisions, rows)
    answers = _in_order(rows[["body", "rater", "label", "origin", "source"]], decided)
    answers = answers.dropna(subset="label").drop_duplicates(["body", "rater"], keep="last")
    answers["label"] = unify_terms(answers["label"])
    votes = answers.groupby(["body", "label"])["label"].transform("size")
    answers["votes"] = votes.where(answers["origin"] != "override", len(answers) + 1)
    chosen = (
        answers.sort_values("votes", kind="stable")
        .drop_duplicates("body", keep="last")
        .set_index("body")
    )
    bodies = rows.drop(columns="rater").groupby("body")
    table = (
        bodies.last()
        if rows["body"].duplicated().any()
        else rows.drop(columns="rater").set_index("body")
    ).copy()
    table[["part", "part_sealed"]] = bodies[["part", "part_sealed"]].first()
    table["given"] = table["label"].notna()
    table["answered_from"] = decided.groupby("body")["start"].last()  # so its episode stays one
    table[["label", "origin"]] = chosen[["label", "origin"]]
    return table.iloc[np.lexsort((table["step"], pd.factorize(table["id"])[0]))].reset_index(
        drop=True
    )


def _spread(decisions: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each body that a decision covers."""
    decisions = decisions[decisions["id"].isin(rows["id"].unique())]
    places = rows[rows["id"].isin(decisions["id"])].groupby("id")[["body", "step"]]
    parts = [decisions[:0].assign(body=0)]
    for index, decision in enumerate(decisions.to_dict("records")):
        take = places.get_group(decision["id"])
        bodies = take["body"][
            take["step"].between(decision["start"], decision["end"]) | take["step"].isna()
        ]
        parts.append(decisions.iloc[[index] * len(bodies)].assign(body=bodies.to_numpy()))
    return pd.concat(parts)[["body", "rater", "label", "origin", "after", "start"]]
