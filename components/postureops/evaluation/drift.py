"""Drift as effect sizes, which unlike p-values do not grow with the amount of data."""

import math

import pandas as pd

from postureops.tables import Ints

_WILD = 5.0  # standard deviations; no single value counts for more


def compute_shifts(
    reference: pd.DataFrame, recent: pd.DataFrame, people: tuple[Ints, Ints]
) -> pd.Series:
    """How far each column has moved, in the reference's standard deviations.

    Somebody who is on both sides is compared with themselves, so who happens to attend moves
    nothing. `people` numbers them on either side, with -1 for nobody.
    """
    own = reference.groupby(people[0]).mean().drop(index=-1, errors="ignore")
    usual = own.reindex(people[1]).set_axis(recent.index).fillna(reference.mean())
    shifts = ((recent - usual) / reference.std().clip(lower=1e-6)).clip(-_WILD, _WILD)
    return shifts.mean().where(shifts.count() >= len(recent) / 2).dropna()


def compute_h(expected: float, found: float) -> float:
    """Cohen's h between two shares: positive where `found` is larger."""
    return 2 * (math.asin(math.sqrt(found)) - math.asin(math.sqrt(expected)))
