"""Simulated workspaces of a given size, and the timing of a command in one."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from postureops.simulation.training_log import simulate_days

COMMAND = Path(sys.executable).with_name("postureops")


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of the largest process
    output: bytes

    @property
    def reply(self):
        return json.loads(self.output)


def time_program(*words):
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as program:
        output = program.stdout.read()
        _, status, usage = os.wait4(program.pid, 0)
    assert status == 0, (words, output)
    return Run(
        time.perf_counter() - start,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        output,
    )


def run(root, *words):
    return time_program(COMMAND, "-w", root, *words, "--json")


def make_days(people, days, unscored, seed=1):
    """One rater's scores, in groups of 25 people."""
    names = [f"sim-{number:04d}" for number in range(people)]
    table = simulate_days(names, days, unscored, np.random.default_rng(seed))
    table = table.drop_duplicates(["person", "date"]).drop(columns="rater")
    groups = {name: f"sim-group-{number // 25:02d}" for number, name in enumerate(names)}
    return table.assign(group=table.person.map(groups), simulated=True)


def ingest(root, name, table):
    table.to_csv(root / "inbox" / name, index=False)
    return run(root, "ingest", root / "inbox" / name)


def make_site(root, people, days):
    """A tenth of the days have instructors' scores, and the champion has scored all the rest."""
    if not root.exists():
        time_program(COMMAND, "init", root)
        ingest(root, "days.csv", make_days(people, days, days - days // 10))
        run(root, "retrain")
        run(root, "score")
    return root
