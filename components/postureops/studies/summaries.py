"""Tables and plots of figures that were measured under several seeds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from postureops.reports.page import Section
from postureops.reports.plots import render
from postureops.studies.design import Analysis, Trial


def tabulate(records: Sequence[Mapping[str, Any]], keys: list[str]) -> pd.DataFrame:
    """The mean of each figure for each of `keys`, and the first figure's spread over the seeds."""
    groups = pd.DataFrame(records).groupby(keys, sort=False)
    means = groups.mean()
    means.insert(1, "±", groups[means.columns[0]].std())
    return means.reset_index()


def compare(*figures: str) -> Analysis:
    """A table of the arms, and a plot of the first figure."""

    def analyse(trials: list[Trial], simulated: bool) -> Iterator[Section]:
        records = [
            {"arm": t.arm.name} | {name: t.metrics.get(name, float("nan")) for name in figures}
            for t in trials
        ]
        plot = render(
            partial(plot_arms, pd.DataFrame(records), figures[0]),
            "Each seed, and their mean",
            simulated,
        )
        note = "Means over the seeds; ± is the standard deviation of the first figure."
        yield Section("Results", (note,), tabulate(records, ["arm"]), (plot,))

    return analyse


def plot_arms(records: pd.DataFrame, figure: str, axes: Axes) -> None:
    means = records.groupby("arm", sort=False)[figure].mean()
    places = pd.Series(range(len(means)), means.index)
    axes.scatter(records[figure], records["arm"].map(places), 14, "0.6")
    axes.scatter(means, places, 260, marker="|", linewidths=3)
    axes.set_yticks(places, list(places.index), fontsize=9)
    axes.set(xlabel=figure.replace("_", " "), ylim=(len(means) - 0.5, -0.5))
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)


def plot_lines(table: pd.DataFrame, x: str, y: str, by: str, axes: Axes) -> None:
    for name, line in table.groupby(by, sort=False):
        axes.plot(line[x], line[y], marker="o", markersize=4, label=name)
    axes.set(xlabel=x, ylabel=y)
    axes.legend(frameon=False, fontsize=9)
