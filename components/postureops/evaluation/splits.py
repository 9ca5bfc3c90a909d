"""Split by person; failing that by recording, then by contiguous blocks within each class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from postureops.tables import Flags, Floats, Ints, get_codes

FOLDS = 5
MIN_UNITS = 3
SEAL_ONE_IN = 5


@dataclass(frozen=True)
class Units:
    """Which unit of evidence each row belongs to, and what the units are, in words."""

    codes: Ints
    level: str

    def compute_weights(self, rows: Flags) -> Floats:
        """Weights that sum to 1 over `rows` and give each unit the same share."""
        weights = rows / np.maximum(np.bincount(self.codes, rows), 1)[self.codes]
        return np.asarray(weights / weights.sum())


def find_units(table: pd.DataFrame) -> Units:
    """Rows that lack an id at one level fall through to the next."""
    classes = get_codes(table, "label")
    codes, levels = np.full(len(table), -1), []
    for level, found in (
        ("people", get_codes(table, "person")),
        ("recordings", get_codes(table, "recording")),
        ("contiguous blocks", cut_blocks(classes, FOLDS)),
    ):
        rows = (codes < 0) & (found >= 0)
        if rows.any() and _is_enough(level, found[rows], classes[rows]):
            codes[rows] = codes.max() + 1 + pd.factorize(found[rows])[0]
            levels.append(level)
    return Units(codes, " and ".join(levels))


def _is_enough(level: str, units: Ints, classes: Ints) -> bool:
    if level == "recordings":  # holding out a class's only recording would hide the class
        return bool(pd.Series(units).groupby(classes).nunique().min() >= MIN_UNITS)
    return level != "people" or len(np.unique(units)) >= MIN_UNITS


def cut_blocks(classes: Ints, blocks: int) -> Ints:
    """Number `blocks` runs of neighbouring rows within each class."""
    rows = pd.Series(classes).groupby(classes)
    within = rows.cumcount().to_numpy() * blocks // rows.transform("size").to_numpy()
    return np.unique((classes + 1) * blocks + within, return_inverse=True)[1]


def hold_out(units: Units, strata: Ints, members: int, seed: int) -> Flags:
    """(members, rows): the rows that each member must not train on.

    Units are dealt to the folds in turn, sorted by their commonest stratum, so that every fold
    gets its share of each.
    """
    counts = np.zeros((units.codes.max() + 1, strata.max() + 1), int)
    np.add.at(counts, (units.codes, strata), 1)
    order = np.lexsort((np.random.default_rng(seed).random(len(counts)), counts.argmax(1)))
    folds = min(max(members, FOLDS), 2 * FOLDS, len(counts))
    fold = np.argsort(order) % folds
    return np.asarray(fold[units.codes] == (np.arange(members) % folds)[:, None])


def is_sealed(ordinal: int, seed: int) -> bool:
    """Whether the unit that arrived `ordinal`-th, from 0, is kept for evaluation.

    One in each five is. Of the first five it is the last, so that a site with four people
    still trains on them all.
    """
    five, place = divmod(ordinal, SEAL_ONE_IN)
    chosen = np.random.default_rng([seed, five]).integers(SEAL_ONE_IN) if five else SEAL_ONE_IN - 1
    return bool(place == chosen)
