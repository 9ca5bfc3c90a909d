"""Simulated workspaces of a given size, and the timing of a command in one."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from postureops.simulation.training_log import simulate_days

COMMAND = Path(sys.executable).with_name("postureops")
# From a small process, since a child starts with its parent's peak memory.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of the largest process
    output: bytes

    @property
    def reply(self):
        return json.loads(self.output)


def time_program(*words):
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, words)], capture_output=True
    )
    assert done.returncode == 0, (words, done.stderr)
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout)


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
