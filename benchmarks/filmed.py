"""A simulated site that films daily: python benchmarks/filmed.py [PEOPLE DAYS [DIR]]

It has a file for each person and day. Building it takes about 60 ms a file, so DIR keeps it.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from commands import show
from pages import time_pages

from postureops.datasets.transaction import changing
from postureops.ingestion.pipeline import Intake
from postureops.ingestion.request import Request
from postureops.ingestion.sources import list_offers
from postureops.readers.options import ReadOptions
from postureops.simulation.motion import Performance, simulate_take
from postureops.workspace.folder import Workspace
from sites import ingest, make_days, run

SCORED_DAYS, SPARE_DAYS = 20, 100
SECONDS, FPS = 8, 10


def film(folder, day):
    """Each person slouches and shrugs about as much as their score is low."""
    random, folder = np.random.default_rng(6), folder / day.date.iloc[0]
    folder.mkdir()
    for row in day.itertuples():
        lost = 100 - row.score + random.normal(0, 3)
        faults = Performance(slouch=0.3 * lost, shrug=0.002 * lost)
        take = simulate_take(faults, random, "side", SECONDS, FPS).round(1)
        take = take.assign(exercise="neutral", simulated=True)
        take = take.assign(person=row.person, date=row.date, group=row.group)
        take.to_csv(folder / f"{row.person}.csv", index=False)
    return folder


def build(root, days):
    """A version for each day, without Prefect's start, which would be most of the time."""
    space = Workspace.create(root)
    for day in days:
        offers = list_offers([film(root / "inbox", day)], ReadOptions())
        with changing(space) as change:
            intake = Intake(change, Request(offers), {})
            intake.validate()
            intake.commit()
    ingest(
        root, "scores.csv", pd.concat(days[:SCORED_DAYS])[["person", "date", "score", "simulated"]]
    )
    assert run(root, "retrain").reply[0]["promoted"]
    run(root, "daily")


def main(root, people, length):
    days = [day for _, day in make_days(people, length + SPARE_DAYS, 0).groupby("date")]
    if not root.exists():
        build(root, days[:length])
    new = (day for day in days if not (root / "inbox" / day.date.iloc[0]).exists())
    print(f"{people} simulated people, filmed for {length} days")
    show("ingest a day", run(root, "ingest", folder := film(root / "inbox", next(new))))
    show("score a day", run(root, "score"))
    show("score, unchanged", run(root, "score"))
    film(root / "inbox", next(new))
    show("daily", run(root, "daily"))
    for words in ("status", "review list", "data diff", "drift"):
        show(words, run(root, *words.split()))
    show("trace", run(root, "trace", "--person", "sim-0001", "--date", folder.name))
    show("data retract", run(root, "data", "retract", folder / "sim-0002.csv"))
    time_pages(root)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        people, length, folder = [*sys.argv[1:], *("50", "40", scratch)[len(sys.argv) - 1 :]]
        main(Path(folder) / f"filmed-{people}x{length}", int(people), int(length))
