"""Assessments that no person's day or recording names, so that only their indicators do."""

from collections import defaultdict
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

from postureops.datasets import parquet_store, routing, row_ids
from postureops.datasets.columns import get_measured, with_text_columns
from postureops.datasets.transaction import DatasetTransaction
from postureops.hashing import compute_id

Scores = dict[str, dict[str, float]]  # by id, then by rater
Row = tuple[int, str, float]  # a hash of its indicators, its rater or "", and its score
_CONTEXT = ["person", "date", "exercise"]
_UNSCORED = -1.0


class Twins:
    """Equal indicators with another score are a correction, until some table has shown that they
    can be different assessments. From then on they are one more, and no score is overwritten."""

    def __init__(self, change: DatasetTransaction) -> None:
        self.change = change

    @cached_property
    def known(self) -> dict[int, Scores]:
        """By their indicators: what is stored, and what has been named since."""
        files = routing.select(list(self.change.before.values()), "quality")
        files = [file for file in files if not (file.person and file["days"])]
        rows = with_text_columns(parquet_store.read_files(self.change.space, files))
        rows = rows[rows["recording"].isna() & (rows["person"].isna() | rows["date"].isna())]
        known: dict[int, Scores] = defaultdict(dict)
        for id, row in zip(rows["id"].tolist(), _describe(rows), strict=True):
            _note(known, id, row)
        return known

    def name(self, rows: pd.DataFrame, is_faulty: pd.Series) -> list[str]:
        """A row that is bound for quarantine takes no assessment's place."""
        described, stems = _describe(rows), row_ids.name_by_content(rows, _CONTEXT).tolist()
        is_sound = ~is_faulty & rows.reindex(columns=["score"])["score"].fillna(0).between(0, 100)
        sound = {row: stem for row, stem, ok in zip(described, stems, is_sound, strict=True) if ok}
        are_coarse = len(sound) > len({row[:2] for row in sound})
        are_coarse |= any(len(twins) > 1 for twins in self.known.values())
        named, taken = dict[Row, str](), set[tuple[str, str]]()
        # Scored rows choose first, and among them those that are stored already.
        for row in sorted(sound, key=lambda r: (r[2] == _UNSCORED, not self._find(r, r[2]), r)):
            fitting = self._list_fitting(row) if are_coarse else self.known[row[0]]
            fresh = (
                id for n in count(1) if (id := _to_id(sound[row], n)) not in self.known[row[0]]
            )
            named[row] = next((id for id in fitting if (id, row[1]) not in taken), "") or next(
                fresh
            )
            taken.add((named[row], row[1]))
            _note(self.known, named[row], row)
        return [
            named[row] if ok else _to_id(stem, 0)
            for row, stem, ok in zip(described, stems, is_sound, strict=True)
        ]

    def _list_fitting(self, row: Row) -> list[str]:
        """The twins that it would overwrite nothing of, the likeliest first."""
        others = self.known[row[0]] if row[2] == _UNSCORED else ()
        return [*self._find(row, row[2]), *self._find(row, _UNSCORED), *others]

    def _find(self, row: Row, score: float) -> list[str]:
        twins = self.known[row[0]]
        return [id for id in twins if twins[id].get(row[1], _UNSCORED) == score]


def _to_id(stem: str, turn: int) -> str:
    return "q" + compute_id(stem, turn)


def _describe(rows: pd.DataFrame) -> list[Row]:
    """The hash is a sum over the filled cells, so empty columns do not change it."""
    contents = pd.util.hash_pandas_object(rows[_CONTEXT], index=False).to_numpy(copy=True)
    for name in get_measured(rows):
        values = rows[name].to_numpy(float).round(6) + 0.0
        cells = pd.util.hash_array(values.view(np.uint64) ^ np.uint64(int(compute_id(name), 16)))
        contents += cells * ~np.isnan(values)
    scores = rows.reindex(columns=["score"])["score"].fillna(_UNSCORED)
    return list(
        zip(contents.tolist(), rows["rater"].fillna("").tolist(), scores.tolist(), strict=True)
    )


def _note(known: dict[int, Scores], id: str, row: Row) -> None:
    content, rater, score = row
    known[content].setdefault(id, {}).update({} if score == _UNSCORED else {rater: score})
