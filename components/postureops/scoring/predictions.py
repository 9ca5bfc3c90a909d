"""Running a champion over assessments, stills and takes."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from postureops.bayes.model import Model
from postureops.datasets.columns import SHEET_SCORES, to_records
from postureops.evaluation.policy import OUTDATED, TOO_LITTLE, UNFAMILIAR, UNSURE
from postureops.grouping import gather
from postureops.posture import episodes
from postureops.quality.days import score_assessments
from postureops.quality.model import QualityModel
from postureops.review.results import Prediction
from postureops.skeleton.joints import JOINTS
from postureops.skeleton.points import to_points
from postureops.tables import get_days, get_numbers
from postureops.vocabulary import INDICATORS

_CONTEXT = ["id", "person", "date", "source", "row", "recording"]
_SPAN = dict.fromkeys(("start", "end", "start_step", "end_step", "seconds"))


def find_scores(
    table: pd.DataFrame,
    due: pd.Series,
    model: Model | None,
    indicators: list[str],
    recordings: pd.DataFrame | None,
) -> list[Prediction]:
    """Score the `due` assessments. The others serve only as their people's history.

    `recordings` is the same table with a row for each recording, if the model scores those.
    """
    names, history = (
        (list(model.fitted.indicators), model.fitted.history) if model else (indicators, 0)
    )
    table = table.assign(due=due).sort_values(["person", "date"], kind="stable").reset_index()
    day = table.groupby(["person", "date"], sort=False).ngroup()  # NaN where there is no history
    first_due = day.where(table["due"]).groupby(table["person"]).transform("min")
    table = table[table["due"] | (day >= first_due - history)]
    table = table.reindex(columns=table.columns.union(names, sort=False))
    inputs = _hash_histories(table, names, history)
    out: list[dict[str, Any]] = [{} for _ in inputs]
    if isinstance(model, QualityModel):
        days = table.set_index("id")
        parts = days if recordings is None else recordings[recordings.index.isin(days.index)]
        parts = parts.reindex(columns=parts.columns.union(names, sort=False))
        out = _estimate(model, parts, days.index[days["due"]])
        if recordings is not None:
            inputs = _hash_recordings(parts, names, days.index[days["due"]], inputs)
    shown = [*_CONTEXT, "inputs", "score", "lacking", "feedback", *INDICATORS, *SHEET_SCORES]
    rows = to_records(table[table["due"]].assign(inputs=inputs).reindex(columns=shown))
    for row, estimate in zip(rows, out, strict=True):
        estimate["indicators"] = {
            name: round(row[name], 1) for name in INDICATORS if row[name] is not None
        }
        estimate["feedback"] = row["feedback"] or ""
        if row["lacking"] and model and estimate["cause"] != OUTDATED:
            estimate["cause"] = f"{TOO_LITTLE} The day lacks {row['lacking']}."
    return [
        _to_finding(row, row["inputs"], row["score"], estimate, model)
        for row, estimate in zip(rows, out, strict=True)
    ]


def _estimate(model: QualityModel, parts: pd.DataFrame, due: pd.Index) -> list[dict[str, Any]]:
    """The estimate of each `due` assessment. One of several recordings lists each one's score."""
    is_due = parts.index.isin(due)
    days, each = score_assessments(model, parts, is_due)
    estimates = to_records(days.loc[due].round(4))
    each = (
        each[["score", "low", "high"]]
        .round(1)
        .assign(**{name: parts[name][is_due].to_numpy() for name in ("recording", "exercise")})
    )
    each = each[each.index.duplicated(keep=False)]
    listed = gather(each.index, to_records(each))
    for key, estimate in zip(due, estimates, strict=True):
        if key in listed:
            estimate["recordings"] = listed[key]
    return estimates


def _hash_recordings(
    parts: pd.DataFrame, names: list[str], due: pd.Index, days: list[str]
) -> list[str]:
    """Add to each day's hash the values of its recordings, of which the day has only the mean."""
    values = np.nan_to_num(get_numbers(parts, names), nan=-1e300)
    rows = gather(parts.index, (row.tobytes() for row in values))
    return [
        _hash(b"".join([day.encode(), *sorted(rows[key])]))
        for key, day in zip(due, days, strict=True)
    ]


def _hash_histories(table: pd.DataFrame, names: list[str], history: int) -> list[str]:
    """For rows sorted by person and date: a hash of each due row and the days that it sees."""
    values = np.nan_to_num(
        np.c_[get_numbers(table, [*names, "score"]), get_days(table)], nan=-1e300
    )
    values = np.ascontiguousarray(values)
    own = np.delete(values, -2, axis=1)
    dated = table.groupby(["person", "date"], sort=False).ngroup()
    place = pd.Series(np.arange(len(table)), table.index)
    starts = place.groupby(dated).min()
    earliest = (dated - history).clip(lower=dated.groupby(table["person"]).transform("min"))
    spans = zip(
        earliest.map(starts).fillna(0).astype(int),
        dated.map(starts).fillna(0).astype(int),
        strict=True,
    )
    rows = zip(spans, own, table["exercise"].fillna("").tolist(), strict=True)
    return [
        _hash(values[first:end].tobytes() + row.tobytes() + exercise.encode())
        for (first, end), row, exercise in compress(rows, table["due"])
    ]


def find_postures(table: pd.DataFrame, model: Model | None, seconds: float) -> Iterator[Prediction]:
    """A finding for each still, and for each episode of each take."""
    table = table.reset_index(drop=True)
    usable = model is not None and any(f"{joint}_x" in table for joint in JOINTS)
    out = model.assess(table) if model and usable else None
    points = np.nan_to_num(to_points(table, JOINTS), nan=-1e300)
    stills = table[table["step"].isna()]
    empty = {"cause": TOO_LITTLE} if model else {}
    estimates = [empty] * len(stills) if out is None else to_records(out.loc[stills.index].round(4))
    for index, row, estimate in zip(
        stills.index, to_records(stills[[*_CONTEXT, "label"]]), estimates, strict=True
    ):
        yield _to_finding(row, _hash(points[index].tobytes()), row["label"], estimate, model)
    for _, take in table[table["step"].notna()].groupby("id", sort=False):
        clock = np.maximum.accumulate(episodes.get_clock(take))
        smoothed = None if out is None else episodes.smooth(out.loc[take.index], clock, seconds)
        inputs = _hash(points[take.index].tobytes())
        for _, frames in take.groupby(_cut_take(take, smoothed, clock, seconds)):
            estimate = (
                empty
                if out is None or smoothed is None
                else _summarise(out.loc[frames.index], smoothed.loc[frames.index])
            )
            (row,) = to_records(frames[[*_CONTEXT, "label"]][:1])
            yield _to_finding(
                row | {"source": int(take["source"].max())},
                inputs,
                row["label"],
                estimate,
                model,
                _get_span(frames),
            )


def _cut_take(
    take: pd.DataFrame, smoothed: pd.DataFrame | None, clock: np.ndarray, seconds: float
) -> np.ndarray:
    """Episode numbers. A labelled or answered stretch is one episode, whatever the model says."""
    fixed = take["label"].fillna("") + take["answered_from"].astype("str").fillna("")
    given = episodes.number_episodes(fixed, clock)
    states = (
        episodes.cut_evenly(clock)
        if smoothed is None
        else smoothed["label"].mask(smoothed["abstain"])
    )
    states = states.astype(object).mask((fixed != "").to_numpy(), "")
    return episodes.number_episodes(states, clock, seconds, within=given)


def _summarise(raw: pd.DataFrame, smoothed: pd.DataFrame) -> dict[str, Any]:
    """An episode's estimate, with the reason of its most typical frame."""
    chances = smoothed.filter(regex="^p_").mean().round(4)
    label, abstain = str(chances.idxmax())[2:], bool(smoothed["abstain"].mean() > 0.5)
    typical = raw.iloc[
        np.lexsort((raw["confidence"], raw["abstain"] == abstain, raw["label"] == label))[-1]
    ]
    causes = raw["cause"][raw["abstain"]].mode()
    return dict(zip(chances.index, chances.tolist(), strict=True)) | {
        "label": label,
        "confidence": float(chances.max()),
        "uncertainty": round(float(raw["uncertainty"].mean()), 4),
        "abstain": abstain,
        "reason": typical["reason"]
        if typical["label"] == label
        else "The frames around it decide.",
        "cause": (causes[0] if len(causes) else UNSURE) if abstain else "",
    }


def _get_span(frames: pd.DataFrame) -> dict[str, Any]:
    """`start` and `end` are for people: seconds where frames have times, else frame numbers."""
    steps = frames["step"].to_numpy()
    timed = "time" in frames and frames["time"].notna().all()
    shown = frames["time"].to_numpy().round(3) if timed else steps
    last_frame = float(np.median(np.diff(shown))) if len(shown) > 1 else 0.0
    return {
        "start": float(shown[0]),
        "end": float(shown[-1]),
        "start_step": float(steps[0]),
        "end_step": float(steps[-1]),
        "seconds": round(float(shown[-1] - shown[0]) + last_frame, 3) if timed else None,
    }


def _to_finding(
    row: Mapping[str, Any],
    inputs: str,
    answer: Any,
    estimate: Mapping[str, Any],
    model: Model | None,
    span: Mapping[str, Any] = _SPAN,
) -> Prediction:
    key = row["id"] if span is _SPAN else f"{row['id']}:{span['start_step']!r}:{span['end_step']!r}"
    place = {name: row[name] for name in ("source", "row", "recording")} | dict(span)
    shown = {name: value for name, value in estimate.items() if name != "cause"}
    cause = estimate.get("cause", "")
    worth = _weigh(estimate, model.fitted.threshold) if model and cause else 0.0
    count = int(row.get("sheet_count") or 0)
    given = [row["sheet_total"] / count] * count if count else []
    return Prediction(
        key, row["person"], row["date"], place, inputs, answer, shown, cause, worth, given
    )


def _weigh(estimate: Mapping[str, Any], threshold: float) -> float:
    """A new kind of input teaches most, and one with too little measured nothing."""
    if estimate["cause"] != UNSURE:
        return float(estimate["cause"] == UNFAMILIAR)
    doubt: float = estimate["sigma"] if "sigma" in estimate else 1 - estimate["confidence"]
    return max(1 - threshold / max(doubt, 1e-9), 0.0)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
