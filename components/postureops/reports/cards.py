"""A model card, from what the ledger records of a version."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from postureops.evaluation.bootstrap import MIN_GROUP
from postureops.reports.page import Section, render_page
from postureops.vocabulary import Kind, to_band

_INTENDED: dict[Kind, str] = {
    "posture": (
        "MSBN-SPose names the sitting posture of a body's joints, as one of this site's classes."
    ),
    "quality": (
        "LNNBI estimates the score, from 0 to 100, that this site's "
        "instructors would give an assessment."
    ),
}
_SCOPE = (
    "It supports instructors in coaching people like those it "
    "learnt from, recorded in the same way. "
    "What it is unsure of goes to an instructor, who can also override whatever it publishes."
)
_EXCLUDED = (
    "Diagnosis, treatment, or any other medical decision.",
    "Grading, admission, discipline or employment decisions that no person reviews.",
    "Identifying people, or inferring their attention, emotions or health.",
    "Other sites, cameras, exercises or kinds of people, without labels from there.",
)
_LIMITS: dict[Kind, tuple[str, ...]] = {
    "posture": (
        "It knows only its classes, so a new posture may be given a known name.",
        "It reads two dimensions. Hidden joints and new camera angles make it abstain, or err.",
    ),
    "quality": (
        "Its intervals cover 90% on average, not for every person or group.",
        (
            "The built-in indicators follow engineering defaults, not clinical norms, "
            "and those of the core and of breathing are proxies."
        ),
    ),
}
_GAP = 0.1  # the share of missing values from which an input is named


def summarise_data(rows: pd.DataFrame, answer: str, inputs: Sequence[str]) -> dict[str, Any]:
    """Counts of the labelled rows that a model learns from."""
    facts = rows.reindex(columns=["person", "date", "origin"])
    missing = rows.reindex(columns=list(inputs)).isna().mean().sort_values(ascending=False)
    answers = rows[answer].map(to_band) if answer == "score" else rows[answer].astype(str)
    dates, gaps = facts["date"].dropna(), missing[missing >= _GAP].head(12).round(2)
    return {
        "labels": len(rows),
        "people": facts["person"].nunique(),
        "unnamed": int(facts["person"].isna().sum()),
        "days": [dates.min(), dates.max()] if len(dates) else None,
        "origins": facts["origin"].fillna("given").value_counts().to_dict(),
        "answers": answers.value_counts().to_dict(),
        "gaps": gaps.rename(lambda name: name.removesuffix("_x")).to_dict(),
    }


def render_card(model: Mapping[str, Any], history: Sequence[str]) -> str:
    """`history` tells what has been done with it since, in sentences."""
    title = f"Model card: {model['model']}, version {model['version']}"
    lead = f"{model['name']} in MLflow; SHA-256 {model['sha256']}."
    return render_page(title, lead, list(_list_sections(model, history)), model["simulated"])


def _list_sections(model: Mapping[str, Any], history: Sequence[str]) -> Iterator[Section]:
    kind, metrics = model["model"], model["metrics"]
    yield Section("Intended use", (_INTENDED[kind], _SCOPE))
    yield Section("Excluded uses", _EXCLUDED)
    verdict = f"The gate {'passed' if model['passed'] else 'refused'} it."
    yield Section("Standing", (" ".join([verdict, *model["reasons"]]), *history))
    yield Section("Data and its gaps", tuple(_tell_data(model)))
    yield Section(
        "Results on the rows that the gate judged",
        table=pd.DataFrame(metrics.items(), columns=["metric", "value"]),
    )
    groups = pd.DataFrame(model.get("groups", ()))
    note = f"No figure is shown for under {MIN_GROUP} people, so small groups are untested."
    yield Section(
        "Results by group", (note if "groups" in model else "See its evaluation report.",), groups
    )
    if kind == "quality":
        fit = (
            f"Sigma is scaled by {model['sigma_factor']:.2f}. Its 90% intervals "
            f"covered {metrics['coverage']:.0%} of the judged rows."
        )
    else:
        fit = (
            f"Its temperature is {model['temperature']:.2f}. On the judged rows, confidence "
            f"and accuracy differed by {metrics['ece']:.1%} (ECE)."
        )
    share = f"It abstained on {metrics['abstained']:.0%} of them."
    yield Section(
        "Calibration", (f"It was calibrated on held-out {model['split']}. {fit} {share}",)
    )
    yield Section("Limits", (*_LIMITS[kind], "It repeats any bias in the instructors' labels."))
    made = {
        name: model[name]
        for name in ("dataset", "run_id", "preset", "seed", "code_version", "device")
    }
    yield Section(
        "Provenance",
        table=pd.DataFrame((made | model["libraries"]).items(), columns=["what", "value"]),
    )


def _tell_data(model: Mapping[str, Any]) -> Iterator[str]:
    def join(counts: Mapping[str, Any], form: str) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')} {value:{form}}" for name, value in counts.items()
        )

    names = model.get("classes") or model["indicators"]
    more = f" and {len(names) - 20} more" * (len(names) > 20)
    yield f"Its {'classes' if 'classes' in model else 'inputs'} are {', '.join(names[:20])}{more}."
    if not (data := model.get("summary")):
        yield (
            f"It learnt from dataset version {model['dataset_version']}, "
            "which `postureops trace` describes."
        )
        return
    span = " dated {} to {}".format(*data["days"]) if data["days"] else ""
    yield (
        f"It learnt from {data['labels']:,} labelled rows{span}, of "
        f"{data['people']:,} named people."
    )
    yield f"By answer: {join(data['answers'], ',')}. By origin: {join(data['origins'], ',')}."
    if data["unnamed"]:
        yield (
            f"{data['unnamed']:,} rows name nobody, so one person may be among the sealed rows too."
        )
    if data["gaps"]:
        yield f"Often missing: {join(data['gaps'], '.0%')}."
    yield f"People left out for lack of consent: {data['refusers']:,}."
