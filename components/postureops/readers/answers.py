"""A review sheet that an instructor has filled in."""

import math
from pathlib import Path

from postureops.errors import InputError
from postureops.readers.numbers import parse_numbers
from postureops.readers.spreadsheet import read_sheet
from postureops.vocabulary import to_plain


def read_answers(path: Path) -> list[tuple[int, float | None, str | None, str]]:
    """The item's id, score, label and check, for each row that has an answer."""
    sheet = read_sheet(path)
    names = [to_plain(name) for name in sheet.header]
    if sheet.cells.empty or not {"id", "check", "score", "label"} <= set(names):
        raise InputError("it is not a sheet from `review export`, with id, check, score and label")
    cells = {name: sheet.cells[names.index(name)] for name in ("id", "score", "label", "check")}
    (ids, _), (scores, bad) = parse_numbers(
        {n: cells[n] for n in ("id", "score")}, None, sheet.separator
    ).values()
    faults = sheet.faults | {
        row: f"{cell!r} is not a number" for row, cell in zip(bad.index, bad, strict=True)
    }
    if faults:
        raise InputError(f"row {min(faults)}: {faults[min(faults)]}")
    answers: dict[int, tuple[float | None, str | None, str]] = {}
    for row, item, score, label, check in zip(
        ids.index, ids, scores, cells["label"], cells["check"], strict=True
    ):
        answer = None if math.isnan(score) else score, label.strip() or None, check.strip().lower()
        if answer[:2] != (None, None) and (
            item % 1 != 0 or answers.setdefault(int(item), answer) != answer
        ):
            raise InputError(f"row {row}: its id is missing, or has another answer above")
    return [(item, *answer) for item, answer in answers.items()]
