"""Clips made from the public-domain portrait that Matplotlib ships."""

from fractions import Fraction

import av
import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image

PORTRAIT = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)).resize((256, 300))
NOSE = np.array([133, 112])
TIMES = [0, 0.04, 0.08, 0.2, 0.5, 0.54]


def scene(*lefts):
    picture = Image.new("RGB", (800, 400), "#556")
    for left in lefts:
        picture.paste(PORTRAIT, (left, 100))
    return picture


def write_video(path, pictures, codec="h264", rotation=0, metadata=None):
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as video:
        video.metadata.update(metadata or {})
        stream = video.add_stream(
            codec, 25, {"x265-params": "log-level=none"} if codec == "hevc" else {}
        )
        encoder = stream.codec_context
        encoder.time_base = Fraction(1, 1000)
        encoder.width, encoder.height = pictures[0].rotate(-rotation, expand=True).size
        if rotation:
            stream.set_display_rotation(rotation)
        for time, picture in zip(TIMES, pictures, strict=True):
            frame = av.VideoFrame.from_image(picture.rotate(-rotation, expand=True))
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            video.mux(stream.encode(frame))
        video.mux(stream.encode(None))
    return path
