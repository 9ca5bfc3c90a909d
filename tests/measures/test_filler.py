"""What a pose tool only guessed, or got the wrong way round, is not an observation."""

import numpy as np
import pandas as pd
import pytest

import postureops
from phones import SIZE, clock, measure, sense, shoot, squat, stand, swing
from postureops.skeleton.joints import get_opposite

TIME = clock(10)
SQUATS = squat(TIME, swing(TIME, 3))
LEGS = ["ppn", "lbjas", "ffwd"]


def read(table, folder, **options):
    table.to_csv(folder / "take.csv", index=False)
    return postureops.read(folder / "take.csv", **options)


@pytest.mark.parametrize("options", [{"image_size": (1080, 1000)}, {}])
def test_joints_clamped_to_the_edge_are_unseen_with_or_without_the_size(tmp_path, options):
    take = shoot(TIME, stand(TIME, pelvic_tilt=8))
    take = take.assign(**take.filter(regex="_y$").clip(upper=1000))
    found = measure(read(take, tmp_path, **options))
    assert found[LEGS].isna().all()
    assert measure(read(take.round(), tmp_path, **options).assign(time=TIME))[LEGS].isna().all()
    assert "ppn needs both hips and the legs in view" in found.missing


def test_joints_beyond_the_edge_are_unseen_and_keep_their_coordinates(tmp_path):
    take = shoot(TIME, stand(TIME))
    table = read(take, tmp_path, image_size=(SIZE[0], take.left_ankle_y.min() - 30))
    assert (table.left_ankle_conf == 0).all()
    assert table.left_ankle_y.tolist() == pytest.approx(take.left_ankle_y.tolist())
    assert measure(table)[["lbjas", "ffwd"]].isna().all()


def test_planted_feet_in_whole_pixels_are_no_edge():
    take = shoot(TIME, SQUATS)
    found = measure(take.assign(**take.filter(regex="_[xy]$").round(-1)))
    assert found[LEGS].notna().all()


def test_hips_behind_a_desk_are_not_believed():
    hidden = {
        f"{side}_{part}_conf": 0.1 for side in ("left", "right") for part in ("knee", "ankle")
    }
    found = measure(shoot(TIME, stand(TIME, pelvic_tilt=8)).assign(**hidden))
    assert found[["pelvic_tilt", "pelvic_tilt_error", "trunk_sway"]].isna().all()


@pytest.mark.parametrize("parts", ["_[xy]$", "(hip|knee|ankle)_[xy]$"])
def test_frames_with_swapped_sides_are_put_back(parts):
    take = shoot(TIME, stand(TIME, arms=(5 + 120 * swing(TIME, 3), 5)), around=170)
    names = [name for name in take.filter(regex=parts) if get_opposite(name) != name]
    swapped, frames = take.copy(), (np.arange(len(take)) // 7) % 4 == 0
    swapped.loc[frames, names] = take.loc[frames, list(map(get_opposite, names))].to_numpy()
    pd.testing.assert_frame_equal(postureops.indicators(swapped), postureops.indicators(take))


def test_a_joint_that_leaps_away_for_a_frame_is_no_movement():
    take = shoot(TIME, stand(TIME))
    take.loc[20::30, "left_wrist_y"] -= 500
    found = measure(take)
    assert found.repetitions == 0
    assert found.left_elbow_angle_range < 5


def recentre(take, origin):
    """Count z from the hips, and move x and y."""
    hips = (take.left_hip_z + take.right_hip_z) / 2
    take = take.assign(**take.filter(regex="_z$").sub(hips, axis=0))
    return take.assign(**(take.filter(regex="_[xy]$") + origin))


@pytest.mark.parametrize("origin", [0, 5, -5])
@pytest.mark.parametrize("mirror", [False, True])
def test_depth_is_told_by_its_bones_wherever_the_origin_is(tmp_path, origin, mirror):
    real = recentre(sense(TIME, SQUATS), origin)
    real = real.assign(**(1000 * real.filter(regex="_[xyz]$")))
    guessed = real.assign(**(2.5 * real.filter(regex="_z$")))
    found = [measure(read(take, tmp_path, mirror=mirror)) for take in (real, guessed)]
    assert [row["view"] for row in found] == ["3d", "front"]
    assert found[0].trunk_thigh_angle == pytest.approx(122, abs=4)


def test_a_templates_depth_is_no_depth():
    take = sense(TIME, stand(TIME, nod=20))
    jitter = np.random.default_rng(0).normal(0, 0.002, take.filter(regex="_[xy]$").shape)
    assert measure(take)["view"] == "3d"
    found = measure(take.assign(**(take.filter(regex="_[xy]$") + jitter)))
    assert found["view"] == "front"
    assert np.isnan(found.head_trunk_angle)


def test_blazeposes_own_depth_is_a_guess_even_where_it_looks_right():
    take = recentre(sense(TIME, SQUATS), 0)
    fingers = {f"left_pinky_{axis}": take[f"left_wrist_{axis}"] for axis in "xyz"}
    assert measure(take.assign(**fingers))["view"] == "front"


def test_legs_that_are_swapped_throughout_follow_the_shoulders():
    take = shoot(TIME, stand(TIME, knees_in=0.1, hips=(0, 30)))
    swapped = take.rename(columns={n: get_opposite(n) for n in take.filter(regex="hip|knee|ankle")})
    pd.testing.assert_frame_equal(postureops.indicators(swapped), postureops.indicators(take))
