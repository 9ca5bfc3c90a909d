import json

import pandas as pd
import pytest
import torch

import postureops
from helpers import QUICK
from postureops import InputError, IntegrityError


@pytest.fixture(params=["posture", "quality"])
def case(request):
    table = "stills" if request.param == "posture" else "days"
    return request.getfixturevalue(f"{request.param}_model"), request.getfixturevalue(table)


def test_a_saved_model_predicts_the_same(case, tmp_path):
    model, table = case
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(
        postureops.load(tmp_path / "model").predict(table), model.predict(table)
    )
    assert b"Pupil" not in b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())


def test_a_seed_fixes_the_model_and_leaves_the_callers_random_state(case):
    model, table = case
    state = torch.get_rng_state()
    assert (
        postureops.fit(model.kind, table, seed=0, **QUICK)
        .predict(table)
        .equals(model.predict(table))
    )
    assert (
        not postureops.fit(model.kind, table, seed=1, **QUICK)
        .predict(table)
        .equals(model.predict(table))
    )
    assert torch.equal(torch.get_rng_state(), state)


def test_no_rows_give_no_rows(case):
    model, table = case
    assert list(model.predict(table[:0])) == list(model.predict(table[:1]))


def test_altered_and_newer_models_are_refused(quality_model, tmp_path):
    quality_model.save(tmp_path)
    weights, description = tmp_path / "weights.safetensors", tmp_path / "model.json"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x55")
    with pytest.raises(IntegrityError, match="has changed"):
        postureops.load(tmp_path)
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="upgrade postureops"):
        postureops.load(tmp_path)
    with pytest.raises(InputError, match="not a saved"):
        postureops.load(tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda days: days.drop(columns="score"), "no 'score' column"),
        (lambda days: days[:4], "needs 10"),
        (lambda days: days.assign(score=days.score + 100), "must be 0 to 100"),
        (lambda days: days.assign(score="good"), "score must hold numbers"),
        (lambda days: days.assign(date="01/02/2026"), "postureops.read"),
        (lambda days: days.assign(origin="guess"), "not 'guess'"),
        (lambda days: days.assign(origin="abstention"), "none can calibrate"),
        (lambda days: days[["person", "score"]], "indicators, not 0"),
        (lambda days: days.assign(simulated=days.index < 5), "mixes simulated and real"),
    ],
)
def test_a_bad_table_names_its_fault(days, spoil, message):
    with pytest.raises(InputError, match=message):
        postureops.fit("quality", spoil(days))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"member": 3}, "posture.member is not a setting; try members"),
        ({"members": 0}, "must be 1 to 2048, not 0"),
        ({"members": True}, "must be a whole number"),
        ({"schedule": {"device": "tpu"}}, "schedule.device must be 'auto' or"),
        ({"rules": [{"measure": "head_drop"}]}, "rules lacks label"),
        ({"preset": "fast"}, "'default' or 'paper'"),
    ],
)
def test_a_bad_setting_names_itself(stills, changes, message):
    with pytest.raises(InputError, match=message):
        postureops.fit("posture", stills, **changes)
