"""The Python API, and the quality model beside ncps: python benchmarks/library.py [TABLE.csv]

The comparison takes a dated quality table, and by default a simulated one. All else is simulated.
"""

import resource
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from ncps.torch import LTC, CfC
from ncps.wirings import AutoNCP

import postureops
from postureops.models import plan_training
from postureops.presets import build_settings
from postureops.simulation.sitting import simulate_stills
from postureops.studies.protocols import hide_scores
from postureops.tables import find_indicators
from sites import make_days

WINDOW, UNITS, BATCH, RATE, PATIENCE, MAX_EPOCHS = 14, 32, 256, 5e-3, 8, 100


def time_calls(kind, table):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        training, stages = plan_training(table, build_settings(kind, {}), 1), {}
        for name, stage in training.stages.items():
            stages[name] = timeit.timeit(stage, number=1)
        model, fit = training.model, sum(stages.values())
        calls = {
            "read": lambda: postureops.read(path),
            "predict": lambda: model.predict(table),
            "one row": lambda: model.predict(table[:1]),
            "save": lambda: model.save(Path(folder, "model")),
            "load": lambda: postureops.load(Path(folder, "model")),
        }
        times = [
            f"{name} {1000 * min(timeit.repeat(call, number=1, repeat=3)):,.1f} ms"
            for name, call in calls.items()
        ]
    grid = [f"grid {seconds / fit:.1%} of it" for name, seconds in stages.items() if "grid" in name]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(
        f"{kind}, {len(table):,} rows: fit {fit:.1f} s,",
        ", ".join(grid + times) + f"; peak so far {peak:,.0f} MB",
    )


def to_windows(table, centre, spread):
    """Each day with the 13 before it: indicators, earlier scores, and flags for what is missing."""
    values = (hide_scores(table)[centre.index] - centre) / spread
    days = np.stack(
        [values.groupby(table.person).shift(lag).to_numpy() for lag in range(WINDOW)][::-1], 1
    )
    days[:, -1, -1] = np.nan
    return torch.tensor(
        np.concatenate([np.nan_to_num(days), np.isnan(days)], 2), dtype=torch.float32
    )


def train_peer(build, train, test):
    """The seconds of training up to its best epoch, which it may pick on the test rows."""
    columns = [*find_indicators(train), "score"]
    centre, spread = train[columns].mean(), train[columns].std()
    torch.manual_seed(0)
    inputs, held = (to_windows(table, centre, spread) for table in (train, test))
    truth = torch.tensor(
        ((train.score - centre.score) / spread.score).to_numpy(), dtype=torch.float32
    )
    network, seconds, epochs = build(inputs.shape[2]), 0.0, []
    optimiser = torch.optim.Adam(network.parameters(), RATE)
    while len(epochs) < MAX_EPOCHS and (not epochs or min(epochs) in epochs[-PATIENCE:]):
        start = time.perf_counter()
        for rows in torch.randperm(len(inputs)).split(BATCH):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[rows])[0][:, 0], truth[rows]).backward()
            optimiser.step()
        seconds += time.perf_counter() - start
        with torch.no_grad():
            said = network(held)[0][:, 0].numpy() * spread.score + centre.score
        epochs.append((float(((said - test.score) ** 2).mean() ** 0.5), seconds))
    return min(epochs)


def train_ours(train, test):
    """A whole fit with the default settings: five members, calibrated."""
    start = time.perf_counter()
    model = postureops.fit("quality", train)
    seconds = time.perf_counter() - start
    return ((model.predict(hide_scores(test)).score - test.score) ** 2).mean() ** 0.5, seconds


def compare_with_ncps(table):
    table = table.dropna(subset="score").sort_values(["person", "date"])
    is_test = pd.factorize(table.person)[0] % 5 == 0
    train, test = (table[rows].reset_index(drop=True) for rows in (~is_test, is_test))
    error, ours = train_ours(train, test)
    print(f"LNNBI: {ours:.1f} s, RMSE {error:.2f}")
    peers = {
        "CfC": lambda inputs: CfC(inputs, UNITS, proj_size=1, return_sequences=False),
        "LTC": lambda inputs: LTC(inputs, AutoNCP(UNITS, 1), return_sequences=False),
    }
    for name, build in peers.items():
        error, seconds = train_peer(build, train, test)
        print(
            f"ncps {name}: {seconds:.1f} s, RMSE {error:.2f}; ours is {seconds / ours:.1f}x as fast"
        )


if __name__ == "__main__":
    postureops.fit(
        "quality", make_days(10, 10, 0), schedule={"max_steps": 5}
    )  # loads the libraries
    for people, days, stills in ((20, 10, 20), (500, 200, 60)):
        time_calls(
            "posture",
            simulate_stills([f"sim-{n}" for n in range(people)], stills, np.random.default_rng(3)),
        )
        time_calls("quality", make_days(people, days, 0, seed=3))
    compare_with_ncps(
        postureops.read(sys.argv[1]) if sys.argv[1:] else make_days(50, 200, 0, seed=4)
    )
