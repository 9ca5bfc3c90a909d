"""Assessments with neither date nor recording, which only their indicators tell apart."""

from collections import defaultdict
from functools import cached_property
from itertools import count, takewhile

import pandas as pd

from postureops.workspace import ids, store
from postureops.workspace.change import Change
from postureops.workspace.pseudonyms import compute_id
from postureops.workspace.rows import PROVENANCE

Said = tuple[str, float]  # a rater or "", and their score
_UNSCORED = -1.0


class Twins:
    """Equal indicators with another score are a correction, unless the table shows that different
    assessments can have equal indicators. Then they are one more, and no score is overwritten."""

    def __init__(self, change: Change) -> None:
        self.change = change

    @cached_property
    def scores(self) -> dict[str, dict[str, float]]:
        """By id and rater: what is stored, and what has been named since."""
        files = (
            f for f in self.change.before.values() if f["table"] == "quality" and not f["days"]
        )
        rows = store.read_files(self.change.space, files, ["id", "rater", "score", *PROVENANCE])
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for id, said in zip(rows.get("id", ()), _list_said(rows), strict=True):
            _note(scores[id], *said)
        return scores

    def name(self, rows: pd.DataFrame) -> list[str]:
        contents = ids.name_by_content(rows, ["person", "date", "exercise"]).tolist()
        keys = list(zip(contents, _list_said(rows), strict=True))
        are_coarse = len(set(keys)) > len({(content, said[0]) for content, said in keys})
        are_coarse |= any(_to_id(content, 2) in self.scores for content in set(contents))
        named: dict[tuple[str, Said], str] = {}
        taken: set[tuple[str, str]] = set()
        for content, said in sorted(set(keys)):
            id = self._place(content, said, taken) if are_coarse else _to_id(content, 1)
            named[content, said] = id
            taken.add((id, said[0]))
            _note(self.scores[id], *said)
        return [named[key] for key in keys]

    def _place(self, content: str, said: Said, taken: set[tuple[str, str]]) -> str:
        """The twin that has this score already, or else one that this rater has not scored."""
        rater, score = said
        known = list(takewhile(self.scores.__contains__, (_to_id(content, n) for n in count(1))))
        theirs = {
            id: self.scores[id].get(rater, _UNSCORED) for id in known if (id, rater) not in taken
        }
        fitting = (id for wanted in (score, _UNSCORED) for id in theirs if theirs[id] == wanted)
        return next(fitting, _to_id(content, len(known) + 1))


def _to_id(content: str, turn: int) -> str:
    return "q" + compute_id(content, turn)


def _list_said(rows: pd.DataFrame) -> list[Said]:
    facts = rows.reindex(columns=["rater", "score"])
    raters, scores = facts["rater"].astype("str").fillna(""), facts["score"].fillna(_UNSCORED)
    return list(zip(raters.tolist(), scores.tolist(), strict=True))


def _note(scores: dict[str, float], rater: str, score: float) -> None:
    if score != _UNSCORED:
        scores[rater] = score
