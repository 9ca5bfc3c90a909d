"""One person's progress."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from postureops.errors import UnknownError
from postureops.identity.actors import Actor
from postureops.identity.pseudonyms import get_names
from postureops.instructor.progress.blinding import list_blind, withhold_days, withhold_episodes
from postureops.instructor.progress.gradebook import RECENT, WORDS, Gradebook
from postureops.instructor.progress.group import LATELY, Progress, measure_change
from postureops.ledger.store import LAST_DAY, Days, Entry
from postureops.people.groups import check_reach, get_group
from postureops.review.published import list_results
from postureops.vocabulary import BAND_EDGES, INDICATOR_NAMES

SITTING_DAYS = 14
_RELATED = 0.2  # the correlation with the score from which a site's own indicator gives advice
_ADVICE = {
    "sae": "Keep the head, trunk and thighs in the line that the exercise asks for.",
    "sgsp": "Let the shoulders drop, and keep them level.",
    "cme": "Hold the trunk and the pelvis still.",
    "ppn": "Keep the hips level.",
    "lbjas": "Keep the knees over the ankles.",
    "ffwd": "Centre the weight over the feet.",
    "brc": "Breathe slowly, in one rhythm.",
}


@dataclass(frozen=True)
class Trend:
    key: str
    smoothed: list[float | None]

    @property
    def name(self) -> str:
        return name_indicator(self.key)

    @property
    def lately(self) -> float | None:
        return self.smoothed[-1]


@dataclass(frozen=True)
class Sitting:
    """One day's seconds in each posture, or its number of stills where there are no times."""

    date: str
    amounts: dict[str, float]  # "" is what waits for review
    timed: bool


@dataclass(frozen=True)
class Portrait(Progress):
    group: str | None
    trends: list[Trend]
    focus: tuple[str, str] | None  # the indicator to work on, and how
    feedback: str
    sitting: list[Sitting]
    episodes: list[dict[str, Any]]  # of one day of sitting
    remarks: dict[str, list[dict[str, Any]]]  # instructors' notes and marks, by assessment


def name_indicator(key: str) -> str:
    return INDICATOR_NAMES.get(key) or key.replace("_", " ").capitalize()


def to_values(column: pd.Series) -> list[float | None]:
    return [None if value != value else value for value in column.tolist()]


def find_person(book: Gradebook, actor: Actor, key: str) -> Entry:
    check_reach(book.space, actor, key, "such person")
    if found := book.space.ledger.latest("person", "named", "placed", keys=[key]):
        return found[0]
    raise UnknownError("there is no such person")


def draw_portrait(
    book: Gradebook, actor: Actor, key: str, day: str | None = None, whole: bool = False
) -> Portrait:
    """Sitting is shown for the latest days unless `whole`, and listed for `day`, or the last."""
    person, blind = find_person(book, actor, key), list_blind(book.space, actor)
    book.refresh()
    days, table = withhold_days(book.list_days([key])[key], blind), book.get_indicators(key)
    values = table.drop(columns=WORDS).dropna(axis=1, how="all")
    smoothed = values.rolling(LATELY, min_periods=1).mean()
    scores = [day.score for day in days[-RECENT:] if day.score is not None]
    feedback = table["feedback"].iloc[-1] if len(table) else ""
    span = None if whole else _span_sitting(book, key)
    episodes = withhold_episodes(list_results(book.space, "posture", span, [key]), blind)
    return Portrait(
        key,
        person["name"],
        days,
        measure_change(scores)[0],
        get_group(person),
        [Trend(name, to_values(smoothed[name])) for name in values.columns],
        choose_focus(values, pd.Series({day.id: day.score for day in days}, dtype=float)),
        feedback if isinstance(feedback, str) else "",
        _sum_sitting(episodes)[0 if whole else -SITTING_DAYS :],
        [row for row in episodes if row["date"] == (day or episodes[-1]["date"])],
        _list_remarks(book, key, blind),
    )


def choose_focus(values: pd.DataFrame, scores: pd.Series) -> tuple[str, str] | None:
    """Of the seven, the lowest lately. Of a site's own, the one that has cost most points."""
    lately = values.tail(LATELY).mean().dropna()
    if len(ours := lately[lately.index.isin(_ADVICE)]):
        name = str(ours.idxmin())
        return (name_indicator(name), _ADVICE[name]) if ours[name] < BAND_EDGES[1] else None
    with np.errstate(all="ignore"):
        related = values.corrwith(scores.reindex(values.index), min_periods=2 * LATELY)
        costs = (related * (values.mean() - lately) / values.std())[related.abs() >= _RELATED]
    if not (costs > 0).any():
        return None
    name = str(costs.idxmax())
    way, side = ("higher", "below") if related[name] > 0 else ("lower", "above")
    advice = f"Scores are better when it is {way}, and lately it is {side} usual."
    return name_indicator(name), advice


def _span_sitting(book: Gradebook, key: str) -> Days | None:
    days = sorted(book.filmed.get(key, ()))
    return (days[-SITTING_DAYS], LAST_DAY) if len(days) > SITTING_DAYS else None


def _sum_sitting(episodes: list[dict[str, Any]]) -> list[Sitting]:
    by_day = defaultdict(list)
    for episode in episodes:
        if episode["status"] == "in_review" or episode.get("label") is not None:
            by_day[episode["date"] or ""].append(episode)
    days = []
    for date, own in by_day.items():
        timed, amounts = any(episode["seconds"] for episode in own), Counter[str]()
        for episode in own:
            label = episode.get("label")
            amounts["" if label is None else str(label)] += (
                (episode["seconds"] or 0) if timed else 1
            )
        days.append(Sitting(date, dict(amounts), timed))
    return days


def _list_remarks(book: Gradebook, key: str, blind: set[str]) -> dict[str, list[dict[str, Any]]]:
    ledger, remarks = book.space.ledger, defaultdict(list)
    notes = {note.key: note["text"] for note in ledger.latest("note", people=[key])}
    decisions = ledger.latest("decision", "made", people=[key])
    raters = get_names(book.space, "rater", (decision["rater"] for decision in decisions))
    for made in decisions:
        marks = {name_indicator(n): mark for n, mark in made.payload.get("marks", {}).items()}
        if made["assessment"] not in blind:
            remark = {"by": raters[made["rater"]], "note": notes.get(made.key), "marks": marks}
            remark["score"] = made.payload.get("score")
            remarks[made["assessment"]].append(remark)
    return dict(remarks)
