"""Replace names by pseudonyms, and say which assessment, still or take each row is of."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from postureops.vocabulary import Table
from postureops.workspace.home import Workspace
from postureops.workspace.ledger import Entry
from postureops.workspace.pseudonyms import Pseudonyms, compute_id
from postureops.workspace.rows import get_measured, with_text_columns


def map_groups(rows: pd.DataFrame, columns: list[str], make: Callable[..., str]) -> pd.Series:
    """Call `make` once for each distinct combination of `columns`, with None for what is empty."""
    codes = rows.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    firsts = rows[columns].iloc[np.unique(codes, return_index=True)[1]].astype(object)
    made = [make(*values) for values in firsts.where(firsts.notna(), None).to_numpy().tolist()]
    return pd.Series(np.array(made, object)[codes], rows.index, dtype="str")


class Identifier:
    def __init__(self, space: Workspace) -> None:
        self.by_recording = space.settings.data.assessment == "recording"
        self.people, self.raters, self.recordings = (
            Pseudonyms(space, kind) for kind in ("person", "rater", "recording")
        )

    @property
    def new_entries(self) -> list[Entry]:
        return [
            e for kind in (self.people, self.raters, self.recordings) for e in kind.new.values()
        ]

    def identify(self, table: Table, rows: pd.DataFrame, path: Path) -> pd.DataFrame:
        """One file's rows, with `id` and `step`, and no names."""
        rows = with_text_columns(rows)
        for name, pseudonyms in (("person", self.people), ("rater", self.raters)):
            rows[name] = (
                rows[name]
                .map({n: pseudonyms.assign(n) for n in rows[name].dropna().unique()})
                .astype("str")
            )
        return (
            self._identify_keypoints(rows, path)
            if table == "keypoints"
            else self._identify_quality(rows)
        )

    def _identify_quality(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows["recording"] = map_groups(
            rows,
            ["recording", "person", "date"],
            lambda name, *rest: name and self.recordings.assign(name, *rest),
        )

        def name_assessment(person: Any, day: Any, recording: Any, exercise: Any) -> Any:
            if person and day and not self.by_recording:
                return compute_id(person, day)
            if recording:
                return compute_id(recording)
            return compute_id(person, day, exercise) if person and day else None

        ids = map_groups(rows, ["person", "date", "recording", "exercise"], name_assessment)
        if len(loose := rows[ids.isna()]):
            # Known only by its indicators, so equal ones with other scores are other assessments.
            content = _hash_rows(loose, ["person", "date", "exercise"])
            scores = loose.reindex(columns=["score"])["score"].fillna(-1)
            turns = scores.groupby([content, loose["rater"]], dropna=False).rank("dense")
            ids[loose.index] = [compute_id(c, int(t)) for c, t in zip(content, turns, strict=True)]
        return rows.assign(id="q" + ids, step=np.nan)

    def _identify_keypoints(self, rows: pd.DataFrame, path: Path) -> pd.DataFrame:
        rows["step"] = rows.get("frame", rows.get("time", np.nan))
        moving = rows["step"].notna()
        keys = ["person", "date", "recording", "exercise", "view"]
        groups = [rows[key] for key in keys] + [_count_restarts(rows, keys)]
        recordings = pd.Series(index=rows.index, dtype="str")
        for _, take in rows[moving | rows["recording"].notna()].groupby(
            groups, dropna=False, sort=False
        ):
            person, day, name = (
                value if isinstance(value, str) else None for value in take[keys[:3]].iloc[0]
            )
            # Without a person and a name of its own, only its content tells a recording apart.
            match = "" if person and name else _hash_content(take)
            recordings[take.index] = self.recordings.assign(name or path.stem, person, day, match)
        rows["recording"] = recordings
        ids = map_groups(rows, ["recording", "track", "exercise", "view"], compute_id)
        ids[~moving] = _hash_rows(rows[~moving], ["person", "date", "recording"])
        return rows.assign(id="p" + ids)


def _count_restarts(rows: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Unnamed clips in one file show where the frame number starts again."""
    clips = rows.groupby([*keys, "track", "rater"], dropna=False)["step"]
    restarts = (clips.diff() < 0) & rows["recording"].isna()
    reused = bool(rows.duplicated([*keys, "track", "rater", "step"]).any())
    return (restarts & reused).groupby(clips.ngroup()).cumsum()


def _to_content(rows: pd.DataFrame) -> tuple[str, np.ndarray]:
    names = sorted(name for name in get_measured(rows) if rows[name].notna().any())
    values = rows[names].to_numpy(float).round(6) + 0.0
    return ",".join(names), np.ascontiguousarray(np.nan_to_num(values, nan=-1e300))


def _hash_content(rows: pd.DataFrame) -> str:
    return hashlib.sha256(_to_content(rows)[1].tobytes()).hexdigest()


def _hash_rows(rows: pd.DataFrame, context: list[str]) -> pd.Series:
    names, values = _to_content(rows)
    starts = map_groups(rows, context, lambda *parts: compute_id(names, *parts))
    ids = [
        compute_id(start, row.tobytes().hex()) for start, row in zip(starts, values, strict=True)
    ]
    return pd.Series(ids, rows.index, dtype="str")
