import numpy as np
import pandas as pd

from postureops.evaluation.bootstrap import compare_groups, compute_correlation


def test_no_figure_is_one_person_s_own_even_by_subtraction():
    units = np.repeat(np.arange(6), 2)
    groups = pd.DataFrame({"sex": np.where(units == 0, "f", "m"), "site": units // 3})
    table = compare_groups({"MAE": units * 1.0}, groups, units)
    assert table[["by", "MAE"]].to_numpy().tolist() == [["site", 1], ["site", 4]]


def test_an_interval_needs_five_units():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    r, low, high = compute_correlation(x, x + noise, np.arange(200) % 20, 500)
    assert low < r < high
    assert np.isnan(compute_correlation(x, x + noise, np.arange(200) % 4, 500)[1:]).all()
