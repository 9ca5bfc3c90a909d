"""A review sheet that an instructor has filled in."""

import math
from pathlib import Path

from postureops.errors import InputError
from postureops.readers.headers import to_plain
from postureops.readers.limits import check_bytes
from postureops.readers.numbers import parse_numbers
from postureops.readers.sheets import read_csv


def read_answers(path: Path) -> list[tuple[int, float | None, str | None]]:
    """The item's id, score and label, for each row that has an answer."""
    check_bytes(path)
    sheet = read_csv(path)
    names = [to_plain(name) for name in sheet.header]
    if sheet.cells.empty or not {"id", "score", "label"} <= set(names):
        raise InputError("it is not a sheet from `review export`, with id, score and label")
    ids, scores, labels = (sheet.cells[names.index(name)] for name in ("id", "score", "label"))
    numbers = parse_numbers({"id": ids, "score": scores}, None, sheet.separator)
    faults = sheet.faults | {
        row: f"{cell!r} is not a number" for row, cell in numbers["score"][1].to_dict().items()
    }
    answers: dict[int, tuple[float | None, str | None]] = {}
    for row, item, score, label in zip(
        ids.index, numbers["id"][0], numbers["score"][0], labels.str.strip(), strict=True
    ):
        answer = None if math.isnan(score) else score, label or None
        if row in faults:
            raise InputError(f"row {row}: {faults[row]}")
        if answer != (None, None) and (
            item % 1 != 0 or answers.setdefault(int(item), answer) != answer
        ):
            raise InputError(f"row {row}: its id is missing, or has another answer above")
    return [(item, *answer) for item, answer in answers.items()]
