import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import postureops
from helpers import film
from postureops.skeleton.joints import get_opposite
from postureops.vocabulary import INDICATORS

FAULTY = {
    "slouch": 10,
    "shrug": 0.04,
    "sway": 1,
    "tilt": 3,
    "knees_in": 0.06,
    "feet_aside": 0.1,
    "bend": 8,
}
VIEWS = st.sampled_from(["front", "side", "3d"])


def measure(take, **options):
    return postureops.indicators(take, **options).iloc[0]


def numbers(take):
    return postureops.indicators(take).select_dtypes("number").sort_index(axis=1)


@pytest.mark.parametrize("view", ["front", "back", "3d"])
@pytest.mark.parametrize("seed", range(6))
def test_tilt_and_breathing_are_recovered_through_pose_tool_noise(view, seed):
    tilt, breaths = 1.5 * seed, 8 + 5.3 * seed
    found = measure(film(view, noise=0.015, seed=seed, tilt=tilt, breaths=breaths, sway=0.5))
    assert found.pelvic_tilt == pytest.approx(tilt, abs=1)
    assert found.breathing_rate == pytest.approx(breaths, abs=1)


@pytest.mark.parametrize(
    ("indicator", "fault", "sizes"),
    [
        ("sae", "slouch", (0, 10, 20)),
        ("sae", "bend", (0, 10, 20)),
        ("sgsp", "shrug", (0, 0.05, 0.1)),
        ("cme", "sway", (0, 1, 2)),
        ("ppn", "tilt", (0, 3, 6)),
        ("lbjas", "knees_in", (0, 0.07, 0.14)),
        ("ffwd", "feet_aside", (0, 0.1, 0.2)),
        ("brc", "breaths", (14, 25, 32)),
        ("brc", "unevenness", (0, 0.3, 0.45)),
    ],
)
def test_each_indicator_falls_as_its_own_fault_grows(indicator, fault, sizes):
    found = pd.DataFrame([measure(film("3d", **{fault: size}))[list(INDICATORS)] for size in sizes])
    assert (found[indicator].diff().dropna() < -8).all()
    others = found.drop(columns=indicator)
    assert (others.max() - others.min() < 12).all()


@settings(max_examples=15)
@given(VIEWS, st.floats(0.01, 100), st.floats(-1000, 1000), st.booleans())
def test_translation_scale_and_mirroring_change_nothing(view, scale, shift, mirror):
    take = film(view, seconds=20, **FAULTY).drop(columns="view")
    moved = take.assign(
        **{name: take[name] * scale + shift for name in take.filter(regex="_[xyz]$")}
    )
    if mirror:
        moved = moved.assign(**{name: -moved[name] for name in take.filter(regex="_x$")}).rename(
            columns=get_opposite
        )
    found = numbers(moved)
    found = found.rename(columns=get_opposite).sort_index(axis=1) if mirror else found
    pd.testing.assert_frame_equal(found, numbers(take), atol=1e-3)


@settings(max_examples=15)
@given(VIEWS, st.floats(15, 120))
def test_the_frame_rate_changes_nothing(view, fps):
    found, usual = (numbers(film(view, fps=rate, noise=0, **FAULTY)) for rate in (fps, 30))
    pd.testing.assert_frame_equal(found[list(INDICATORS)], usual[list(INDICATORS)], atol=2)


def test_a_variable_frame_rate_keeps_the_timing():
    take = film(fps=60, breaths=12)
    assert measure(take[(take.time > 12) | (take.index % 4 == 0)]).breathing_rate == pytest.approx(
        12, abs=0.5
    )


def test_each_view_gives_what_it_can_see_and_views_merge():
    front, side = (film(view, **FAULTY) for view in ("front", "side"))
    for take in (front, side):
        assert measure(take.drop(columns="view")).view == take.view[0]
    assert measure(front).missing.startswith("sae needs the whole body filmed from the side")
    assert measure(side)[["ppn", "lbjas", "ffwd"]].isna().all()
    both = measure(pd.concat([front, side]))
    assert both.view == "front+side"
    assert both[list(INDICATORS)].notna().all()
    assert (both.sae, both.ppn) == pytest.approx((measure(side).sae, measure(front).ppn), abs=0.01)


def test_facing_left_or_right_reads_the_same_without_the_feet():
    take = film("side", bend=30).filter(regex="^(?!.*ankle)")
    turned = take.assign(**{name: -take[name] for name in take.filter(regex="_x$")})
    assert [measure(rows).trunk_thigh_angle for rows in (take, turned)] == pytest.approx(
        [30, 30], abs=0.5
    )


@pytest.mark.parametrize("frames", [1, 2, 20, 200])
def test_a_short_clip_with_unseen_legs_gives_what_there_is(frames):
    found = measure(
        film(tilt=4)[100 : 100 + frames].assign(left_knee_conf=0.1, right_knee_conf=0.1)
    )
    assert found.ppn == pytest.approx(60, abs=25)
    assert found[["lbjas", "brc"]].isna().all()
    assert "brc needs the shoulders held in view for 15 s" in found.missing


def test_nothing_is_smoothed_across_a_long_gap():
    take = film(noise=0, breath_depth=0)
    take.loc[take.time > 12, take.filter(regex="_x$").columns] += 30
    assert measure(take[~take.time.between(11, 13)]).pelvis_sway < 1e-6


@pytest.mark.parametrize("seed", range(20))
def test_no_breathing_is_invented_from_noise(seed):
    take = film(seed=seed, breath_depth=0)
    drift = np.random.default_rng(seed).normal(0, 0.02, len(take)).cumsum()
    found = measure(take.assign(**{name: take[name] + drift for name in take.filter(regex="_y$")}))
    assert np.isnan(found.brc)


def test_phases_are_found():
    held, repeated = measure(film()), measure(film(repetitions=6))
    assert held[["entry_seconds", "hold_seconds", "exit_seconds"]].tolist() == pytest.approx(
        [2, 20, 2], abs=0.4
    )
    assert (held.repetitions, repeated.repetitions, repeated.hold_seconds) == (0, 6, 0)


def test_profiles_set_the_targets_and_feedback_gives_the_value():
    take = film("3d", bend=90, tilt=6)
    folded = measure(take.assign(exercise="Spinal flexion"))
    assert folded.sae > 95
    assert folded.feedback == "The pelvis tilts sideways by 6°; level the hips."
    assert measure(take.assign(exercise="spinal_extension")).feedback.startswith(
        "The trunk is 90° ahead of the line of the thighs; aim for 30° behind."
    )
    own = {"hinge": {"trunk_thigh": 80, "tolerances": {"pelvic_tilt": 20}}}
    assert measure(take.assign(exercise="hinge"), profiles=own)[
        ["sae", "ppn"]
    ].tolist() == pytest.approx([75, 70], abs=3)


def test_on_one_leg_the_pelvis_belongs_over_the_standing_foot():
    take = film("3d", feet_aside=-0.2)
    take[["right_ankle_y", "right_knee_y"]] -= 80
    assert measure(take.assign(exercise="single_limb_balance")).ffwd > 90
    assert measure(take).ffwd > 90
    assert measure(film("3d", feet_aside=-0.2)).ffwd < 60


def test_a_pictures_own_depth_is_not_taken_for_3d():
    take = film("3d").drop(columns="view")
    depths = take.filter(regex="_z$")
    assert measure(take).view == "3d"
    assert measure(take.assign(**(depths - 500) * 3)).view == "front"


def test_one_row_for_each_recording_and_frames_need_a_rate():
    takes = pd.concat([film(seconds=5).assign(recording=name, person="Ana") for name in "ba"])
    assert postureops.indicators(takes)[["person", "recording"]].to_numpy().tolist() == [
        ["Ana", "b"],
        ["Ana", "a"],
    ]
    assert postureops.indicators(takes[:0]).empty
    with pytest.raises(postureops.InputError, match="--fps"):
        postureops.indicators(takes.rename(columns={"time": "frame"}))


def test_clips_in_a_row_are_measured_apart():
    clips = pd.concat([film("3d", seconds=9, tilt=tilt) for tilt in (0, 8)])
    assert postureops.indicators(clips).pelvic_tilt.tolist() == pytest.approx([0, 8], abs=0.5)


def test_a_declared_3d_view_is_believed_wherever_the_hips_are():
    take = film("3d", slouch=20)
    moved = take.assign(**(take.filter(regex="_z$") - 500))
    assert measure(moved).view == "3d"
    assert measure(moved).sae == pytest.approx(measure(take).sae)


@pytest.mark.parametrize("name", ["Left", "right", "left side", "Sagittal"])
def test_a_declared_side_view_is_believed_in_any_spelling(name):
    assert measure(film("front").assign(view=name)).view == "side"
