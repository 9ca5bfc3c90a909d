"""Spreadsheets of what the progress pages show. The ledger notes who took which."""

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from postureops.datasets.columns import to_records
from postureops.identity.actors import Actor
from postureops.instructor.progress.blinding import list_blind, withhold_days, withhold_episodes
from postureops.instructor.progress.gradebook import WORDS, Gradebook
from postureops.ledger.store import Entry
from postureops.reports.spreadsheets import encode_csv, mark_simulated, to_csv, to_xlsx
from postureops.review.published import list_results
from postureops.vocabulary import to_band
from postureops.workspace.folder import Workspace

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
        episodes = list_results(space, "posture", None, people)
        sheets["Sitting"] = [*_SITTING], withhold_episodes(episodes, blind)
    if space.simulated:
        sheets = {name: mark_simulated(*sheet) for name, sheet in sheets.items()}
    note_download(space, actor, format, list(people))
    return to_xlsx(sheets) if format == "all.xlsx" else encode_csv(to_csv(*sheets.popitem()[1]))


def note_download(space: Workspace, actor: Actor, what: str, people: list[str] | None) -> None:
    """`people` are those in it, or None for everybody."""
    facts = actor.signature | {"format": what, "people": people}
    space.ledger.append(Entry("download", secrets.token_hex(8), "taken", facts))


def _list_scores(
    book: Gradebook, people: Mapping[str, str], blind: set[str]
) -> Iterator[dict[str, Any]]:
    for key, days in book.list_days(people).items():
        table = book.get_indicators(key)
        values = table.drop(columns=WORDS).round(1).assign(feedback=table["feedback"])
        by_id = dict(zip(table.index, to_records(values), strict=True))
        for day in withhold_days(days, blind):
            score = None if day.score is None else round(day.score, 1)
            band = None if score is None else to_band(score)
            cells = day.result, people[str(key)], day.date, score, day.low, day.high, band
            yield dict(zip(_SCORES, (*cells, day.status, day.reason), strict=True)) | by_id.get(
                day.id, {}
            )
