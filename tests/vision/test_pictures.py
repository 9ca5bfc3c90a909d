"""A video's pictures come out as a player would show them, and all of them."""

from fractions import Fraction

import av
import numpy as np
import pytest

from postureops import InputError
from postureops.vision.pictures import open_video

# A red mark in the top left corner of a grey picture.
PICTURE = np.full((48, 64, 3), 100, np.uint8)
PICTURE[:16, :16] = 255, 0, 0


def write(path, pictures, prepare=lambda stream: None, sound_seconds=0):
    with av.open(str(path), "w", options={"movflags": "faststart"}) as video:
        stream = video.add_stream("h264", 30, {"bf": "3", "b_strategy": "0"})
        stream.height, stream.width = pictures[0].shape[:2]
        prepare(stream)
        sound = video.add_stream("aac", 8000, layout="mono") if sound_seconds else None
        for picture in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode(None))
        if sound:
            silence = np.zeros((1, 8000 * sound_seconds), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            frame.sample_rate, frame.pts = 8000, 0
            video.mux([*sound.encode(frame), *sound.encode(None)])
    return path


def read(path):
    with open_video(path) as footage:
        return list(footage.pictures)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("flip", [{}, {"hflip": True}, {"vflip": True}])
def test_rotation_and_mirror_flags_are_honoured(tmp_path, degrees, flip):
    path = write(
        tmp_path / "a.mp4", [PICTURE] * 2, lambda s: s.set_display_rotation(degrees, **flip)
    )
    shown = np.rot90(PICTURE, degrees // 90)
    shown = shown[:, ::-1] if "hflip" in flip else shown[::-1] if flip else shown
    assert np.abs(np.asarray(read(path)[0].image, int) - shown).mean() < 5


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    assert read(write(tmp_path / "a.mp4", [PICTURE] * 2, widen))[0].image.size == (48, 96)


def test_an_avi_with_b_frames_keeps_every_frame_in_order(tmp_path):
    pictures = read(write(tmp_path / "a.avi", [np.full_like(PICTURE, 8 * n) for n in range(30)]))
    assert [picture.time for picture in pictures] == pytest.approx(np.arange(30) / 30)
    greys = [np.mean(picture.image) for picture in pictures]
    assert greys == pytest.approx(8 * np.arange(30), abs=3.9)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_video_that_is_cut_short_is_refused(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 255, (90, 48, 64, 3), np.uint8)
    path = write(tmp_path / name, noise)
    assert len(read(path)) == 90
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut short or damaged: only 1\.\d s of its 3\.0 s"):
        read(path)


def test_sound_that_outlasts_the_pictures_is_no_damage(tmp_path):
    assert len(read(write(tmp_path / "a.mp4", [PICTURE] * 10, sound_seconds=3))) == 10
