"""What the quality studies look at besides the arms' own figures."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from postureops.evaluation.bootstrap import compute_correlation
from postureops.evaluation.metrics import to_bands
from postureops.quality.model import QualityModel
from postureops.reports.page import Section
from postureops.reports.plots import render
from postureops.studies.design import Trial
from postureops.studies.summaries import plot_lines, tabulate
from postureops.tables import get_numbers

DRAWS = 10_000
_THRESHOLDS = (5, 10, 15, 20, 25, 30)  # the paper's 0.05 to 0.30, in points
_SHARES = (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
_PLOTTED = 12


def _pool(trials: list[Trial]) -> pd.DataFrame:
    parts = [
        t.out.assign(
            arm=t.arm.name,
            seed=t.seed,
            unit=t.units,
            truth=t.truth,
            error=(t.out["score"] - t.truth).abs(),
        )
        for t in trials
        if len(t.out)
    ]
    return pd.concat(parts, ignore_index=True)


def _judge_kept(rows: pd.DataFrame) -> dict[str, float]:
    right = rows["band"] == to_bands(rows["truth"].to_numpy(float))
    return {"band accuracy": right.mean(), "MAE": rows["error"].mean()}


def reject(trials: list[Trial], simulated: bool) -> Iterator[Section]:
    fixed, shared = [], []
    for (arm, _), rows in _pool(trials).groupby(["arm", "seed"], sort=False):
        for limit in _THRESHOLDS:
            kept = rows["sigma"] <= limit
            fixed.append(
                {"arm": arm, "threshold": limit, "rejected": 1 - kept.mean()}
                | _judge_kept(rows[kept])
            )
        for share in _SHARES:
            kept = rows["sigma"].rank(method="first", pct=True) <= 1 - share
            shared.append({"arm": arm, "share rejected": share} | _judge_kept(rows[kept]))
    yield Section(
        "The paper's thresholds",
        ("Figures are of the rows whose sigma, in points, is within the threshold.",),
        tabulate(fixed, ["threshold", "arm"]),
    )
    table = tabulate(shared, ["arm", "share rejected"])
    plots = (
        render(
            partial(plot_lines, table, "share rejected", y, "arm"), f"{y} of the rest", simulated
        )
        for y in ("MAE", "band accuracy")
    )
    yield Section("At equal shares", table=table, images=tuple(plots))


def relate_sigma(trials: list[Trial], simulated: bool) -> Iterator[Section]:
    rows, found, lines = _pool(trials), [], []
    for arm, own in rows.groupby("arm", sort=False):
        sigma, error = get_numbers(own, ["sigma", "error"]).T
        r, low, high = compute_correlation(sigma, error, np.asarray(own["unit"]), DRAWS)
        found.append({"arm": arm, "Pearson's r": r, "95% from": low, "to": high})
        tenths = own.groupby(np.ceil(10 * own["sigma"].rank(method="first", pct=True)))
        lines.append(
            tenths.agg(
                sigma=("sigma", "mean"), RMSE=("error", lambda e: (e**2).mean() ** 0.5)
            ).assign(arm=arm)
        )
    table = pd.concat(lines)
    ends = [table["sigma"].min(), table["sigma"].max()]
    table = pd.concat(
        [table, pd.DataFrame({"sigma": ends, "RMSE": ends, "arm": "a perfect sigma"})]
    )
    plot = render(
        partial(plot_lines, table, "sigma", "RMSE", "arm"),
        "Error in each tenth of sigma",
        simulated,
    )
    yield Section("Error against sigma", table=pd.DataFrame(found), images=(plot,))


def relate_indicators(trials: list[Trial], simulated: bool) -> Iterator[Section]:
    model = next(trial.model for trial in trials if isinstance(trial.model, QualityModel))
    rows, names = _pool(trials), list(model.fitted.indicators)
    values = np.concatenate([get_numbers(trial.rows, names) for trial in trials])
    for target, title in (
        ("truth", "the score"),
        ("error", "the absolute error"),
    ):
        found = [
            compute_correlation(x, rows[target].to_numpy(float), np.asarray(rows["unit"]), DRAWS)
            for x in values.T
        ]
        table = pd.DataFrame(found, names, ["Pearson's r", "95% from", "to"]).dropna(how="all")
        table = table.sort_values("Pearson's r", key=abs, ascending=False).reset_index(
            names="indicator"
        )
        plot = render(
            partial(_plot_intervals, table[:_PLOTTED]), f"Correlation with {title}", simulated
        )
        yield Section(
            f"Correlation with {title}",
            (f"Intervals come from {DRAWS:,} resamplings of the test units, and need five.",),
            table,
            (plot,),
        )


def _plot_intervals(table: pd.DataFrame, axes: Axes) -> None:
    axes.axvline(0, color="0.7")
    axes.hlines(table.index, table["95% from"], table["to"])
    axes.scatter(table["Pearson's r"], table.index)
    axes.set_yticks(table.index, list(table["indicator"]), fontsize=9)
    axes.set(xlabel="Pearson's r, with its 95% interval", ylim=(len(table) - 0.5, -0.5))
