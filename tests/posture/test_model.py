import re

import numpy as np
import pandas as pd
import pytest
import torch

import postureops
from helpers import QUICK, make_stills
from postureops.evaluation.policy import TOO_LITTLE, UNFAMILIAR
from postureops.posture.features import read_joints
from postureops.posture.jitter import Jitterer
from postureops.posture.settings import Jitter
from postureops.skeleton.joints import INDEX
from postureops.skeleton.normalise import normalise

LEGS = "hip|knee|ankle"


@pytest.fixture(scope="module")
def new():
    return make_stills(20, seed=1, first=100)


def hide(table, pattern):
    return table.assign(**dict.fromkeys(table.filter(regex=pattern), np.nan))


def get_weights(out, stream):
    return out.reason.str.extract(rf"{stream} (\d+)%")[0].astype(int)


def test_new_people_are_classified_with_honest_confidence(posture_model, new):
    out = posture_model.predict(new.drop(columns="label"))
    right = out.label == new.label
    classes = [f"p_{name}" for name in sorted(set(new.label))]
    assert list(out) == ["label", "confidence", "uncertainty", *classes, "abstain", "reason"]
    assert right.mean() > 0.9
    assert out.confidence.mean() == pytest.approx(right.mean(), abs=0.04)
    assert right[~out.abstain].mean() > right[out.abstain].mean()
    assert out.uncertainty[~right].mean() > out.uncertainty[right].mean()
    np.testing.assert_allclose(out[classes].sum(axis=1), 1)


def test_a_reason_gives_the_rule_its_value_and_the_weights(posture_model, new):
    reasons = posture_model.predict(new).reason[new.label == "HandOnChin"]
    form = r"Rule HandOnChin: wrist to nose (\S+) torsos < (\S+); the network agrees\. Weights"
    found = [match for match in map(re.compile(form).search, reasons) if match]
    assert len(found) > len(reasons) / 2
    assert all(float(match[1]) <= float(match[2]) for match in found)


def test_position_size_and_batch_change_nothing(posture_model, new):
    moved = new.copy()
    moved[new.filter(regex="_[xy]$").columns] = new.filter(regex="_[xy]$") * 0.013 + 40
    expected = posture_model.predict(new).confidence
    np.testing.assert_allclose(posture_model.predict(moved).confidence, expected, atol=2e-3)
    assert posture_model.predict(new[7:8]).confidence[7] == pytest.approx(expected[7], abs=1e-5)


def test_a_hidden_region_loses_its_weight_and_the_rest_still_classify(posture_model, new):
    seen = new.dropna()
    weights = [
        get_weights(posture_model.predict(rows), "lower body").mean()
        for rows in (seen, hide(seen, "knee|ankle"), hide(seen, LEGS))
    ]
    assert weights[0] > weights[1] >= weights[2] == 0
    seated = hide(seen, LEGS).query("label in ('HandOnChin', 'HeadDown')")
    assert (posture_model.predict(seated).label == seated.label).mean() > 0.9


def test_guessed_joints_count_as_missing(posture_model, new):
    unsure = new.assign(left_knee_conf=0.1)
    assert posture_model.predict(unsure).equals(posture_model.predict(hide(new, "left_knee")))


def test_too_few_joints_and_upside_down_bodies_abstain(posture_model, new):
    assert (
        posture_model.predict(hide(new, "^(?!nose|neck).*_[xy]$"))
        .reason.str.startswith(TOO_LITTLE)
        .all()
    )
    assert posture_model.predict(hide(new, "_[xy]$")).confidence.notna().all()
    flipped = new.assign(**{name: -new[name] for name in new.filter(regex="_y$")})
    assert posture_model.predict(flipped).reason.str.startswith(UNFAMILIAR).mean() > 0.95


def test_other_classes_get_no_rules_and_keep_their_type(stills):
    model = postureops.fit("posture", stills.assign(label=pd.factorize(stills.label)[0]), **QUICK)
    assert (model.fitted.rules, model.fitted.strength) == ((), 0)
    out = model.predict(stills)
    assert (out.label == pd.factorize(stills.label)[0]).mean() > 0.9
    assert out.reason.str.contains("No rule holds").all()


def test_classes_that_mirror_each_other_are_not_mirrored(stills):
    joints = normalise(read_joints(stills.query("label == 'Upright'").dropna(), 0.3))
    jitterer, raised = Jitterer(Jitter()), joints.clone()
    raised[:, 4, 1] -= 2
    poses = torch.cat([raised, jitterer.mirror(raised), joints, jitterer.mirror(joints)])
    truth = torch.tensor([0, 1, 2, 2]).repeat_interleave(len(joints))
    assert jitterer.find_symmetric(poses, truth, ["a", "b", "Upright"]).tolist() == [
        False,
        False,
        True,
    ]


def test_the_paper_preset_learns(stills, new):
    model = postureops.fit("posture", stills, preset="paper", schedule={"epochs": 8, "rate": 1e-3})
    assert (model.predict(new).label == new.label).mean() > 0.8


def test_the_wrist_at_the_chin_drives_that_class(posture_model, new):
    rows = new.dropna().query("label == 'HandOnChin'")
    heat = posture_model.weigh_joints(rows)
    assert np.isin(heat.argmax(1), [INDEX["left_wrist"], INDEX["right_wrist"]]).mean() > 0.7


def test_a_moved_camera_abstains(posture_model, new):
    x, y = (new.filter(regex=f"_{axis}$") for axis in "xy")
    tipped = new.assign(**(x + y.to_numpy()), **(y - x.to_numpy()))  # turned by 45°
    assert posture_model.predict(tipped).abstain.mean() > 0.8
