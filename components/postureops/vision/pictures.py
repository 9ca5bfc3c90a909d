"""Videos and photos as upright pictures, each with its own time."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL import ExifTags, Image, ImageOps

from postureops.errors import InputError

MAX_SECONDS = 4 * 3600
MAX_PIXELS = 2**26
_MAX_FPS = 32  # slow motion has more frames than posture needs
_MAY_LACK_SECONDS, _MAY_LACK_SHARE = 0.25, 0.01  # of a video's stated length
_CONTAINERS = "mov,matroska,avi,gif,mpegts"  # not playlists, which would open other files
# By the signs of a display matrix's a, b, c and d: a point (x, y) is shown at (ax + cy, bx + dy).
_TURNS = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


@dataclass(frozen=True)
class Picture:
    number: int
    time: float
    image: Image.Image


@dataclass(frozen=True)
class Footage:
    pictures: Iterator[Picture]
    seconds: float | None  # None for a photo
    recorded: str | None
    captured_fps: float | None = None  # where the camera has noted it


@contextmanager
def open_photo(path: Path) -> Iterator[Footage]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as photo:
            _check_pixels(*photo.size)
            taken = str(
                photo.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
            )
            image = ImageOps.exif_transpose(photo).convert("RGB")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"it is not a readable photo: {error}") from None
    yield Footage(iter([Picture(0, 0.0, image)]), None, _to_moment(taken.replace(":", "-", 2)))


@contextmanager
def open_video(path: Path) -> Iterator[Footage]:
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"format_whitelist": _CONTAINERS}) as video,
        ):
            if not video.streams.video or video.metadata.get("major_brand") in ("heic", "mif1"):
                raise InputError("it has no video in it; a HEIC photo must be saved as JPEG")
            stream, seconds = video.streams.video[0], (video.duration or 0) / av.time_base
            if seconds > MAX_SECONDS:
                raise InputError(f"it lasts over {MAX_SECONDS // 3600} hours, which is the limit")
            if not (codec := stream.codec_context):
                raise InputError("its codec is unknown; save it as H.264 in MP4")
            _check_pixels(round(codec.width * _get_pixel_shape(stream)), codec.height)
            codec.thread_type = "AUTO"
            # The first is the phone's own clock; the second is in UTC. Repeats are joined by ";".
            local, utc = (
                video.metadata.get(key, "").partition(";")[0]
                for key in ("com.apple.quicktime.creationdate", "creation_time")
            )
            captured = re.match(r"\d+(\.\d+)?", video.metadata.get("com.android.capture.fps", ""))
            yield Footage(
                _list_pictures(video, stream),
                seconds,
                _to_moment(local[:19]) or _to_moment(utc),
                float(captured[0]) if captured else None,
            )
    except av.FFmpegError as error:
        raise InputError(
            f"it is not a readable video, or it is cut short: {error.strerror}"
        ) from None


def shrink(image: Image.Image, side: int) -> Image.Image:
    """A copy that fits a square, and is never larger."""
    box = (min(side, max(image.size)),) * 2
    return ImageOps.contain(image, box, Image.Resampling.BILINEAR)


def _list_pictures(video: InputContainer, stream: av.VideoStream) -> Iterator[Picture]:
    """Yield at most `_MAX_FPS` pictures a second, as a player would show them."""
    start, tick = None, -1
    for number, (time, frame) in enumerate(_time_frames(video, stream)):
        start = time if start is None else start
        if (now := round((time - start) * _MAX_FPS)) > tick:
            tick = now
            yield Picture(number, time - start, _to_image(frame, _get_pixel_shape(stream)))


def _time_frames(
    video: InputContainer, stream: av.VideoStream
) -> Iterator[tuple[float, av.VideoFrame]]:
    """AVI stores no times for showing its frames, so with B-frames only those for decoding rise."""
    step, stamp = stream.time_base or Fraction(1), -1
    for frame in _decode_whole(video, stream):
        if video.format.name == "avi":
            stamp = stamp + (frame.duration or 1) if frame.dts is None else frame.dts
            yield float(stamp * step), frame
        elif frame.time is None:
            raise InputError("its frames have no times; save it as MP4")
        else:
            yield frame.time, frame


def _decode_whole(video: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """Decode a stream, and raise if the file ends before its header says that it should."""
    promised = (video.duration or 0) / av.time_base
    if video.format.name == "avi":  # its duration is worked out from the file's size
        promised = float(stream.frames * (stream.time_base or 0))
    reached, is_broken = 0.0, False
    try:
        for packet in video.demux():  # sound may outlast the pictures
            if packet.pts is not None and packet.time_base:
                reached = max(
                    reached, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                )
            if packet.stream is stream:
                yield from stream.decode(packet)
    except av.InvalidDataError:
        is_broken = True
    if is_broken or promised - reached > _MAY_LACK_SECONDS + _MAY_LACK_SHARE * promised:
        raise InputError(
            f"it is cut short or damaged: only {reached:.1f} s of its {promised:.1f} s can be "
            "read; copy it again, or trim it to that part in a video editor"
        )


def _get_pixel_shape(stream: av.VideoStream) -> float:
    """How many times as wide as high a pixel is."""
    return float(stream.sample_aspect_ratio or 1)


def _to_image(frame: av.VideoFrame, pixel_shape: float) -> Image.Image:
    width = max(round(frame.width * pixel_shape), 1)
    image = Image.fromarray(frame.to_ndarray(format="rgb24", width=width))
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return image
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    signs = tuple(np.round(corner / max(np.abs(corner).max(), 1)).astype(int).tolist())
    return image.transpose(_TURNS[signs]) if signs in _TURNS else image


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"it has {width} by {height} pixels, and the limit is {MAX_PIXELS // 10**6} million"
        )


def _to_moment(text: str) -> str | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.isoformat() if 2000 < moment.year < 3000 else None  # an unset clock
