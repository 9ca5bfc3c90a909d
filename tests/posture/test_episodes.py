import numpy as np
import pandas as pd

from postureops.posture.episodes import number_episodes, smooth

CLOCK = np.arange(60) / 10


def test_smoothing_removes_a_flicker_and_keeps_a_change():
    down = (CLOCK >= 3) | (CLOCK == 1)
    out = pd.DataFrame(
        {
            "p_up": np.where(down, 0.1, 0.9),
            "p_down": np.where(down, 0.9, 0.1),
            "abstain": CLOCK == 2,
        }
    )
    smoothed = smooth(out, CLOCK, 1)
    assert smoothed.label.tolist() == ["up"] * 30 + ["down"] * 30
    assert not smoothed.abstain.any()


def test_a_brief_state_joins_its_neighbour_and_a_gap_splits():
    states = pd.Series(["a"] * 20 + ["b"] * 3 + ["a"] * 17 + [None] * 20)
    assert np.bincount(number_episodes(states, CLOCK, 1)).tolist() == [40, 20]
    assert np.bincount(
        number_episodes(pd.Series(["a"] * 60), CLOCK + 9 * (CLOCK >= 1))
    ).tolist() == [10, 50]
