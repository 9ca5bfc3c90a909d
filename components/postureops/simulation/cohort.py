"""The example cohort as files. NumPy and rounded text make it the same on every machine."""

from pathlib import Path

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.files import write_atomically
from postureops.simulation.sitting import simulate_stills
from postureops.simulation.training_log import list_dates, simulate_days

PEOPLE, DAYS, UNSCORED_DAYS = 50, 200, 7
_STILLS_EACH, _UNLABELLED_EACH = 64, 4


def simulate_cohort(
    seed: int = 0, people: int = PEOPLE, days: int = DAYS
) -> dict[str, pd.DataFrame]:
    """Tables by file name. The last days and stills have no answers, and wait to be scored."""
    names = [f"sim-{number:02d}" for number in range(1, people + 1)]
    quality = simulate_days(
        names, days, min(UNSCORED_DAYS, days // 5), np.random.default_rng([seed, 0])
    )
    stills = simulate_stills(names, _STILLS_EACH, np.random.default_rng([seed, 1]))
    new = stills.index % _STILLS_EACH >= _STILLS_EACH - _UNLABELLED_EACH
    dates = list_dates(days)
    stills.insert(1, "date", np.where(new, dates[-1], dates[0]))
    stills["label"] = stills["label"].mask(new)
    tables = {"simulated_quality.csv": quality, "simulated_sitting.csv": stills}
    return {name: table.assign(simulated=True) for name, table in tables.items()}


def write_cohort(folder: Path, seed: int = 0, people: int = PEOPLE, days: int = DAYS) -> list[Path]:
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder")
    tables = simulate_cohort(seed, people, days)
    for name, table in tables.items():
        write_atomically(folder / name, table.to_csv(index=False, lineterminator="\n").encode())
    return [folder / name for name in tables]
