"""Drawing skeletons: in a terminal, in a picture, and over a video's frames."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from postureops.skeleton.joints import BONES, JOINTS
from postureops.tables import Floats

_SIDE_COLOURS = {"left": "#ff9f1c", "right": "#2ec4f6"}
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_MARGIN = 0.08


def draw_body(
    image: Image.Image, joints: Floats, caption: str = "", heat: Floats | None = None
) -> None:
    """Draw (18, 2) joints, the left side orange. `heat`, from 0 to 1, glows red around each."""
    pen, seen = ImageDraw.Draw(image, "RGBA"), np.isfinite(joints[:, 0])
    if not seen.any():
        return
    size = float(np.ptp(joints[seen], axis=0).max())
    for centre, glow in zip(
        joints[seen].tolist(), () if heat is None else heat[seen], strict=False
    ):
        for share in (1, 0.7, 0.4):
            pen.circle(centre, share * size * (0.03 + 0.06 * glow), (255, 30, 30, int(90 * glow)))
    for joint, parent in BONES:
        if seen[joint] and seen[parent]:
            colour = _SIDE_COLOURS.get(JOINTS[joint].partition("_")[0], "#8ac926")
            pen.line(joints[[joint, parent]].ravel().tolist(), colour, max(round(size / 100), 2))
    if caption:
        font = ImageFont.load_default(max(image.height // 28, 11))
        x, y = np.clip(
            [joints[seen, 0].mean(), joints[seen, 1].min() - size / 8],
            12,
            np.array(image.size) - 12,
        )
        pen.text((x, y), caption, "white", font, "mm", stroke_width=2, stroke_fill="black")


def fit_into(bodies: Floats, width: int, height: int) -> Floats:
    """Scale (bodies, 18, 2) to fill a picture, keeping their shape."""
    seen = bodies[np.isfinite(bodies[..., 0])] if np.isfinite(bodies).any() else np.zeros((1, 2))
    scale = (1 - 2 * _MARGIN) * (np.array([width, height]) / (np.ptp(seen, axis=0) + 1e-9)).min()
    return np.asarray((bodies - (seen.min(0) + seen.max(0)) / 2) * scale + [width / 2, height / 2])


def draw_text(bodies: Floats, captions: list[str], columns: int = 64, lines: int = 16) -> str:
    """The bodies in Braille dots, each with its caption above it."""
    image = Image.new("1", (2 * columns, 4 * lines))
    bodies, pen = fit_into(bodies, *image.size), ImageDraw.Draw(image)
    for body in bodies:
        for bone in BONES:
            if np.isfinite(ends := body[list(bone)]).all():
                pen.line(ends.ravel().tolist(), 1)
    codes = (np.asarray(image).reshape(lines, 4, columns, 2) * _DOTS[:, None]).sum((1, 3))
    text = [[chr(0x2800 + code) if code else " " for code in line] for line in codes.tolist()]
    for body, caption in zip(bodies, captions, strict=True):
        if len(seen := body[np.isfinite(body[:, 0])]):
            column = int(seen[seen[:, 1].argmin(), 0] // 2)
            line = max(int(seen[:, 1].min() // 4) - 1, 0)
            text[line][column : column + len(caption)] = caption
    return "\n".join("".join(line).rstrip() for line in text).strip("\n")
