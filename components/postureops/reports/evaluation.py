"""The report of one retrain."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from postureops.evaluation import metrics
from postureops.evaluation.bootstrap import MIN_GROUP, compare_groups
from postureops.evaluation.gate import Verdict, compute_errors
from postureops.reports.page import Section
from postureops.tables import Ints


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    out: pd.DataFrame
    truth: pd.Series
    groups: pd.DataFrame  # from `split_by_group`
    metrics: Mapping[str, Mapping[str, float]]  # by whom they were measured on
    tables: Mapping[str, pd.DataFrame]
    plots: Mapping[str, bytes]
    provenance: Mapping[str, object]


def list_sections(evidence: Evidence) -> Iterator[Section]:
    out, truth, plots = evidence.out, evidence.truth, evidence.plots
    is_score = truth.name == "score"

    def pick(*names: str) -> tuple[bytes, ...]:
        return tuple(plots[name] for name in names if name in plots)

    verdict = evidence.verdict
    yield Section(
        f"The gate {'passed' if verdict.passed else 'refused'} it", tuple(verdict.reasons)
    )
    notes = ["Here each row counts the same; in the gate, each person does."]
    if len(evidence.metrics) > 1:
        notes.append(
            "On new people it knew all their earlier scores. On known people's latest days "
            "it knew one in five, as in daily use."
        )
    yield Section(
        "Metrics",
        tuple(notes),
        pd.DataFrame(evidence.metrics).reset_index(names="metric"),
    )
    yield Section("Does it know when it is wrong?", images=pick("reliability", "risk"))
    said, actual = (
        (out["band"], pd.Series(metrics.to_bands(truth.to_numpy(float))))
        if is_score
        else (out["label"], truth)
    )
    per_class = metrics.compute_per_class(said, actual).reset_index(
        names="band" if is_score else "class"
    )
    yield Section("Confusion", table=per_class, images=pick("confusion"))
    note = f"Intervals resample the units. No figure is shown for under {MIN_GROUP} people."
    yield Section("By group", (note,), evidence.groups)
    if "grid" in plots:
        grid = evidence.tables["grid"]
        best = pd.concat([grid[grid["chosen"]], grid[~grid["chosen"]].nsmallest(4, "log_loss")])
        note = f"The chosen point of {len(grid):,}, then the best. λ is 0 unless it clearly helps."
        yield Section("Grid search", (note,), best, pick("grid"))
    yield Section(
        "Training",
        table=pd.DataFrame(evidence.provenance.items(), columns=["what", "value"]),
        images=pick("curves"),
    )


def split_by_group(
    out: pd.DataFrame, truth: pd.Series, facts: pd.DataFrame, units: Ints
) -> pd.DataFrame:
    """`facts` has each row's group, exercise, view and attributes."""
    figures = {
        "MAE" if truth.name == "score" else "wrong (%)": compute_errors(out[truth.name], truth)
    }
    if truth.name == "score":
        figures["covered (%)"] = np.where(truth.between(out["low"], out["high"]), 100.0, 0)
    figures["abstained (%)"] = 100.0 * out["abstain"].to_numpy()
    return compare_groups(
        figures, facts.apply(_to_groups).assign(everybody="all").iloc[:, ::-1], units
    )


def _to_groups(values: pd.Series) -> pd.Series:
    """Numbers such as ages fall into thirds."""
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.count() < values.count() or numbers.nunique() <= 3:
        return values
    thirds = ["lowest third", "middle third", "highest third"]
    return pd.cut(numbers.rank(pct=True), [0, 1 / 3, 2 / 3, 1], labels=thirds)
