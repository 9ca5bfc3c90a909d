"""Intervals that resample people, since one person's rows are correlated."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from postureops.tables import Floats, Ints

MIN_GROUP = 3  # people; a smaller group's figure would be somebody's own
_ENDS = 0.025, 0.975


def resample_means(values: Floats, units: Ints, draws: int) -> Floats:
    """(draws, columns): the means of `values` (rows, columns) over units drawn with replacement."""
    by_unit = pd.DataFrame(values).groupby(units)
    sums, sizes = by_unit.sum().to_numpy(), by_unit.size().to_numpy()
    counts = np.random.default_rng(0).multinomial(
        len(sizes), np.full(len(sizes), 1 / len(sizes)), draws
    )
    return np.asarray(counts @ sums / (counts @ sizes)[:, None])


def compute_correlation(
    x: Floats, y: Floats, units: Ints, draws: int
) -> tuple[float, float, float]:
    """Pearson's r, and the ends of its 95% interval."""
    known = np.isfinite(x + y)
    if known.sum() < 3:
        return np.nan, np.nan, np.nan
    x, y = x[known] - x[known].mean(), y[known] - y[known].mean()
    moments = np.column_stack([x, y, x * y, x * x, y * y])
    a, b, ab, aa, bb = np.vstack([moments.mean(0), resample_means(moments, units[known], draws)]).T
    with np.errstate(all="ignore"):
        r = pd.Series((ab - a * b) / np.sqrt((aa - a * a) * (bb - b * b)))
    low, high = r[1:].quantile(list(_ENDS))
    return r[0], low, high


def compare_groups(
    figures: Mapping[str, Floats], groups: pd.DataFrame, units: Ints
) -> pd.DataFrame:
    """The mean of each figure for each value of each column, the first with a 95% interval."""
    values, found = np.column_stack(list(figures.values())), []
    for column in groups.columns:
        for value, rows in groups.groupby(column).indices.items():
            if (people := len(np.unique(units[rows]))) >= MIN_GROUP:
                low, high = np.quantile(resample_means(values[rows, :1], units[rows], 2000), _ENDS)
                first, *rest = zip(figures, values[rows].mean(0), strict=True)
                facts = {"by": column, "value": value, "units": people, "rows": len(rows)}
                found.append(facts | dict([first, ("95% from", low), ("to", high), *rest]))
    return pd.DataFrame(found)
