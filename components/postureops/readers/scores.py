"""Score sheets: a column for each rater, and scales other than 0 to 100."""

import pandas as pd

from postureops.errors import InputError
from postureops.readers.options import ReadOptions
from postureops.tables import RATER_COLUMN

_SCALE_EVIDENCE = 5  # scores


def tidy_scores(rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    numeric = rows.select_dtypes("number").columns
    if numeric.empty:
        raise InputError(
            "it is neither a keypoint table (columns such as nose_x and nose_y) "
            "nor a quality table (a score or numeric indicators); "
            "--rename OLD=NEW maps other names"
        )
    raters = [name for name in numeric if RATER_COLUMN.fullmatch(name)]
    if raters and "score" not in rows and "rater" not in rows:
        rows = _stack_raters(rows, raters)
    rows = rows.drop(columns=raters, errors="ignore")  # beside a score, they would give it away
    return (
        rows.assign(score=_rescale(rows["score"], options.score_scale)) if "score" in rows else rows
    )


def _stack_raters(rows: pd.DataFrame, raters: list[str]) -> pd.DataFrame:
    """A row for each rater's answer, all under the row number that they came from."""
    rest = rows.drop(columns=raters)
    answers = [rest.assign(rater=name, score=rows[name])[rows[name].notna()] for name in raters]
    return pd.concat([*answers, rest[rows[raters].isna().all(axis=1)]]).sort_index(kind="stable")


def _rescale(scores: pd.Series, scale: tuple[float, ...] | None) -> pd.Series:
    if scale is None:
        if scores.count() >= _SCALE_EVIDENCE and 0 < scores.quantile(0.95, "lower") <= 10:
            raise InputError(
                "its scores look like another scale than 0 to 100; "
                "name theirs with --score-scale, as in --score-scale 1-10"
            )
        return scores
    if len(scale) != 2 or scale[0] == scale[1]:
        raise InputError(f"the score scale must be its worst and its best score, not {scale}")
    return (100 * (scores - scale[0]) / (scale[1] - scale[0])).round(9)
