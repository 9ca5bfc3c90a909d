"""The real networks, on small clips."""

import json

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

import postureops
from postureops import InputError, IntegrityError
from postureops.vision.blazepose import Region
from postureops.vision.weights import DETECTOR, LANDMARKS, load_weights
from sites import invoke
from videos import NOSE, TIMES, scene, write_video


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_video(
        tmp_path_factory.mktemp("pair") / "pair.mp4", [scene(20 + 5 * n, 500) for n in range(6)]
    )


def test_a_phones_sideways_hevc_comes_out_upright_with_its_own_times_and_date(tmp_path):
    taken = {"com.apple.quicktime.creationdate": "2026-03-14T23:30:00-0800"}
    table = postureops.read(
        write_video(tmp_path / "IMG_4821.MOV", [scene(300)] * 6, "hevc", -90, taken)
    )
    assert table.time.tolist() == pytest.approx(TIMES, abs=0.002)
    np.testing.assert_allclose(table[["nose_x", "nose_y"]] - NOSE, [[300, 100]] * 6, atol=12)
    assert set(table.date) == {"2026-03-14"}
    assert 0.15 < (table.left_shoulder_world_x - table.right_shoulder_world_x).median() < 0.5


def test_legs_that_are_only_guessed_give_no_indicator(pair):
    table = postureops.read(pair, tracks={"1": ""})
    assert table.left_knee_x.notna().all()
    assert postureops.indicators(table)[["lbjas", "ffwd"]].isna().all(axis=None)


def test_everybody_in_view_gets_a_track(pair):
    noses = postureops.read(pair).groupby("track").nose_x
    assert noses.size().tolist() == [6, 6]
    assert noses.first().tolist() == pytest.approx([20 + NOSE[0], 500 + NOSE[0]], abs=12)


def test_a_photo_honours_its_orientation(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    scene(300).rotate(90, expand=True).save(tmp_path / "photo.jpg", exif=exif)
    table = postureops.read(tmp_path / "photo.jpg")
    np.testing.assert_allclose(table[["nose_x", "nose_y"]] - NOSE, [[300, 100]], atol=12)
    assert "time" not in table


def test_an_annotated_copy_keeps_the_timing_and_shows_the_skeleton(pair, posture_model, tmp_path):
    posture_model.save(tmp_path)
    invoke("predict", tmp_path, pair, "--annotate", tmp_path / "out.mp4")
    with av.open(str(tmp_path / "out.mp4")) as video:
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(TIMES, abs=0.002)
    assert (
        np.abs(frames[0].to_ndarray(format="rgb24") - np.asarray(scene(20, 500), int)).max(2) > 80
    ).sum() > 1000


def test_inspect_lists_the_tracks_and_draws_them(pair, tmp_path):
    found = json.loads(invoke("inspect", pair, "--json", "--picture", tmp_path / "p.png").stdout)
    assert (found["format"], found["tracks"], found["image_size"]) == (
        "video",
        {"1": 6, "2": 6},
        [800, 400],
    )
    assert Image.open(tmp_path / "p.png").size == (800, 400)


@pytest.mark.parametrize("name", ["broken.mp4", "broken.jpg"])
def test_a_broken_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("#EXTM3U\nnot a picture")
    with pytest.raises(InputError, match=f"{name}: it is not a readable"):
        postureops.read(tmp_path / name)


def test_an_empty_room_and_wrong_model_files_are_refused(tmp_path):
    scene().save(tmp_path / "room.png")
    with pytest.raises(InputError, match="nobody was found"):
        postureops.read(tmp_path / "room.png")
    with pytest.raises(InputError, match="lacks pose_detection"):
        postureops.read(tmp_path / "room.png", pose_models=tmp_path)
    for name in (DETECTOR, LANDMARKS):
        (tmp_path / name).write_bytes(b"other")
    with pytest.raises(IntegrityError, match="not the pose model"):
        load_weights(str(tmp_path))


def test_a_title_that_is_not_utf8_is_no_obstacle(tmp_path):
    clip = write_video(tmp_path / "clip.mp4", [scene(300)] * 6, metadata={"title": "Jos?"})
    clip.write_bytes(clip.read_bytes().replace(b"Jos?", "José".encode("latin-1")))
    assert len(postureops.read(clip)) == 6


def test_an_unknown_codec_is_named(pair, tmp_path):
    content = pair.read_bytes().replace(b"avc1", b"zzzz").replace(b"avcC", b"free")
    (tmp_path / "odd.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"odd\.mp4: its codec is unknown"):
        postureops.read(tmp_path / "odd.mp4")


def test_slow_motion_gets_its_real_times(pair, tmp_path):
    rate = 5 / TIMES[-1]
    for fps, slowdown in ((None, 1), (5, 1), (10, 1), (4 * rate, 4)):
        times = postureops.read(pair, fps=fps, tracks={"1": ""}).time
        assert times.tolist() == pytest.approx(np.divide(TIMES, slowdown), abs=0.002)
    noted = {"com.android.capture.fps": "240.000000"}
    table = postureops.read(write_video(tmp_path / "slow.mp4", [scene(300)] * 6, metadata=noted))
    assert table.time.max() == pytest.approx(5 / 240, abs=0.001)


def test_a_crop_beyond_the_picture_repeats_its_edge():
    picture = Image.fromarray(np.tile(np.array([60, 120, 180, 240], np.uint8), (4, 1))).convert(
        "RGB"
    )
    square = 255 * Region(2 + 2j, 8).crop_repeating_edge(picture, 8)[0, ..., 0]
    np.testing.assert_allclose(square, [[60, 60, 60, 120, 180, 240, 240, 240]] * 8, atol=0.01)
