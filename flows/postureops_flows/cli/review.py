"""`postureops review`."""

from pathlib import Path
from typing import Annotated

import typer

from postureops_flows.cli.display import Rows, count
from postureops_flows.cli.frame import Group, Reply, open_workspace

commands = Group()


@commands.add("list")
def list_items() -> Reply:
    """What waits for an instructor. The model's estimate is not shown."""
    from postureops.workspace.review import list_items

    items = list_items(open_workspace())
    columns = [
        "id",
        "model",
        "person",
        "date",
        "recording",
        "start",
        "end",
        "file",
        "row",
        "reason",
    ]
    return items, [Rows(items, columns, "The queue is empty.")]


@commands.add("decide")
def decide(
    item: Annotated[int, typer.Argument(metavar="ID", help="From `review list`.")],
    by: Annotated[str, typer.Option(help="The instructor's name.")],
    score: Annotated[float | None, typer.Option(help="0 to 100, for a quality item.")] = None,
    label: Annotated[str | None, typer.Option(help="The class, for a posture item.")] = None,
    new_class: Annotated[
        bool, typer.Option("--new-class", help="Allow a class that the champion lacks.")
    ] = False,
) -> Reply:
    """Answer an item. The answer is published, and is a label in the next retrain."""
    from postureops.workspace.review import decide

    done = decide(open_workspace(), item, by, score, label, new_class)
    return done, [f"Item {item} is decided."]


@commands.add("export")
def export(file: Annotated[Path, typer.Argument(help="A new .csv file.")]) -> Reply:
    """Write the queue as a sheet. With its scores filled in, `ingest` takes it back."""
    from postureops.workspace.exports import export_queue

    items = export_queue(open_workspace(), file)
    return {"file": str(file), "items": items}, [f"{count(items, 'item')} written to {file}."]
