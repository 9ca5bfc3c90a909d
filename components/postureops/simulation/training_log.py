"""Daily indicators and raters' scores, with learning curves and hard days."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from postureops.vocabulary import INDICATORS

FIRST_DAY = date(2026, 1, 5)
_WEIGHTS = np.array([0.22, 0.13, 0.18, 0.15, 0.12, 0.11, 0.09])
_RATER_BIAS = {"sim-rater-1": -1.5, "sim-rater-2": 0.0, "sim-rater-3": 1.5}


def list_dates(days: int) -> list[str]:
    return [(FIRST_DAY + timedelta(day)).isoformat() for day in range(days)]


def simulate_days(
    people: list[str], days: int, unscored: int, random: np.random.Generator
) -> pd.DataFrame:
    """A row for each rater, person and day; the last `unscored` days have one row and no score."""
    shape = len(people), days, len(INDICATORS)
    start = random.normal(52, 8, (shape[0], 1, 1)) + random.normal(0, 6, (shape[0], 1, shape[2]))
    gain, pace = random.uniform(12, 38, (shape[0], 1, 1)), random.uniform(30, 120, (shape[0], 1, 1))
    skill = start + gain * (1 - np.exp(-np.arange(days)[:, None] / pace))
    form = random.normal(0, 1.5, (*shape[:2], 1))
    for day in range(1, days):
        form[:, day] += 0.8 * form[:, day - 1]
    # On a hard day a few indicators collapse, and the raters make more or less of it.
    hard = random.random((*shape[:2], 1)) < 0.1
    slump = hard * (random.random(shape) < 0.45) * random.uniform(15, 40, shape)
    true = np.clip(skill + form + random.normal(0, 3, shape) - slump, 0, 100)
    merit = (
        0.85 * (true * _WEIGHTS).sum(2) + 0.15 * true.min(2) + random.normal(0, 2, (shape[0], 1))
    )
    merit += random.normal(0, 1, shape[:2]) * (1 + 7 * hard[..., 0])
    measured = np.clip(true + random.normal(0, 2.5, shape), 0, 100).round(1)
    measured[random.random(shape) < np.array([0.01] * 6 + [0.08])] = np.nan

    table = pd.DataFrame(measured.reshape(-1, shape[2]), columns=INDICATORS)
    table.insert(0, "person", np.repeat(people, days))
    table.insert(1, "date", list_dates(days) * len(people))
    table.insert(
        2, "group", np.repeat([f"sim-group-{n % 2 + 1}" for n in range(len(people))], days)
    )
    scored = np.tile(np.arange(days) < days - unscored, len(people))
    rated = [
        table.assign(
            rater=rater,
            score=np.clip(merit.ravel() + bias + random.normal(0, 3, len(table)), 0, 100).round(),
        )[scored]
        for rater, bias in _RATER_BIAS.items()
    ]
    return pd.concat([*rated, table[~scored]]).sort_index(kind="stable").reset_index(drop=True)
