"""Which rows a trial trains on, and which it is tested on. The two never share a label."""

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.evaluation.splits import MIN_UNITS, Units, find_units, hold_out
from postureops.studies.design import Arm
from postureops.tables import Flags, get_codes, get_days, is_unbiased

LATEST_SHARE = 0.2
SCORED_EVERY = 5


def split(table: pd.DataFrame, arm: Arm, seed: int) -> tuple[Flags, Flags]:
    """Cross-subject tests on a fifth of the people, temporal on everybody's latest days, and mixed
    on both. Five seeds in a row test on each person once."""
    units, judged = find_units(table), find_judged(table)
    if arm.protocol == "mixed" and units.level != "people":
        raise InputError(f"telling new people from known ones needs {MIN_UNITS} named people")
    dealt = Units(pd.factorize(units.codes[judged])[0], units.level)
    held = hold_out(dealt, get_codes(table[judged], "label") + 1, 5, seed // 5)[seed % 5]
    test = new = np.isin(units.codes, units.codes[judged][held])
    if arm.protocol != "cross-subject":
        test = find_latest(table) | (new & (arm.protocol == "mixed"))
    train = ~test
    if arm.shots:
        shuffled = table["label"][train].sample(frac=1, random_state=seed)
        train = table.index.isin(shuffled.groupby(shuffled).head(arm.shots).index)
    return train, test


def find_judged(table: pd.DataFrame) -> Flags:
    """The rows whose label may test a model."""
    judged = table.filter(["score", "label"]).notna().any(axis=1).to_numpy() & is_unbiased(table)
    if not judged.any():
        raise InputError("the labels come from reviews of hard rows, so none can test")
    return np.asarray(judged)


def find_latest(table: pd.DataFrame) -> Flags:
    """The last fifth of each person's scored days, and everything after them."""
    days, people = pd.Series(get_days(table)), get_codes(table, "person")
    scored = days.where(table["score"].notna().to_numpy() & (people >= 0))
    is_early = scored.groupby(people).rank("max", pct=True) <= 1 - LATEST_SHARE
    latest = days > scored.where(is_early).groupby(people).transform("max")
    if not (latest & scored.notna()).any():
        raise InputError("testing on later days needs people with several scored days")
    return latest.to_numpy()


def hide_scores(table: pd.DataFrame) -> pd.DataFrame:
    """As in daily use, only one day in five keeps its score as history, in every protocol."""
    turn = pd.Series(get_days(table)).groupby(get_codes(table, "person")).rank().to_numpy()
    return table.assign(score=table["score"].mask(np.nan_to_num(turn, nan=1) % SCORED_EVERY > 0))
