"""Finding the exercise in a recording, and judging it against a profile that fits."""

import numpy as np
import pytest

import postureops
from phones import clock, measure, sense, shoot, squat, stand, swing, turn

TIME = clock(15)
FIVE = swing(TIME, 5)
SQUAT = {"squat": {"trunk_thigh": 120}}


@pytest.mark.parametrize("around", [0, 45, 90])
def test_walking_waiting_and_a_rest_between_sets_are_left_out(around):
    time = clock(42)
    depth = swing(time, 3, start=10) + swing(time, 2, start=26)
    distance = np.interp(time, [2, 5, 36, 39], [3, 6, 6, 3])
    take = shoot(time, squat(time, depth), around, distance=distance)
    found, each = measure(take), postureops.repetitions(take)
    assert (found.repetitions, found.hold_seconds) == (5, 0)
    assert each.hardest.tolist() == pytest.approx([11.25, 13.75, 16.25, 27.25, 29.75], abs=0.2)
    assert (found.entry_seconds, found.exit_seconds) == pytest.approx((10.2, 11.2), abs=0.4)
    assert found.cme > 70


def test_somebody_who_only_walks_gets_no_figure_but_a_reason():
    time = clock(5)
    joints = {
        name: point + np.outer(time - 2.5, [1.2, 0, 0]) for name, point in stand(time).items()
    }
    found = measure(shoot(time, joints, distance=12))
    assert found[["cme", "ppn", "pelvic_tilt", "knee_angle_range"]].isna().all()
    assert "ppn needs a hold or a repetition, done in one place" in found.missing


def test_each_repetition_has_its_times_and_each_sides_range():
    time = clock(14)
    raised = np.interp(time, [1, 2, 5, 7, 8, 11], [0, 1, 0, 0, 0.5, 0])
    arms = (5 + 140 * raised, 5 + 70 * raised)
    take = sense(time + 100, stand(time, arms=arms, forearms=arms), person="Ana", recording="arms")
    each = postureops.repetitions(take)
    assert each[["person", "recording", "repetition"]].to_numpy().tolist() == [
        ["Ana", "arms", 1],
        ["Ana", "arms", 2],
    ]
    assert each.start.tolist() == pytest.approx([101, 107], abs=0.3)
    assert each.end.tolist() == pytest.approx([105, 111], abs=0.4)
    assert (each.back_seconds > 2 * each.out_seconds).all()
    assert each.left_shoulder_angle_range.tolist() == pytest.approx([133, 64], abs=8)
    assert each.right_shoulder_angle_range.tolist() == pytest.approx([64, 30], abs=6)


def test_a_hold_has_no_repetitions():
    each = postureops.repetitions(sense(TIME, stand(TIME)))
    assert each.empty
    assert {"start", "end", "seconds", "left_knee_angle_range"} <= set(each)


@pytest.mark.parametrize("around", [0, 30, 180])
def test_an_arm_that_stays_down_is_told_from_the_other(around):
    arms = (5, 5 + 150 * FIVE)
    found = measure(shoot(TIME, stand(TIME, arms=arms, forearms=arms), around))
    assert found.left_shoulder_angle_range < 15
    assert found.right_shoulder_angle_range == pytest.approx(140, abs=15)
    assert found.shoulder_angle_range_gap > 110


def test_alternating_sides_count_each_and_their_faults_do_not_cancel():
    time = clock(17)
    lifted, is_left = swing(time, 6), ((time - 1) // 2.5) % 2 == 0
    hips = (80 * lifted * is_left, 80 * lifted * ~is_left)
    joints = stand(time, hips=hips, pelvic_tilt=np.where(is_left, -8, 8) * lifted)
    found = measure(sense(time, joints))
    assert found.repetitions == 6
    assert found.pelvic_tilt == pytest.approx(7.5, abs=1.5)


def test_a_repetition_that_the_recording_cuts_into_counts():
    assert measure(sense(TIME, squat(TIME, FIVE))[45:]).repetitions == 5


def test_a_fault_at_the_hardest_point_is_not_averaged_away():
    joints = squat(TIME, FIVE, knees_in=0.2 * FIVE**2)
    found = measure(shoot(TIME, joints, around=10, exercise="squat"), profiles=SQUAT)
    assert found.knee_offset == pytest.approx(0.17, abs=0.04)
    assert found.feedback == "The knees are out of line; keep them over the ankles."


def test_a_hold_is_the_pose_that_takes_effort_and_not_the_waiting():
    time = clock(30)
    bent = np.interp(time, [12, 13, 19, 20], [0, 1, 1, 0])
    found = measure(sense(time, stand(time, lean=80 * bent)))
    assert (found.repetitions, found.trunk_thigh_angle) == pytest.approx((0, 80), abs=1)
    assert found.hold_seconds == pytest.approx(5.5, abs=0.7)


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({}, "sae needs the exercise's name"),
        ({"exercise": "neutral"}, "sae needs another profile than “neutral”"),
        ({"exercise": "sqaut"}, "there is none for “sqaut” (did you mean “squat”?)"),
    ],
)
def test_without_a_fitting_profile_there_are_measurements_but_no_advice(facts, cause):
    found = measure(sense(TIME, squat(TIME, FIVE, knees_in=0.2), **facts), profiles=SQUAT)
    assert found.feedback == ""
    assert np.isnan(found.sae)
    assert cause in found.missing
    assert (found.lbjas, found.trunk_thigh_angle) == pytest.approx((20, 122), abs=6)


def test_a_profile_judges_a_moving_body_only_by_the_targets_that_it_sets():
    take = sense(TIME, squat(TIME, FIVE, nod=-35 * FIVE), exercise="squat")
    found = measure(take, profiles=SQUAT)
    assert (found.sae > 90, found.feedback) == (True, "")
    shallow = measure(sense(TIME, squat(TIME, FIVE / 2), exercise="squat"), profiles=SQUAT)
    assert "aim for 120° ahead" in shallow.feedback


def test_a_seated_person_is_not_told_to_stand_on_their_feet():
    seated = stand(TIME, hips=(90, 90), feet_aside=0.3)
    for facts in ({}, {"exercise": "sitting"}):
        found = measure(sense(TIME, seated, **facts))
        assert np.isnan(found.ffwd)
        assert "ffwd applies only with the weight on the feet" in found.missing
        assert "feet" not in found.feedback


def test_circling_the_pelvis_is_the_exercise_and_not_sway():
    angle = 2 * np.pi * np.clip(TIME / 2.5, 0, 6)
    joints = stand(TIME)
    for name, point in joints.items():
        share = {"hip": 1, "knee": 0.5, "wrist": 0.8}.get(name.partition("_")[2], 0)
        point += 0.2 * share * np.column_stack([np.cos(angle), 0 * angle, np.sin(angle)])
    found = measure(sense(TIME, joints, exercise="pelvis circles"))
    assert found.repetitions in (5, 6)
    assert found.cme > 85


def test_a_fault_within_the_error_of_its_view_gets_no_advice():
    joints, strict = stand(TIME, pelvic_tilt=3), {"neutral": {"tolerances": {"pelvic_tilt": 5}}}
    exact, filmed = (measure(film(TIME, joints), profiles=strict) for film in (sense, shoot))
    assert max(exact.ppn, filmed.ppn) < 60
    assert exact.pelvic_tilt_error < 1.5 < filmed.pelvic_tilt_error
    assert exact.feedback == "The pelvis tilts sideways by 3°; level the hips."
    assert filmed.feedback == ""


def test_more_sway_is_never_steadier():
    sways = [stand(TIME, side_lean=size * np.sin(4 * TIME)) for size in (1, 3, 6)]
    found = [measure(sense(TIME, joints)) for joints in sways]
    assert [row.repetitions for row in found] == [0, 0, 0]
    assert found[0].cme > found[1].cme > found[2].cme


def test_reaching_for_the_phone_is_neither_a_repetition_nor_the_end_of_a_hold():
    time = clock(40)
    reach = swing(time, 1, start=1) + swing(time, 1, start=36)
    found = measure(sense(time, stand(time, lean=50 * reach, pelvic_tilt=8 * (1 - reach))))
    assert (found.repetitions, found.pelvic_tilt) == pytest.approx((0, 8), abs=0.3)
    arms = (5 + 150 * swing(time, 4, start=15),) * 2
    assert (
        measure(sense(time, stand(time, lean=50 * reach, arms=arms, forearms=arms))).repetitions
        == 4
    )


@pytest.mark.parametrize("film", [sense, shoot])
def test_small_moves_count_in_a_named_exercise(film):
    raised = {name: point - np.outer(0.15 * FIVE, [0, 1, 0]) for name, point in stand(TIME).items()}
    assert measure(film(TIME, raised, exercise="calf raise")).repetitions == 5
    assert (
        measure(film(TIME, stand(TIME, shrug=(0.12 * FIVE,) * 2), exercise="shrug")).repetitions
        == 5
    )


def test_a_pause_at_the_top_is_timed_apart():
    time = clock(26)
    depth = np.interp(time % 13, [1, 2, 10, 11], [0, 1, 1, 0])
    each = postureops.repetitions(shoot(time, squat(time, depth), around=70))
    tempo = each[["out_seconds", "top_seconds", "back_seconds"]]
    np.testing.assert_allclose(tempo, [[1, 8, 1]] * 2, atol=0.25)


@pytest.mark.parametrize("film", [sense, shoot])
def test_turning_between_sets_is_not_unsteadiness(film):
    time = clock(28)
    joints = squat(time, swing(time, 4) + swing(time, 4, start=16))
    found = measure(film(time, turn(joints, "y", np.interp(time, [12, 14], [0, 90])[:, None])))
    assert found.repetitions == 8
    assert found.cme > 80


def test_a_profile_does_not_fit_a_body_that_does_something_else():
    moving = {"squat": {"motion": "repetitions", "trunk_thigh": 120}}
    still = measure(sense(TIME, stand(TIME), exercise="squat"), profiles=moving)
    folded = measure(sense(TIME, squat(TIME, FIVE), exercise="spinal_flexion"))
    lying = measure(sense(TIME, turn(stand(TIME, lean=25), "z", 80)))
    assert [row.feedback for row in (still, folded, lying)] == ["", "", ""]
    assert "sae needs repetitions, as the profile of “squat” says" in still.missing
    assert "sae needs a hold" in folded.missing


def test_small_moves_around_one_large_gesture_are_no_repetitions():
    lifts = 6 * swing(TIME, 2) + 55 * swing(TIME, 1, start=6)
    found = measure(sense(TIME, stand(TIME, forearms=(10 + 2 * lifts, 10)), exercise="stand"))
    assert found.repetitions == 0
