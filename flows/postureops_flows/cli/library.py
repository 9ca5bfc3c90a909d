"""Commands that need no workspace."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import postureops
from postureops.errors import InputError, naming
from postureops.readers.options import ReadOptions
from postureops_flows.cli import options
from postureops_flows.cli.display import Rows, describe
from postureops_flows.cli.frame import Group, Reply, open_workspace, state
from postureops_flows.orchestration.wording import count

if TYPE_CHECKING:
    import pandas as pd

commands = Group()

Out = Annotated[Path | None, typer.Option(help="A CSV file to write.")]


@commands.add("inspect")
def inspect(
    path: Path,
    reading: ReadOptions,
    picture: Annotated[
        Path | None, typer.Option(help="Also draw the skeletons in this .png file.")
    ] = None,
) -> Reply:
    """Show what a file is read as, and draw its skeleton, without storing anything."""
    from postureops.readers.files import examine
    from postureops.reports import inspection

    _protect(path, picture)
    read = examine(path, reading)
    found = inspection.describe(read)
    shown = found | {
        "tracks": [
            f"{t} ({count(n, 'body', 'bodies')})" for t, n in found.get("tracks", {}).items()
        ],
        "bad_rows": found["bad_rows"][:5],
    }
    lines = [
        f"{name.replace('_', ' '):<12}{describe(value)}"
        for name, value in shown.items()
        if value and name != "doubts"
    ]
    if read.table == "keypoints" and len(read.rows):
        moment = inspection.pick_moment(read.rows)
        lines += ["", inspection.sketch(moment)]
        if picture:
            inspection.write_picture(
                picture, moment, inspection.find_background(path, read, moment, reading.mirror)
            )
    return found, [*lines, *(f"\nTo settle: {doubt}." for doubt in read.doubts)]


@commands.add("indicators")
def indicators(path: Path, reading: ReadOptions, out: Out = None) -> Reply:
    """Measure the seven indicators of each recording. With -w, that workspace's profiles apply."""
    import pandas as pd

    from postureops.readers.files import read_table
    from postureops.readers.folders import find_inputs
    from postureops.vocabulary import INDICATORS

    _protect(path, out)
    profiles, parts = open_workspace().settings.profiles if state.workspace else None, []
    for file in find_inputs([path], reading.manifest):
        table = read_table(file, reading)
        with naming(file):
            part = postureops.indicators(table, profiles)
        parts.append(
            part
            if "recording" in part
            else pd.concat([pd.DataFrame({"recording": file.stem}, part.index), part], axis=1)
        )
    measured = pd.concat(parts, ignore_index=True)
    rows, written = _hand_over(measured, out)
    whole = ("repetitions", *INDICATORS)
    brief = [
        row | {name: None if row[name] is None else round(row[name]) for name in whole}
        for row in rows
    ]
    notes = [
        f"{row['recording']}: {line}"
        for row in rows[:3]
        for line in (row["feedback"], *row["missing"].split("; "))
        if line
    ]
    return rows, written or [
        Rows(brief, ["person", "date", "recording", "track", "view", *whole]),
        "",
        *notes,
    ]


@commands.add("fit")
def fit(
    kind: options.ModelName,
    path: Path,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    reading: ReadOptions,
    preset: options.Preset = None,
    seed: int = 0,
    changes: options.Changes = None,
) -> Reply:
    """Train, tune and calibrate a model on one file, with no workspace."""
    from postureops.presets import build_settings
    from postureops.readers.files import read_table

    chosen = options.parse_changes(changes)
    chosen = {"preset": preset or "default"} | chosen.pop(kind, {}) | chosen
    build_settings(kind, chosen)
    if out.is_file():
        raise InputError(f"{out} is a file, and a model is saved as a folder")
    table = read_table(path, reading)
    with naming(path):
        model = postureops.fit(kind, table, seed, **chosen)
    model.save(out)
    nature = " from simulated data" * model.fitted.simulated
    message = f"The {kind} model{nature} is in {out}, calibrated on held-out {model.fitted.split}."
    return {"model": kind, "folder": str(out), **asdict(model.fitted)}, [message]


@commands.add("predict")
def predict(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A saved model, or a `folder` of `models list --json`."),
    ],
    path: Path,
    reading: ReadOptions,
    out: Out = None,
    annotate: Annotated[
        Path | None,
        typer.Option(help="Write an .mp4 or .png copy with skeletons, classes and heat maps."),
    ] = None,
) -> Reply:
    """Predict each row of a file, as CSV. Where the model abstains, its estimate is still given."""
    from postureops.posture.model import PostureModel
    from postureops.readers.files import read_table
    from postureops.readers.limits import PHOTOS, VIDEOS
    from postureops.reports.spreadsheets import to_csv
    from postureops.skeleton.joints import find_joints

    _protect(path, out, annotate)
    model = postureops.load(folder)
    if annotate and not (
        isinstance(model, PostureModel) and path.suffix.lower() in VIDEOS + PHOTOS
    ):
        raise InputError("--annotate needs a posture model, and a video or a photo")
    table = read_table(path, reading)
    with naming(path):
        if model.kind == "quality" and "left_shoulder" in find_joints(table.columns):
            table = postureops.indicators(table)
        predicted = table.filter(["person", "date", "recording", "track", "frame", "time"]).join(
            model.predict(table)
        )
    if annotate and isinstance(model, PostureModel):
        from postureops.reports.annotation import annotate as write_copy

        write_copy(path, annotate, table, model, reading.mirror)
    predicted = predicted.assign(simulated=True) if model.fitted.simulated else predicted
    rows, written = _hand_over(predicted, out)
    written += [f"The annotated copy is {annotate}."] * bool(annotate)
    return rows, written or [to_csv(list(predicted.columns), rows).rstrip("\n")]


def _protect(path: Path, *outputs: Path | None) -> None:
    if any(out and out.resolve() == path.resolve() for out in outputs):
        raise InputError(f"that would overwrite {path}")


def _hand_over(table: "pd.DataFrame", out: Path | None) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows as plain values, and a line to show if they went to a file."""
    from postureops.reports.spreadsheets import write_csv

    rows = json.loads(table.to_json(orient="records", double_precision=4))
    if out:
        write_csv(out, list(table.columns), rows)
    return rows, [f"{count(len(rows), 'row')} written to {out}."] * bool(out)
