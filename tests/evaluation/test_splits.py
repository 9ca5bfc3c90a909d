import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from postureops.evaluation.splits import find_units, hold_out, is_sealed


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=10), st.integers(0, 99))
def test_nobody_is_on_both_sides(rows, seed):
    table = pd.DataFrame([(100, 0), (101, 1), (102, 2), *rows], columns=["person", "label"])
    held_out = hold_out(find_units(table), table.label.to_numpy(), 5, seed)
    assert held_out.any(0).all()
    for rows in held_out:
        assert rows.any()
        assert not set(table.person[rows]) & set(table.person[~rows])


def test_without_enough_people_recordings_then_blocks_are_the_units():
    table = pd.DataFrame(
        {"person": "one", "label": np.repeat(["a", "b"], 30), "recording": np.arange(60) // 10}
    )
    assert find_units(table).level == "recordings"
    blocks = find_units(table.assign(recording=table.label))
    assert blocks.level == "contiguous blocks"
    assert blocks.codes.tolist() == (np.arange(60) // 6).tolist()
    assert (hold_out(blocks, np.repeat([0, 1], 30), 5, 0).reshape(5, 2, 30).sum(2) == 6).all()


def test_each_unit_weighs_the_same():
    units = find_units(pd.DataFrame({"person": list("aaaabbc")}))
    np.testing.assert_allclose(
        np.bincount(units.codes, units.compute_weights(np.ones(7, bool))), 1 / 3
    )


@given(st.integers(0, 1000))
def test_one_in_each_five_is_sealed_and_none_of_the_first_four(seed):
    sealed = np.array([is_sealed(ordinal, seed) for ordinal in range(50)])
    assert (sealed.reshape(10, 5).sum(1) == 1).all()
    assert not sealed[:4].any()
