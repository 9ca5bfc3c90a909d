"""BlazePose's two networks: one finds people, and the other places 33 landmarks on one of them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image
from scipy.special import expit

from postureops.tables import Floats
from postureops.vision.weights import DETECTOR, LANDMARKS, load_weights

_DETECTOR_SIDE, _LANDMARK_SIDE = 224, 256
_LANDMARKS = 33  # six more follow; the first two of those frame the next picture
_MARGIN = 1.25
_MIN_SCORE = 0.5
_SAME_FACE = 0.3  # intersection over union
_REFINE_RADIUS = 3  # heat map cells


@dataclass(frozen=True)
class Region:
    """A square of the picture. Points are complex numbers; `side` runs along its top edge."""

    centre: complex
    side: complex

    @classmethod
    def around(cls, hips: complex, above: complex) -> "Region":
        return cls(hips, 2j * _MARGIN * (above - hips))

    def scale(self, factor: float) -> "Region":
        return Region(self.centre * factor, self.side * factor)

    def crop(self, picture: Image.Image, pixels: int) -> np.ndarray:
        """(1, pixels, pixels, 3), from 0 to 1, and black beyond the picture."""
        step, corner = self.side / pixels, self.to_picture(np.zeros(2))
        matrix = (step.real, -step.imag, corner.real, step.imag, step.real, corner.imag)
        square = picture.transform(
            (pixels, pixels), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )
        return np.asarray(square, np.float32)[None] * np.float32(1 / 255)

    def crop_repeating_edge(self, picture: Image.Image, pixels: int) -> np.ndarray:
        """Like `crop`, but beyond the picture its edge goes on, as the landmark network expects."""
        square, (width, height) = self.crop(picture, pixels), picture.size
        shares = ((np.arange(pixels) + 0.5) / pixels - 0.5).astype(np.float32)
        places = np.complex64(self.centre) + (shares + 1j * shares[:, None]) * np.complex64(
            self.side
        )
        x, y = places.real, places.imag
        for is_beyond, along, box in (
            (x < 0, y, (0, 0, 1, height)),
            (x >= width, y, (width - 1, 0, width, height)),
            (y < 0, x, (0, 0, width, 1)),
            (y >= height, x, (0, height - 1, width, height)),
        ):
            if is_beyond.any():
                edge = np.asarray(picture.crop(box), np.float32).reshape(-1, 3) / 255
                square[0, is_beyond] = edge.take(along[is_beyond].astype(int), 0, mode="clip")
        return square

    def to_picture(self, points: np.ndarray) -> Any:
        """From (..., 2) in shares of the square to points in the picture."""
        return self.centre + (points[..., 0] - 0.5 + 1j * (points[..., 1] - 0.5)) * self.side


@dataclass(frozen=True)
class Face:
    centre: complex
    size: float
    body: Region


@dataclass(frozen=True)
class Body:
    presence: float
    image: Floats  # (33, 4): x, y and relative depth in pixels, and visibility
    world: Floats  # (33, 3): metres from the hips' centre
    next_region: Region


class BlazePose:
    def __init__(self, folder: str | None) -> None:
        weights = load_weights(folder)
        self.detector, self.landmarks = (_Network(weights[name]) for name in (DETECTOR, LANDMARKS))
        grids = ((28, 2), (14, 2), (7, 6))  # cells across, and anchors in each
        self.anchors = np.concatenate(
            [((np.indices((n, n))[::-1].reshape(2, -1).T + 0.5) / n).repeat(k, 0) for n, k in grids]
        )

    def find_faces(self, picture: Image.Image, region: Region, floor: float) -> Iterator[Face]:
        """The detector sees a person by the face. Overlapping answers are averaged by score."""
        outputs = self.detector(2 * region.crop(picture, _DETECTOR_SIDE) - 1)
        scores = expit(outputs[len(self.anchors)].ravel())
        kept = np.flatnonzero(scores > floor)
        scores = scores[kept]
        found = outputs[12 * len(self.anchors)].reshape(-1, 6, 2)[kept] / _DETECTOR_SIDE
        found[:, [0, 2, 3]] += self.anchors[kept, None]
        while len(scores):
            low, high = found[:, 0] - found[:, 1] / 2, found[:, 0] + found[:, 1] / 2
            best, areas = scores.argmax(), found[:, 1].prod(1)
            shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(1)
            same = (shared > _SAME_FACE * (areas + areas[best] - shared)) | (
                np.arange(len(scores)) == best
            )
            mean = np.average(found[same], 0, scores[same])
            centre, _, hips, above = region.to_picture(mean[:4])
            yield Face(
                centre,
                mean[1, 0] * abs(region.side),
                Region.around(hips, above),
            )
            scores, found = scores[~same], found[~same]

    def measure_presence(self, picture: Image.Image, region: Region) -> float:
        """How sure it is of a body without the repeated edge, whose streaks can look like one."""
        return float(self.landmarks(region.crop(picture, _LANDMARK_SIDE))[1].item())

    def find_body(self, picture: Image.Image, region: Region) -> Body | None:
        outputs = self.landmarks(region.crop_repeating_edge(picture, _LANDMARK_SIDE))
        if (presence := outputs[1].item()) < _MIN_SCORE:
            return None
        raw = outputs[39 * 5].reshape(39, 5).astype(float)
        points = region.to_picture(_refine(raw[:, :2] / _LANDMARK_SIDE, outputs[64 * 64 * 39][0]))
        depth = raw[:, 2] * abs(region.side) / _LANDMARK_SIDE
        image = np.column_stack([points.real, points.imag, depth, expit(raw[:, 3])])
        x, y, z = outputs[39 * 3].reshape(39, 3).T
        turned = (x + 1j * y) * region.side / abs(region.side)
        world = np.column_stack([turned.real, turned.imag, z])
        return Body(
            presence,
            image[:_LANDMARKS],
            world[:_LANDMARKS],
            Region.around(*points[_LANDMARKS:][:2]),
        )


def _refine(points: Floats, heat: np.ndarray) -> Floats:
    """Move each point to the centre of its heat map nearby, where that is hot enough."""
    size, offsets = len(heat), np.arange(-_REFINE_RADIUS, _REFINE_RADIUS + 1)
    cells = (points * size).astype(int)
    columns, rows = cells[:, 0, None, None] + offsets, cells[:, 1, None, None] + offsets[:, None]
    inside = (columns >= 0) & (columns < size) & (rows >= 0) & (rows < size)
    weights = (
        expit(heat[rows % size, columns % size, np.arange(len(points))[:, None, None]]) * inside
    )
    centres = np.stack([(weights * columns).sum((1, 2)), (weights * rows).sum((1, 2))], 1)
    hot = (weights.max((1, 2)) >= _MIN_SCORE) & ((cells >= 0) & (cells < size)).all(1)
    return np.where(hot[:, None], centres / size / (weights.sum((1, 2))[:, None] + 1e-12), points)


class _Network:
    def __init__(self, weights: bytes) -> None:
        with _without_native_log():
            self.interpreter = Interpreter(
                model_content=weights, num_threads=min(os.cpu_count() or 1, 4)
            )
            self.interpreter.allocate_tensors()
        self.input = self.interpreter.get_input_details()[0]["index"]
        self.outputs = {
            int(o["shape"].prod()): o["index"] for o in self.interpreter.get_output_details()
        }

    def __call__(self, pixels: np.ndarray) -> dict[int, np.ndarray]:
        """Its outputs, by how many numbers each has."""
        self.interpreter.set_tensor(self.input, pixels)
        self.interpreter.invoke()
        return {size: self.interpreter.get_tensor(index) for size, index in self.outputs.items()}


@contextmanager
def _without_native_log() -> Iterator[None]:
    """The runtime announces itself on standard error, and has no switch for that."""
    sys.stderr.flush()
    original, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
        os.close(nowhere)
