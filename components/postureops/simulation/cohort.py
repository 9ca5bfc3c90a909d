"""The example cohort as files. NumPy and rounded text make it the same on every machine."""

from pathlib import Path

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.files import write_atomically
from postureops.simulation.motion import Performance, simulate_take
from postureops.simulation.sitting import simulate_stills
from postureops.simulation.training_log import list_dates, simulate_days
from postureops.vocabulary import INDICATORS

PEOPLE, DAYS, UNSCORED_DAYS = 50, 200, 7
_STILLS_EACH, _UNLABELLED_EACH = 64, 4
_FILMED_PEOPLE, _FILMED_DAYS = 8, 2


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
    filmed = quality["person"].isin(names[:_FILMED_PEOPLE]) & quality["score"].isna()
    filmed &= quality["date"].isin(dates[-_FILMED_DAYS:])
    tables = {"simulated_quality.csv": quality[~filmed], "simulated_sitting.csv": stills}
    if filmed.any():
        tables["simulated_motion.csv"] = _film(quality[filmed], np.random.default_rng([seed, 2]))
    return {name: table.assign(simulated=True) for name, table in tables.items()}


def _film(days: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Each day from the front and the side, with faults about as large as its indicators say."""
    takes = []
    for day in days.fillna(dict.fromkeys(INDICATORS, 70)).to_dict("records"):
        sae, sgsp, cme, ppn, lbjas, ffwd, brc = (1 - day[name] / 100 for name in INDICATORS)
        faults = Performance(
            30 * sae, 0.2 * sgsp, 5 * cme, 10 * ppn, 0.25 * lbjas, 0.4 * ffwd, 20 + 20 * brc
        )
        for view in ("front", "side"):
            take = simulate_take(faults, random, view, seconds=22, fps=10).round(1)
            facts = {name: day[name] for name in ("person", "date", "group")} | {
                "exercise": "neutral",
                "recording": "daily",
            }
            takes.append(pd.concat([pd.DataFrame(facts, take.index), take], axis=1))
    return pd.concat(takes, ignore_index=True)


def write_cohort(folder: Path, seed: int = 0, people: int = PEOPLE, days: int = DAYS) -> list[Path]:
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder")
    tables = simulate_cohort(seed, people, days)
    for name, table in tables.items():
        write_atomically(folder / name, table.to_csv(index=False, lineterminator="\n").encode())
    return [folder / name for name in tables]
