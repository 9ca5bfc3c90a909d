"""Commands that need no workspace."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import postureops
from postureops.errors import InputError, naming
from postureops_flows.cli import options
from postureops_flows.cli.display import count
from postureops_flows.cli.frame import Group, Reply

commands = Group()


@commands.add("fit")
def fit(
    kind: options.ModelName,
    path: Path,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    preset: options.Preset = None,
    seed: int = 0,
    changes: options.Changes = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    score_scale: options.ScoreScale = None,
) -> Reply:
    """Train, tune and calibrate a model on one file, with no workspace."""
    from postureops.presets import build_settings

    chosen = options.parse_changes(changes)
    chosen = {"preset": preset or "default"} | chosen.pop(kind, {}) | chosen
    build_settings(kind, chosen)
    if out.is_file():
        raise InputError(f"{out} is a file, and a model is saved as a folder")
    table = postureops.read(
        path, **asdict(options.to_read_options(date_order, decimal, score_scale))
    )
    with naming(path):
        model = postureops.fit(kind, table, seed, **chosen)
    model.save(out)
    nature = " from simulated data" * model.fitted.simulated
    message = (
        f"The {kind} model{nature} is in {out}. It was calibrated on held-out {model.fitted.split}."
    )
    return {"model": kind, "folder": str(out), **asdict(model.fitted)}, [message]


@commands.add("predict")
def predict(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A model that `fit` saved.")],
    path: Path,
    out: Annotated[
        Path | None, typer.Option(help="A CSV file to write; by default, standard output.")
    ] = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    score_scale: options.ScoreScale = None,
) -> Reply:
    """Predict each row of a file. Where the model abstains, its estimate is still given."""
    from postureops.reports.spreadsheets import to_csv, write_csv

    if out and out.resolve() == path.resolve():
        raise InputError(f"--out would overwrite {path}")
    model = postureops.load(folder)
    table = postureops.read(
        path, **asdict(options.to_read_options(date_order, decimal, score_scale))
    )
    with naming(path):
        predicted = table.filter(["person", "date", "recording", "track", "frame", "time"]).join(
            model.predict(table)
        )
    predicted = predicted.assign(simulated=True) if model.fitted.simulated else predicted
    rows = json.loads(predicted.to_json(orient="records", double_precision=4))
    if out:
        write_csv(out, list(predicted.columns), rows)
    return rows, [
        f"{count(len(rows), 'row')} written to {out}."
        if out
        else to_csv(list(predicted.columns), rows).rstrip("\n")
    ]
