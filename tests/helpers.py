"""Small tables. The tests treat them as a site's real data, so they carry no `simulated` mark."""

import numpy as np
import pandas as pd

from postureops.simulation.motion import Performance, simulate_take
from postureops.simulation.sitting import simulate_stills
from postureops.simulation.training_log import simulate_days

QUICK = {"small_table": 0, "schedule": {"min_steps": 120, "max_steps": 120}}


def name_people(count, first=0):
    return [f"Pupil {number:03d}" for number in range(first, first + count)]


def make_stills(people=30, each=24, seed=0, first=0):
    return simulate_stills(name_people(people, first), each, np.random.default_rng(seed))


def make_days(people=30, days=30, unscored=0, seed=0, first=0):
    """One rater's scores, one row for each person and day."""
    table = simulate_days(name_people(people, first), days, unscored, np.random.default_rng(seed))
    return table.drop_duplicates(["person", "date"]).drop(columns="rater").reset_index(drop=True)


def make_take(labels, seconds=4, fps=10):
    """One person who holds each class in turn, with a little tremor."""
    stills = make_stills(1, 200, seed=5).dropna().query("view == 'left'").drop(columns="view")
    typical = stills.drop(columns="person").groupby("label").median()
    frames = typical.loc[np.repeat(labels, seconds * fps)].reset_index(drop=True)
    frames += np.random.default_rng(0).normal(0, 0.5, frames.shape)
    facts = {"person": "Pupil 000", "recording": "lesson", "time": frames.index / fps}
    return pd.concat([pd.DataFrame(facts), frames], axis=1)


def film(view="front", seconds=24, fps=30, noise=0.008, seed=0, **faults):
    """A take of somebody who steps into a pose, with the given faults."""
    return simulate_take(
        Performance(**faults), np.random.default_rng(seed), view, seconds, fps, noise
    )
