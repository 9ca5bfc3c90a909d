"""Results as people see them: a human's answer replaces the model's, and review withholds both."""

from collections import defaultdict
from collections.abc import Collection
from statistics import fmean
from typing import Any

from postureops.identity.pseudonyms import get_names
from postureops.ledger.store import Days, Entry
from postureops.review.results import LIVE
from postureops.vocabulary import ANSWER, Kind, to_band
from postureops.workspace.folder import Workspace

ESTIMATE: dict[Kind, tuple[str, ...]] = {
    "quality": ("score", "low", "high", "band"),
    "posture": ("label", "confidence"),
}
UNUSABLE = "An instructor found it unusable."
OVERRIDDEN = "An instructor overrode it."


def list_results(
    space: Workspace, kind: Kind, days: Days | None, people: Collection[str] | None = None
) -> list[dict[str, Any]]:
    """The present results, in order of date and name. `owner` is the person's pseudonym."""
    within: dict[str, Any] = {"days": days, "people": people, "prefix": kind[0]}
    results = space.ledger.latest("result", *LIVE, **within)
    names = get_names(space, "person", (entry.person for entry in results))
    recordings = get_names(space, "recording", (entry["recording"] for entry in results))
    files = get_names(space, "source", (str(entry["source"]) for entry in results))
    decisions = defaultdict(list)
    for decision in space.ledger.latest("decision", "made", **within):
        decisions[decision["assessment"]].append(decision)
    rows = [
        {
            **{name: entry[name] for name in ("model_version", "start", "end", "seconds", "row")},
            "id": f"r{entry.position}",
            "assessment": entry.key,
            "owner": entry.person,
            "person": names.get(entry.person),
            "date": entry.day,
            "recording": recordings.get(entry["recording"]),
            "file": files.get(str(entry["source"])),
            **entry["estimate"].get("indicators", {}),
            "feedback": entry["estimate"].get("feedback"),
            **publish(entry, decisions[entry.key]),
        }
        for entry in results
    ]
    return sorted(
        rows,
        key=lambda row: (row["date"] or "", row["person"] or "", row["file"] or "", row["row"]),
    )


def publish(result: Entry, decisions: list[Entry]) -> dict[str, Any]:
    kind = result["model"]
    overrides = [decision for decision in decisions if decision["origin"] == "override"]
    answers = [d[ANSWER[kind]] for d in overrides or decisions if d[ANSWER[kind]] is not None]
    answers += [] if overrides else result.payload.get("given", [])
    reason = f"The mean of {len(answers)} scores." if kind == "quality" and answers[1:] else None
    if result["answer"] is not None and all(
        decision.position <= result["ledger_position"] for decision in decisions
    ):
        answers = [result["answer"]]
    reviewed = {"status": "reviewed", "reason": OVERRIDDEN if overrides else reason}
    if answers and kind == "quality":
        return reviewed | {"score": round(fmean(answers), 1), "band": to_band(fmean(answers))}
    if answers:
        return reviewed | {"label": max(reversed(answers), key=answers.count)}
    if any(decision["source"] == result["source"] for decision in decisions):
        return reviewed | {"reason": UNUSABLE}
    if result.state != "accepted":
        return {"status": "in_review", "reason": result["reason"]}
    estimate, digits = result["estimate"], 1 if kind == "quality" else 3
    shown = {name: estimate[name] for name in (*ESTIMATE[kind], "reason")}
    return {"status": "accepted"} | {
        k: round(v, digits) if isinstance(v, float) else v for k, v in shown.items()
    }
