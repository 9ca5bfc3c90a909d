"""Time `postureops.fit` on the CPU and on CUDA, on the simulated cohort.

    python benchmarks/devices.py [default] [paper]

The paper presets run a tenth of their epochs. Each figure is the second of two fits, so it leaves
out the one-off start of CUDA, which the first column shows.
"""

import sys
import time

import torch

import postureops
from postureops.presets import build_settings
from postureops.simulation.cohort import simulate_cohort


def time_fit(kind, table, preset, device):
    schedule = {"device": device}
    if preset == "paper":
        schedule["epochs"] = build_settings(kind, {"preset": preset}).schedule.epochs // 10
    start = time.perf_counter()
    model = postureops.fit(kind, table, preset=preset, schedule=schedule)
    return time.perf_counter() - start, model


def main(presets):
    devices = ["cuda", "cpu"] if torch.cuda.is_available() else ["cpu"]
    print(
        f"{torch.get_num_threads()} threads",
        *map(torch.cuda.get_device_name, range(len(devices) - 1)),
    )
    cohorts = [list(simulate_cohort(seed).values()) for seed in (0, 1)]
    for index, (kind, answer) in enumerate([("quality", "score"), ("posture", "label")]):
        table, new = (cohort[index].dropna(subset=answer) for cohort in cohorts)
        if kind == "quality":
            table, new = (rows.drop_duplicates(["person", "date"]) for rows in (table, new))
        for preset in presets:
            for device in devices:
                first, _ = time_fit(kind, table, preset, device)
                seconds, model = time_fit(kind, table, preset, device)
                said = model.predict(new)[answer]
                errors = (
                    (said - new[answer]).abs() if kind == "quality" else 100 * (said != new[answer])
                )
                print(
                    f"{kind} {preset} {device}: {len(table):,} rows, first {first:.1f} s, "
                    f"then {seconds:.1f} s, error on new people {errors.mean():.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:] or ["default"])
