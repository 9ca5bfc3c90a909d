"""Writing pictures as a video that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from postureops.vision.pictures import Picture

_TICK = Fraction(1, 90_000)


def write_video(path: Path, pictures: Iterable[Picture], **encoder: str) -> None:
    """H.264 in MP4, with each picture at its own time and none of the original's metadata."""
    with av.open(str(path), "w", "mp4", options={"movflags": "faststart"}) as video:
        stream = video.add_stream("h264", 30, {"preset": "veryfast", **encoder})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.time_base = _TICK
        for picture in pictures:
            if not codec.is_open:
                codec.width, codec.height = (side // 2 * 2 for side in picture.image.size)
            frame = av.VideoFrame.from_ndarray(np.asarray(picture.image), "rgb24")
            frame.pts, frame.time_base = round(picture.time / _TICK), _TICK
            video.mux(stream.encode(frame))
        video.mux(stream.encode(None))
