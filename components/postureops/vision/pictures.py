"""Videos and photos as upright pictures, each with its own time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
from PIL import ExifTags, Image, ImageOps

from postureops.errors import InputError

MAX_SECONDS = 4 * 3600
MAX_PIXELS = 2**26
_MAX_FPS = 32  # slow motion has more frames than posture needs
_CONTAINERS = "mov,matroska,avi,gif,mpegts"  # not playlists, which would open other files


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
            _check_pixels(codec.width, codec.height)
            codec.thread_type = "AUTO"
            # The first is the phone's own clock; the second is in UTC. Repeats are joined by ";".
            local, utc = (
                video.metadata.get(key, "").partition(";")[0]
                for key in ("com.apple.quicktime.creationdate", "creation_time")
            )
            yield Footage(
                _turn_upright(video.decode(stream)),
                seconds,
                _to_moment(local[:19]) or _to_moment(utc),
            )
    except av.FFmpegError as error:
        raise InputError(f"it is not a readable video: {error.strerror}") from None


def shrink(image: Image.Image, side: int) -> Image.Image:
    """A copy that fits a square, and is never larger."""
    box = (min(side, max(image.size)),) * 2
    return ImageOps.contain(image, box, Image.Resampling.BILINEAR)


def _turn_upright(frames: Iterator[av.VideoFrame]) -> Iterator[Picture]:
    start, tick = None, -1
    for number, frame in enumerate(frames):
        if frame.time is None:
            raise InputError("its frames have no times; save it as MP4")
        start = frame.time if start is None else start
        if (now := round((frame.time - start) * _MAX_FPS)) > tick:
            tick, image = now, Image.fromarray(frame.to_ndarray(format="rgb24"))
            yield Picture(
                number,
                frame.time - start,
                image.rotate(frame.rotation, expand=True) if frame.rotation else image,
            )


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
