import pytest
import torch

from postureops.posture.features import read_joints
from postureops.skeleton.joints import INDEX
from postureops.skeleton.names import to_joint_column
from postureops.skeleton.normalise import get_pair, normalise


@pytest.fixture
def joints(stills):
    return read_joints(stills.dropna().query("view == 'front' and label == 'Upright'"), 0.3)


def test_the_pelvis_is_the_origin_and_the_torso_the_unit(joints):
    found = normalise(joints)
    assert get_pair(found, "hip").mean(1).abs().max() < 1e-5
    torch.testing.assert_close(found[:, INDEX["neck"]].norm(dim=1), torch.ones(len(found)))


def test_without_hips_the_upper_body_lands_near_the_same_place(joints):
    hidden = joints.clone()
    hidden[:, 8:14] = torch.nan
    assert (normalise(hidden) - normalise(joints)).abs().nanmean() < 0.12


@pytest.mark.parametrize(
    "name", ["RShoulder_x", "RIGHT_SHOULDER_x", "ShoulderRight.X", "x_r_shoulder"]
)
def test_joint_names_match_in_any_spelling(name):
    assert to_joint_column(name) == "right_shoulder_x"
