"""A day's score from its recordings' scores, with an interval of its own."""

import numpy as np
import pandas as pd

from postureops.evaluation.policy import UNSURE
from postureops.quality.model import QualityModel, describe_scores
from postureops.tables import Flags


def score_assessments(
    model: QualityModel, table: pd.DataFrame, due: Flags
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Score the `due` rows of a table whose index names each row's assessment.

    Returns what `model.assess` would for each assessment, and for each of its rows.
    """
    said = pd.DataFrame(model.compute_columns(table, due), table.index[due])
    if said.index.is_unique:
        return said, said
    return combine_recordings(model, said, table["exercise"][due]), said


def combine_recordings(
    model: QualityModel, said: pd.DataFrame, exercises: pd.Series
) -> pd.DataFrame:
    """Return a row for each day in the index of what `model.assess` has `said` of recordings.

    Exercises count equally, however often each was filmed. One person's errors on one day are
    partly the same error, so the interval narrows less than it would for independent ones.
    """
    day, names = pd.factorize(said.index)
    parts = pd.DataFrame({"day": day, "exercise": exercises.astype("str").fillna("").to_numpy()})
    takes = parts.groupby(["day", "exercise"])["day"].transform("size").to_numpy()
    weights = 1 / takes / np.bincount(day, 1 / takes)[day]
    sigmas, shared = weights * said["sigma"].to_numpy(), model.fitted.shared_error
    usual_sigma = np.bincount(day, sigmas)
    variance = shared * usual_sigma**2 + (1 - shared) * np.bincount(day, sigmas**2)

    # A recording that cannot be scored stops its day. Mere doubt counts for the day as a whole.
    causes = np.where(usual_sigma > model.fitted.threshold, UNSURE, "").astype(object)
    is_stopped = ~said["cause"].isin(["", UNSURE]).to_numpy()
    causes[day[is_stopped]] = said["cause"].to_numpy()[is_stopped]
    scores = np.asarray(np.bincount(day, weights * said["score"].to_numpy()), float)
    return pd.DataFrame(describe_scores(scores, np.sqrt(variance), causes), names)
