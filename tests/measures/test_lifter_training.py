import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.numpy

from phones import clock, sense, squat, swing
from postureops.measures.lifter import load_weights

SCRIPT = Path(__file__).parents[2] / "scripts" / "lifter" / "train.py"


def test_the_training_script_makes_weights_of_the_shape_that_ships(tmp_path):
    time = clock(4)
    joints = squat(time, swing(time, 1))
    takes = [sense(time, joints, person=name, recording=name, exercise="squat") for name in "abc"]
    pd.concat(takes).to_parquet(tmp_path / "motion.parquet")
    options = [tmp_path / "motion.parquet", "--steps=43", "--out", tmp_path / "weights"]
    subprocess.run([sys.executable, SCRIPT, *options], check=True)
    made = safetensors.numpy.load_file(tmp_path / "weights")
    assert {n: one.shape for n, one in made.items()} == {
        n: w.shape for n, w in load_weights().items()
    }
    assert all(np.isfinite(one).all() for one in made.values())
