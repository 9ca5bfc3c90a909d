"""Intervals that resample people, since one person's rows are correlated."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from postureops.tables import Floats, Ints

MIN_GROUP = 3  # people; a smaller group's figure would be somebody's own
_MIN_UNITS = 5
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
    """Pearson's r, and the ends of its 95% interval where there are enough units."""
    known = np.isfinite(x + y)
    if known.sum() < 3:
        return np.nan, np.nan, np.nan
    x, y = x[known] - x[known].mean(), y[known] - y[known].mean()
    moments = np.column_stack([x, y, x * y, x * x, y * y])
    a, b, ab, aa, bb = np.vstack([moments.mean(0), resample_means(moments, units[known], draws)]).T
    with np.errstate(all="ignore"):
        r = pd.Series((ab - a * b) / np.sqrt((aa - a * a) * (bb - b * b)))
    low, high = r[1:].quantile(list(_ENDS)) * (
        1 if len(set(units[known])) >= _MIN_UNITS else np.nan
    )
    return r[0], low, high


def compare_groups(
    figures: Mapping[str, Floats], groups: pd.DataFrame, units: Ints
) -> pd.DataFrame:
    """The mean of each figure for each value of each column, the first with a 95% interval.

    `units` are people wherever they are known. A column is left out if subtracting its groups from
    the whole would leave too few.
    """
    values, found = np.column_stack(list(figures.values())), []
    for column in groups.columns:
        parts = groups.groupby(column).indices.items()
        shown = {value: rows for value, rows in parts if len(set(units[rows])) >= MIN_GROUP}
        rest = np.delete(units, [int(row) for rows in shown.values() for row in rows])
        for value, rows in () if 0 < len(set(rest)) < MIN_GROUP else shown.items():
            low, high = np.quantile(resample_means(values[rows, :1], units[rows], 2000), _ENDS)
            first, *others = zip(figures, values[rows].mean(0), strict=True)
            facts = {
                "by": column,
                "value": value,
                "units": len(set(units[rows])),
                "rows": len(rows),
            }
            found.append(facts | dict([first, ("95% from", low), ("to", high), *others]))
    return pd.DataFrame(found)
