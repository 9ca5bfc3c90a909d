"""Each row with the days that came before it, and never its own day or a later one."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from postureops.tables import Floats, get_codes, get_days


class Window(NamedTuple):
    """A batch of rows with their earlier days, oldest first."""

    now: Tensor  # (rows, indicators), NaN where missing
    exercise: Tensor  # (rows, exercises), one-hot
    past: Tensor  # (rows, days, indicators)
    scores: Tensor  # (rows, days), NaN where nobody scored
    ages: Tensor  # (rows, days): days before the row, NaN where there is no such day


class Sequences(NamedTuple):
    """Rows, and the means of each person's days, sorted by person and date.

    A row's history is days `first` up to `end`. Day 0 is an empty one that pads short histories.
    """

    now: Tensor
    exercise: Tensor
    today: Tensor
    first: Tensor
    end: Tensor
    days: Tensor  # (days, indicators + 2): the indicators, the score, the day number

    def to(self, device: torch.device) -> "Sequences":
        return Sequences(*(tensor.to(device) for tensor in self))

    def cut(self, rows: Tensor, history: int) -> Window:
        index = self.end[rows, None] + torch.arange(-history, 0, device=rows.device)
        index = index * (index >= self.first[rows, None])
        days = self.days.index_select(0, index.flatten()).view(*index.shape, self.days.shape[1])
        ages = self.today[rows, None] - days[..., -1]
        return Window(self.now[rows], self.exercise[rows], days[..., :-2], days[..., -2], ages)


def build_sequences(
    table: pd.DataFrame, values: Floats, exercise: Floats, scores: Floats
) -> Sequences:
    """Rows without a person or a date have no history."""
    people, today = get_codes(table, "person"), get_days(table)
    dated = (people >= 0) & ~np.isnan(today)
    keys, day = np.unique(people[dated] * 2**22 + today[dated].astype(int), return_inverse=True)
    first, end = np.ones((2, len(table)), np.int64)
    first[dated] += np.searchsorted(keys, people[dated] * 2**22)
    end[dated] += day
    days = np.full((len(keys) + 1, values.shape[1] + 2), np.nan)
    days[1:, :-1] = _average_days(np.column_stack([values, scores])[dated], day, len(keys))
    days[1:, -1] = keys % 2**22
    now, exercises, dates, means = (
        torch.from_numpy(a).float() for a in (values, exercise, today, days)
    )
    return Sequences(now, exercises, dates, torch.from_numpy(first), torch.from_numpy(end), means)


def _average_days(values: Floats, day: np.ndarray, days: int) -> Floats:
    order = np.argsort(day, kind="stable")
    values, starts = values[order], np.searchsorted(day[order], np.arange(days))
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, starts, dtype=float)
    return np.asarray(
        np.add.reduceat(np.where(known, values, 0), starts) / np.where(counts, counts, np.nan)
    )


def thin_history(window: Window) -> Window:
    """Hide earlier scores at random, because in daily use few days get one.

    A row keeps all of them or a random share, then perhaps loses the latest, or its whole past.
    """
    rows, days = window.scores.shape
    share, recent, fresh = torch.rand(3, rows, 1, device=window.scores.device)
    lag = torch.arange(days, 0, -1, device=share.device)
    hidden = torch.rand_like(window.scores) > 1.3 * share**2
    hidden = hidden | (lag <= (2 * recent - 1).clamp_min(0) ** 3 * days)
    unknown = lag > fresh * 20 * days
    return window._replace(
        scores=window.scores.masked_fill(hidden | unknown, torch.nan),
        ages=window.ages.masked_fill(unknown, torch.nan),
    )
