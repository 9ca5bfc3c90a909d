"""Every command's time and peak memory, on simulated data: python benchmarks/commands.py [PART...]

The parts are `commands`, `history` and `keypoints`. A command's own Prefect server is in its time,
and the memory is that of its largest process.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from postureops.privacy import stop_telemetry
from postureops.simulation.motion import Performance, simulate_take
from postureops.simulation.sitting import simulate_stills
from sites import COMMAND, ingest, make_days, run, time_program

SIZES, DAYS = (50, 500), 200  # the papers' people, and ten times as many
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"


def show(name, *runs):
    cells = "".join(f"{one.seconds:9.2f} s{one.megabytes:7,.0f} MB" for one in runs)
    first, last = runs[0], runs[-1]
    ratios = f"{last.seconds / first.seconds:7.1f}x{last.megabytes / first.megabytes:6.1f}x"
    print(f"{name:<24}{cells}{ratios * (len(runs) > 1)}", flush=True)


def list_runs(root, people):
    """Half of the days have instructors' scores."""
    yield "init", time_program(COMMAND, "init", root)
    yield "ingest", ingest(root, "days.csv", make_days(people, DAYS, DAYS // 2))
    for name in ("retrain", "score"):
        yield name, run(root, name)
        yield f"{name}, unchanged", run(root, name)
    yield "--help", time_program(COMMAND, "--help")
    for words in (
        "status",
        "data list",
        "data sources",
        "data diff",
        "data quarantine",
        "data agreement",
        "people list",
        "users list",
        "models list",
        "models history",
        "drift",
        "notify",
    ):
        yield words, run(root, *words.split())
    yield "review list", (queue := run(root, "review", "list"))
    item = queue.reply[0]
    yield "review decide", run(root, "review", "decide", item["id"], "--score", 70, "--by", "sim")
    yield "review export", run(root, "review", "export", root / "queue.csv")
    yield (
        "trace --person --date",
        (trace := run(root, "trace", "--person", item["person"], "--date", item["date"])),
    )
    yield "trace RESULT", run(root, "trace", trace.reply["id"])
    yield (
        "review override",
        run(
            root,
            "review",
            "override",
            trace.reply["id"],
            "--score",
            1,
            "--by",
            "sim",
            "--reason",
            "r",
        ),
    )
    table = root / "inbox/days.csv"
    for name, *words in (
        ("trace MODEL", "trace", "quality/1"),
        ("users add", "users", "add", "sim", "--all-groups"),
        ("models card", "models", "card", "quality/1"),
        ("models pause", "models", "pause", "quality", "--reason", "r"),
        ("models resume", "models", "resume", "quality", "--reason", "r"),
        ("daily", "daily"),
        ("audit verify", "audit", "verify"),
        ("audit export", "audit", "export"),
        ("retrain --reproduce", "retrain", "--reproduce", "quality/1"),
        ("data push", "data", "push", "--remote", f"{root}-remote"),
        ("data pull", "data", "pull"),
        ("backup", "backup", f"{root}.tar"),
        ("restore", "restore", f"{root}.tar", f"{root}-restored"),
        ("people merge", "people", "merge", "sim-0001", "sim-0002"),
        ("forget", "forget", "sim-0003", "--yes"),
        ("inspect", "inspect", table),
        ("fit", "fit", "quality", table, "--out", root / "model"),
        ("predict", "predict", root / "model", table),
        ("study", "study", "quality-indicators", "--seeds", 1),
    ):
        yield name, run(root, *words)
    yield (
        "ingest, all corrections",
        ingest(root, "again.csv", make_days(people, DAYS, DAYS // 2, seed=2)),
    )
    yield "data retract", run(root, "data", "retract", "again.csv")


def time_commands(folder):
    stop_telemetry()
    os.environ["PREFECT_HOME"] = str(folder / "prefect")
    for name, code in (("import torch", "import torch"), ("an empty Prefect flow", EMPTY_FLOW)):
        show(
            name,
            min(
                (time_program(sys.executable, "-c", code) for _ in range(3)),
                key=lambda one: one.seconds,
            ),
        )
    print(f"people x {DAYS} days:{SIZES[0]:>18}{SIZES[1]:>21}")
    for (name, small), (_, large) in zip(
        *(list_runs(folder / f"site-{n}", n) for n in SIZES), strict=True
    ):
        show(name, small, large)


def time_history(folder):
    """One new day of 500 people, after 20 and after 200. Results exist for all but the first 15."""
    runs = {}
    for days in (20, DAYS):
        root, table = folder / f"history-{days}", make_days(SIZES[1], days + 1, days - 14)
        is_new = table.date == table.date.max()
        time_program(COMMAND, "init", root)
        ingest(root, "past.csv", table[~is_new])
        assert run(root, "retrain").reply[0]["promoted"]
        run(root, "score")
        runs[days] = ingest(root, "new.csv", table[is_new]), run(root, "score")
        assert runs[days][1].reply["scored"] == SIZES[1]
    print(f"days of history:{20:>19}{DAYS:>21}")
    for name, *pair in zip(("ingest a day", "score a day"), *runs.values(), strict=True):
        show(name, *pair)


def time_keypoints(folder):
    """Hours at 30 frames a second, each in a file of its own, under a posture champion."""
    random, runs = np.random.default_rng(5), {}
    stills = simulate_stills([f"sim-{n}" for n in range(30)], 20, random).assign(simulated=True)
    hour = simulate_take(Performance(), random, "side", 3600, 30).round(2).assign(simulated=True)
    for count in (6, 18):
        root = folder / f"hours-{count}"
        time_program(COMMAND, "init", root)
        ingest(root, "stills.csv", stills)
        run(root, "retrain")
        (root / "hours").mkdir()
        for n in range(count):
            hour.assign(person=f"sim-{n}", date="2026-01-05").to_csv(
                root / f"hours/{n}.csv", index=False
            )
        runs[count] = run(root, "ingest", root / "hours"), run(root, "score")
    print(f"hours of keypoints:{6:>16}{18:>21}")
    for name, *pair in zip(("ingest", "score"), *runs.values(), strict=True):
        show(name, *pair)


if __name__ == "__main__":
    parts = {"commands": time_commands, "history": time_history, "keypoints": time_keypoints}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
