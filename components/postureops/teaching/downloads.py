"""Spreadsheets of what the progress pages show. The ledger notes who took which."""

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from postureops.reports.spreadsheets import encode_csv, to_csv, to_xlsx
from postureops.teaching.gradebook import Gradebook
from postureops.teaching.standing import list_blind, withhold
from postureops.vocabulary import to_band
from postureops.workspace.actors import Actor
from postureops.workspace.ledger import Entry
from postureops.workspace.publishing import list_results
from postureops.workspace.rows import to_records

Format = Literal["scores.csv", "sitting.csv", "all.xlsx"]
_SCORES = ("id", "person", "date", "score", "low", "high", "band", "status", "reason")
_SITTING = ("id", "person", "date", "label", "confidence", "status", "start", "end", "seconds")


def export(book: Gradebook, actor: Actor, people: Mapping[str, str], format: Format) -> bytes:
    """`people` are names by pseudonym."""
    space, blind = book.space, list_blind(book.space, actor)
    book.refresh()
    sheets: dict[str, tuple[list[str], list[dict[str, Any]]]] = {}
    if format != "sitting.csv":
        rows = list(_list_scores(book, people, blind))
        sheets["Scores"] = list(dict.fromkeys([*_SCORES, *(n for row in rows for n in row)])), rows
    if format != "scores.csv":
        hidden = {"status": "in_review", "label": None}
        rows = list_results(space, "posture", None, people)
        sheets["Sitting"] = (
            [*_SITTING],
            [r | hidden if r["assessment"] in blind else r for r in rows],
        )
    if space.simulated:
        sheets = {
            name: ([*columns, "simulated"], [row | {"simulated": True} for row in rows])
            for name, (columns, rows) in sheets.items()
        }
    facts = actor.signature | {"format": format, "people": list(people)}
    space.ledger.append(Entry("download", secrets.token_hex(8), "taken", facts))
    return to_xlsx(sheets) if format == "all.xlsx" else encode_csv(to_csv(*sheets.popitem()[1]))


def _list_scores(
    book: Gradebook, people: Mapping[str, str], blind: set[str]
) -> Iterator[dict[str, Any]]:
    for key, days in book.list_days(people).items():
        table = book.get_indicators(key)
        values = table.iloc[:, 3:].round(1).assign(feedback=table["feedback"])
        by_id = dict(zip(table.index, to_records(values), strict=True))
        for day in withhold(days, blind):
            score = None if day.score is None else round(day.score, 1)
            band = None if score is None else to_band(score)
            cells = day.result, people[str(key)], day.date, score, day.low, day.high, band
            yield dict(zip(_SCORES, (*cells, day.status, day.reason), strict=True)) | by_id.get(
                day.id, {}
            )
