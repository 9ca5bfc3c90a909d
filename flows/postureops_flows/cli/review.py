"""`postureops review`."""

from pathlib import Path
from typing import Annotated

import typer

from postureops.errors import naming
from postureops_flows.cli.display import Rows
from postureops_flows.cli.frame import Group, Reply, identify, open_workspace
from postureops_flows.orchestration.wording import count

commands = Group()

By = Annotated[str, typer.Option(help="The instructor's name.")]
NewClass = Annotated[
    bool, typer.Option("--new-class", help="Allow a class that the champion lacks.")
]


@commands.add("list")
def list_items() -> Reply:
    """What waits for an instructor. The model's estimate is not shown."""
    from postureops.review.queue import list_items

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
    by: By,
    score: Annotated[float | None, typer.Option(help="0 to 100, for a quality item.")] = None,
    label: Annotated[str | None, typer.Option(help="The class, for a posture item.")] = None,
    unusable: Annotated[bool, typer.Option("--unusable", help="It cannot be judged.")] = False,
    note: Annotated[str, typer.Option(help="Kept with the answer.")] = "",
    new_class: NewClass = False,
) -> Reply:
    """Answer an item. The answer is in the next `score` report, and a label in the next retrain."""
    from postureops.review.answers import Answer, decide

    space, answer = open_workspace(), Answer(item, score, label, unusable=unusable, note=note)
    (done,) = decide(space, [answer], identify(space, by), new_class)
    return done, [f"Item {item} is decided."]


@commands.add("undo")
def undo(item: Annotated[int, typer.Argument(metavar="ID")], by: By) -> Reply:
    """Take back your answer to an item."""
    from postureops.review.answers import undo

    space = open_workspace()
    undo(space, item, identify(space, by))
    return {"id": item}, [f"Your answer to item {item} is taken back."]


@commands.add("override")
def override(
    result: Annotated[str, typer.Argument(metavar="ID", help="From a report, such as `r812`.")],
    by: By,
    reason: Annotated[str, typer.Option(help="Why it was wrong.")],
    score: float | None = None,
    label: str | None = None,
) -> Reply:
    """Replace a published score or class."""
    from postureops.review.answers import Answer, override

    space = open_workspace()
    done = override(space, result, Answer(0, score, label, note=reason), identify(space, by))
    return done, [f"Result {result} is overridden."]


@commands.add("export")
def export(file: Annotated[Path, typer.Argument(help="A new .csv file.")]) -> Reply:
    """Write the queue as a sheet. Once it is filled in, `review import` takes it back."""
    from postureops.review.exports import export_queue

    items = export_queue(open_workspace(), file)
    return {"file": str(file), "items": items}, [f"{count(items, 'item')} written to {file}."]


@commands.add("import")
def import_answers(file: Path, by: By, new_class: NewClass = False) -> Reply:
    """Decide every item that has a score or a label in an exported sheet, or none of them."""
    from postureops.readers.answers import read_answers
    from postureops.review.answers import Answer, decide

    space = open_workspace()
    with naming(file):
        answers = [Answer(*answer) for answer in read_answers(file)]
        done = decide(space, answers, identify(space, by), new_class)
    skipped = [
        f"Item {item['id']} is skipped: it was {item['skipped']}."
        for item in done
        if "skipped" in item
    ]
    return done, [f"{count(len(done) - len(skipped), 'item')} decided.", *skipped]
