"""The quality table with a row for each recording, for a model that scores them one by one."""

import pandas as pd

from postureops.datasets.model_tables import list_typed_parts
from postureops.tables import SHARED_LABEL

_KEY = ["id", "exercise", "recording"]
_UNNAMED = ""  # stands for an empty name while joining


def split_assessments(
    table: pd.DataFrame, rows: pd.DataFrame, answers: pd.DataFrame, filmed: pd.DataFrame
) -> pd.DataFrame:
    """Return `table`, indexed by id, with an assessment of several recordings as a row for each.

    `rows` are the typed rows, and `filmed` has each recording's measurements. A recording takes its
    own score. Failing that it takes its exercise's or its day's, and is marked if others share it.
    """
    typed = list_typed_parts(rows).reset_index().fillna(dict.fromkeys(_KEY, _UNNAMED))
    typed = typed.drop(columns="view").groupby(_KEY).mean().dropna(how="all").reset_index()
    is_whole = (typed[_KEY[1:]] == _UNNAMED).all(axis=1)
    filmed = filmed.reindex(columns=filmed.columns.union(_KEY, sort=False))
    filmed = filmed.astype(dict.fromkeys(_KEY, "str")).fillna(dict.fromkeys(_KEY, _UNNAMED))
    # An assessment that was filmed has its recordings as parts, and typed values only add to them.
    unfilmed = typed[~is_whole & ~typed["id"].isin([*filmed["id"], *typed["id"][is_whole]])]
    parts = pd.concat([filmed, unfilmed], ignore_index=True)
    parts = parts[parts["id"].duplicated(keep=False)].reset_index(drop=True)
    if parts.empty:
        return table.assign(**{SHARED_LABEL: False})

    split = table.loc[parts["id"]].reset_index(drop=True)
    is_filmed = parts["id"].isin(filmed["id"])
    own = {
        name: parts[name]
        if name in filmed
        else _look_up(typed, name, parts)[0].where(is_filmed, parts[name])
        for name in split.columns.intersection(parts.columns)
    }
    own |= {name: own[name].mask(own[name] == _UNNAMED) for name in _KEY[1:]}
    answers = answers.fillna(dict.fromkeys(_KEY, _UNNAMED))
    own["score"], own[SHARED_LABEL] = _look_up(answers, "score", parts)
    # Scores that name none of a day's recordings or exercises still say how that day went.
    is_unmatched = own["score"].isna().groupby(parts["id"]).transform("all")
    own["score"] = own["score"].mask(is_unmatched, split["score"])
    own[SHARED_LABEL] |= is_unmatched & split["score"].notna()
    split = pd.concat([split[split.columns.difference(list(own))], pd.DataFrame(own)], axis=1)
    whole = table.drop(index=parts["id"].unique()).assign(**{SHARED_LABEL: False})
    return pd.concat([whole, split.set_axis(pd.Index(parts["id"], name="id"))]).copy()


def _look_up(given: pd.DataFrame, name: str, parts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each part's value, from its recording, its exercise or its day; and whether it is shared."""
    has_recording, has_exercise = (given[key] != _UNNAMED for key in ("recording", "exercise"))
    values, is_shared = pd.Series(float("nan"), parts.index), pd.Series(False, parts.index)
    for keys, chosen in (
        (_KEY, has_recording & has_exercise),
        (["id", "recording"], has_recording),
        (["id", "exercise"], ~has_recording & has_exercise),
        (["id"], ~has_recording & ~has_exercise),
    ):
        found = parts[keys].join(given[chosen].groupby(keys)[name].mean(), on=keys)[name]
        is_shared |= values.isna() & found.notna() & parts.duplicated(keys, keep=False)
        values = values.fillna(found)
    return values, is_shared


def is_labelled_by_recording(recordings: pd.DataFrame) -> bool:
    """Whether most labels are of one recording or exercise, rather than of a whole day."""
    labelled = recordings[recordings["score"].notna()]
    is_own = ~labelled[SHARED_LABEL] & labelled[_KEY[1:]].notna().any(axis=1)
    return bool(is_own.sum() > labelled.index[~is_own].nunique())
