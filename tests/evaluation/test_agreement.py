import numpy as np
import pandas as pd
import pytest

from postureops.evaluation.agreement import compute_icc, measure_agreement


def test_the_icc_is_the_share_of_variance_that_lies_between_targets():
    random = np.random.default_rng(0)
    ratings = (
        random.normal(0, 3, (2000, 1))
        + random.normal(0, 2, (1, 300))
        + random.normal(0, 1, (2000, 300))
    )
    assert compute_icc(ratings) == pytest.approx(9 / (9 + 4 + 1), abs=0.03)


def test_a_steady_offset_lowers_agreement_and_gaps_are_passed_over():
    ratings = pd.DataFrame({"a": [1, 2, 3, 9], "b": [2, 3, 4, np.nan]})
    # Mean squares: targets 2, raters 1.5, error 0, so 2 / (2 + 2 * 1.5 / 3).
    assert measure_agreement(ratings) == {"icc": 0.667, "assessments": 3, "raters": 2}
    assert measure_agreement(ratings[2:]) is None
