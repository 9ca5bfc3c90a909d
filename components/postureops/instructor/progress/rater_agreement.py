"""How well instructors agree with each other, and with the model, by their blind answers."""

from typing import Any

import pandas as pd

from postureops.evaluation.agreement import measure_agreement
from postureops.evaluation.gate import compute_errors
from postureops.identity.actors import Actor
from postureops.identity.pseudonyms import get_names
from postureops.people.groups import list_reached
from postureops.vocabulary import ANSWER, KINDS, Kind, fold_term
from postureops.workspace.folder import Workspace

_MIN_ANSWERS = 5  # a figure over fewer could give a waiting item's answer away


def compare_instructors(space: Workspace, actor: Actor) -> dict[Kind, dict[str, Any]]:
    """For each model that has answers. A gap is in points, or the percentage that differ."""
    people, found = list_reached(space, actor), {}
    decisions = [
        made
        for made in space.ledger.latest("decision", "made")
        if made["origin"] != "override" and (actor.groups is None or made.person in people)
    ]
    names = get_names(space, "rater", (made["rater"] for made in decisions))
    for kind in KINDS:
        answer = ANSWER[kind]
        facts = (made.payload for made in decisions if made["model"] == kind)
        rows = [
            (f["assessment"], f["rater"], f["origin"], said, f.get("estimate", {}).get(answer))
            for f in facts
            if (said := f.get("blind", f[answer])) is not None
        ]
        if rows:
            table = pd.DataFrame(rows, columns=["id", "rater", "origin", answer, "model"])
            found[kind] = _compare(table, answer, names)
    return found


def _compare(table: pd.DataFrame, answer: str, names: dict[str | None, str]) -> dict[str, Any]:
    if answer == "label":
        for column in (answer, "model"):
            terms = {term: fold_term(str(term)) for term in table[column].dropna().unique()}
            table[column] = table[column].map(terms)
    shared = table[table["id"].duplicated(keep=False)]
    pairs = shared.merge(shared, on="id", suffixes=("", "_other")).query("rater != rater_other")
    judged = table.dropna(subset="model")

    def measure(rows: pd.DataFrame, other: str) -> float | None:
        enough = rows["id"].nunique() >= _MIN_ANSWERS
        return float(compute_errors(rows[other], rows[answer]).mean()) if enough else None

    def summarise(
        mine: pd.DataFrame, paired: pd.DataFrame, against: pd.DataFrame
    ) -> dict[str, Any]:
        return {
            "answers": len(mine),
            "shared": paired["id"].nunique(),
            "colleague_gap": measure(paired, f"{answer}_other"),
            "model_gap": measure(against, "model"),
        }

    ratings = shared.pivot(index="id", columns="rater", values=answer)
    panel = measure_agreement(ratings) if answer == "score" and len(ratings) else None
    return summarise(table, pairs, judged) | {
        "icc": panel and panel["icc"],
        "spot_check_gap": measure(judged[judged["origin"] == "spot_check"], "model"),
        "instructors": [
            {"name": names[rater]}
            | summarise(*(rows[rows["rater"] == rater] for rows in (table, pairs, judged)))
            for rater in sorted(table["rater"].unique(), key=names.__getitem__)
        ],
    }
