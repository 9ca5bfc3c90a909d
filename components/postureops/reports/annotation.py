"""A copy of a video or photo with each skeleton, its class, and the joints that decided it."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from postureops import progress
from postureops.errors import InputError
from postureops.files import replacing, write_atomically
from postureops.posture import episodes
from postureops.posture.features import read_joints
from postureops.posture.model import PostureModel
from postureops.readers.video import open_footage
from postureops.reports.skeletons import draw_body
from postureops.vision.encoding import write_video
from postureops.vision.pictures import Footage, Picture

_SMOOTHING_SECONDS = 1.0


def annotate(
    source: Path, out: Path, table: pd.DataFrame, model: PostureModel, mirrored: bool
) -> None:
    """`table` is what was read from `source`. Where the model abstains, no class is shown."""
    said = model.predict(table)
    if "time" in table:
        for rows in table.groupby(table.get("track", np.zeros(len(table)))).groups.values():
            said.loc[rows] = episodes.smooth(
                said.loc[rows], table["time"][rows].to_numpy(), _SMOOTHING_SECONDS
            )
    captions = (said["label"].astype(str) + said["confidence"].map(" {:.0%}".format)).mask(
        said["abstain"], "unsure"
    )
    captions = captions + " (simulated model)" * model.fitted.simulated
    joints = read_joints(table, model.settings.min_confidence).double().numpy()
    heat = model.weigh_joints(table)
    frames = table.groupby(table.get("frame", np.zeros(len(table)))).indices

    def draw(number: int, image: Image.Image) -> Image.Image:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else image
        for row in frames.get(number, ()):
            draw_body(image, joints[row], captions.iloc[row], heat[row])
        return image

    with open_footage(source) as footage:
        if out.suffix.lower() != (wanted := ".png" if footage.seconds is None else ".mp4"):
            raise InputError(f"{out}: the annotated copy of {source.name} is a {wanted} file")
        if footage.seconds is None:
            draw(0, next(footage.pictures).image).save(content := io.BytesIO(), "png")
            write_atomically(out, content.getvalue())
        else:
            with replacing(out) as partial:
                write_video(partial, _draw_frames(footage, draw))


def _draw_frames(
    footage: Footage, draw: Callable[[int, Image.Image], Image.Image]
) -> Iterator[Picture]:
    for picture in footage.pictures:
        progress.report("Annotating", int(picture.time), int(footage.seconds or 0) + 1)
        yield replace(picture, image=draw(picture.number, picture.image))
