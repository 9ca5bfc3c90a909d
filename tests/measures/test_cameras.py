"""A figure describes the person, wherever the camera stands."""

import numpy as np
import pandas as pd
import pytest

import postureops
from phones import clock, measure, sense, shoot, squat, stand, swing, turn

TIME = clock(6)
REPEATING = clock(12)
DEPTH = swing(REPEATING, 4)
ROUGHLY_IN_FRONT = [
    {"around": 0, "above": 0, "roll": 6},
    {"around": 25, "above": 15, "roll": -5},
    {"around": -20, "above": -12, "roll": 3},
    {"around": 180, "above": 10, "roll": -20},
]


@pytest.mark.parametrize("phone", ROUGHLY_IN_FRONT)
def test_a_propped_up_phone_invents_no_fault(phone):
    found = measure(shoot(TIME, stand(TIME), **phone))
    assert found.pelvic_tilt < 2
    assert found.shoulder_asymmetry < 2
    assert found[["lbjas", "ffwd"]].min() > 80
    assert found.feedback == ""


@pytest.mark.parametrize("phone", ROUGHLY_IN_FRONT)
@pytest.mark.parametrize(
    ("fault", "name", "size"),
    [
        ({"pelvic_tilt": 9}, "pelvic_tilt", 9),
        ({"knees_in": 0.14}, "knee_offset", 0.14),
        ({"shrug": (0.1, 0)}, "shoulder_asymmetry", 7.9),
        ({"feet_aside": 0.25}, "foot_offset", 0.25),
    ],
)
def test_a_real_fault_shows_though_smaller_from_an_oblique_phone(phone, fault, name, size):
    joints = stand(TIME, **fault)
    found = measure(shoot(TIME, joints, **phone))
    least = 0.85 if phone["around"] == 0 else 0.45
    assert least * size < found[name] < 1.15 * size


@pytest.mark.parametrize("roll", [-6, 6, 20])
def test_rolling_the_picture_changes_nothing(roll):
    level = shoot(REPEATING, squat(REPEATING, DEPTH), around=35, above=10)
    points = level.filter(regex="_[xy]$")
    turned = points.to_numpy().copy().view(complex) * np.exp(1j * np.radians(roll))
    rolled = level.assign(**pd.DataFrame(turned.view(float), columns=points.columns))
    pd.testing.assert_frame_equal(
        postureops.indicators(rolled), postureops.indicators(level), atol=0.01
    )


@pytest.mark.parametrize("around", [60, 90, -110])
def test_the_depth_of_a_squat_is_read_from_any_side(around):
    found = measure(shoot(REPEATING, squat(REPEATING, DEPTH), around, above=12, roll=4))
    exact = measure(sense(REPEATING, squat(REPEATING, DEPTH)))
    assert exact.trunk_thigh_angle == pytest.approx(122, abs=4)
    assert found.trunk_thigh_angle == pytest.approx(exact.trunk_thigh_angle, abs=5)
    assert found.knee_angle_range == pytest.approx(115, abs=8)


def test_what_the_view_hides_is_missing_and_says_how_to_film_it():
    joints = squat(TIME, 0.5)
    front, side = (
        measure(shoot(TIME, joints, around, exercise="spinal flexion")) for around in (0, 90)
    )
    assert (front["view"], side["view"]) == ("front", "side")
    assert front[["sae", "trunk_thigh_angle", "left_knee_angle"]].isna().all()
    assert "sae needs the whole body filmed from the side" in front.missing
    assert "left_knee_angle needs the whole body filmed from the side" in front.missing
    assert side[["ppn", "lbjas", "ffwd", "pelvic_tilt"]].isna().all()
    assert "ppn needs the whole body filmed from straight in front" in side.missing
    assert side.pelvic_tilt_error > 2 * front.pelvic_tilt_error


@pytest.mark.parametrize("tip", [[0, 20, 0], [90, 15, 0], [40, -15, 8]])
def test_a_tipped_depth_camera_is_set_upright(tip):
    joints = squat(REPEATING, DEPTH, pelvic_tilt=0)
    for side, drop in (("left", 0.02), ("right", -0.02)):
        joints[f"{side}_hip"][:, 1] += drop
    found = measure(sense(REPEATING, turn(joints, "yxz", tip)))
    assert found.pelvic_tilt == pytest.approx(np.degrees(np.arctan(0.1)), abs=0.5)
    assert found.foot_offset < 0.02
    assert found.forward_lean_high == pytest.approx(40, abs=2.5)


@pytest.mark.parametrize("roll", [0, 5])
def test_a_sagging_plank_is_measured_from_the_side(roll):
    lying = turn(stand(TIME, lean=-15, arms=(90, 90), forearms=(90, 90)), "x", 78)
    found = measure(shoot(TIME, lying, 80, above=15, roll=roll, exercise="plank"))
    assert found.trunk_thigh_angle == pytest.approx(-15, abs=4)
    assert found[["ffwd", "lbjas"]].isna().all()
    assert (found.repetitions, found.feedback) == (0, "")


def test_a_body_on_its_side_has_its_own_angles_and_none_against_the_level():
    found = measure(sense(TIME, turn(stand(TIME, lean=20), "z", 80)))
    assert found.trunk_thigh_angle == pytest.approx(20, abs=2)
    assert np.isnan(found.pelvic_tilt)


def test_a_camera_that_drifts_in_the_hand_is_not_sway():
    steady = shoot(TIME, stand(TIME))
    maybe_stale = steady.assign(**steady.filter(regex="_x$").add(30 * np.sin(2 * TIME), axis=0))
    assert measure(maybe_stale).cme == pytest.approx(measure(steady).cme, abs=5)


@pytest.mark.parametrize("around", [60, 80, None])
def test_with_one_side_hidden_only_what_that_side_shows_is_measured(around):
    joints = {name: point for name, point in squat(REPEATING, DEPTH).items() if "right" not in name}
    found = measure(
        sense(REPEATING, joints) if around is None else shoot(REPEATING, joints, around)
    )
    assert found.repetitions == 4
    assert found[["ppn", "lbjas", "ffwd", "right_knee_angle"]].isna().all()
    assert not abs(found.left_knee_angle - 65) > 2.5 * found.left_knee_angle_error
