"""The plots of a training run. None shows a row or a person."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from scipy.special import ndtri

from postureops.evaluation import metrics
from postureops.evaluation.calibration import COVERAGE
from postureops.evaluation.gate import compute_errors

Plot = Callable[[Axes], None]


def render(plot: Plot, title: str, simulated: bool) -> bytes:
    figure = Figure((5.6, 3.9), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(title + " (simulated)" * simulated, loc="left", fontsize=11)
    plot(axes)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def draw_training(
    tables: Mapping[str, pd.DataFrame], out: pd.DataFrame, truth: pd.Series, simulated: bool
) -> dict[str, bytes]:
    """PNG images by name."""
    plots: dict[str, tuple[str, Plot]] = {
        "curves": ("Training curves", partial(plot_curves, tables["curves"])),
        "risk": ("Error of the rows that are kept", partial(plot_risk, out, truth)),
    }
    if truth.name == "label":
        plots["reliability"] = "Reliability", partial(plot_reliability, out, truth)
        plots["confusion"] = "Confusion", partial(plot_confusion, out["label"], truth)
        if len(tables["grid"]) > 1:
            plots["grid"] = (
                "Grid search: best held-out log loss",
                partial(plot_grid, tables["grid"]),
            )
    else:
        bands = pd.Series(metrics.to_bands(truth.to_numpy(float)))
        plots["reliability"] = "Coverage of intervals", partial(plot_coverage, out, truth)
        plots["confusion"] = "Confusion of bands", partial(plot_confusion, out["band"], bands)
    return {name: render(plot, title, simulated) for name, (title, plot) in plots.items()}


def plot_curves(curves: pd.DataFrame, axes: Axes) -> None:
    axes.plot(curves["step"], curves["loss"], label="training objective")
    axes.plot(curves["step"], curves["held_out"], label="held-out loss")
    axes.set(xlabel="step", ylabel="loss")
    axes.legend(frameon=False)


def plot_risk(out: pd.DataFrame, truth: pd.Series, axes: Axes) -> None:
    doubt = out["sigma"] if truth.name == "score" else 1 - out["confidence"]
    risk = metrics.compute_risk_curve(doubt, pd.Series(compute_errors(out[truth.name], truth)))
    risk = risk[risk.index >= 0.1]
    axes.plot(100 * risk.index, risk)
    axes.set(
        xlabel="rows kept, surest first (%)",
        ylabel="MAE (points)" if truth.name == "score" else "wrong (%)",
    )
    axes.set_ylim(bottom=0)


def plot_reliability(out: pd.DataFrame, truth: pd.Series, axes: Axes) -> None:
    bins = metrics.compute_reliability(out["confidence"], out["label"] == truth)
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    axes.scatter(bins["confidence"], bins["accuracy"], 15 + 300 * bins["share"], clip_on=False)
    axes.set(xlabel="confidence (larger dots hold more rows)", ylabel="accuracy")


def plot_coverage(out: pd.DataFrame, truth: pd.Series, axes: Axes) -> None:
    """Only the 90% interval is calibrated; the others take the errors to be normal."""
    levels = np.array([0.2, 0.4, 0.6, 0.8, COVERAGE, 0.95])
    misses = ((out["score"] - truth).abs() / out["sigma"]).to_numpy()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    axes.plot(levels, (misses[:, None] <= ndtri((1 + levels) / 2)).mean(0), marker="o")
    axes.set(xlabel="share that the interval claims", ylabel="share that it covers")


def plot_confusion(labels: pd.Series, truth: pd.Series, axes: Axes) -> None:
    counts = metrics.compute_confusion(labels, truth)
    _plot_cells(counts, "Blues", "{:.0f}", axes)
    axes.set(xlabel="predicted", ylabel="true")


def plot_grid(grid: pd.DataFrame, axes: Axes) -> None:
    """λ against the first threshold, each cell at its best over the other thresholds."""
    first = grid.columns[1]
    best = grid.pivot_table("log_loss", "lambda", first, "min").rename(columns="{:.2f}".format)
    axes.figure.colorbar(_plot_cells(best, "viridis_r", "", axes))
    axes.set(xlabel=first, ylabel="lambda")


def _plot_cells(cells: pd.DataFrame, colours: str, form: str, axes: Axes) -> AxesImage:
    values = cells.to_numpy(float)
    image = axes.imshow(values, colours, aspect="auto")
    style: dict[str, Any] = {"fontsize": 8 if len(cells) <= 10 else 6, "parse_math": False}
    axes.set_xticks(
        range(cells.shape[1]), map(str, cells.columns), rotation=45, ha="right", **style
    )
    axes.set_yticks(range(len(cells)), map(str, cells.index), **style)
    if form and len(cells) <= 10:
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if value > values.max() / 2 else "black"
            axes.text(column, row, form.format(value), color=colour, ha="center", va="center")
    return image
