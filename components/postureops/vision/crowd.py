"""Everybody in view. BlazePose itself follows one person, so each gets a region of their own."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from PIL import Image

from postureops.vision.blazepose import BlazePose, Body, Face, Region

_SEARCH_SECONDS = 1.0
_RETRY_SECONDS = 0.2  # after somebody was lost, or while nobody is in view
_TILE_SHARES = (0.6, 0.33)  # of the longer side; the detector misses small faces
_FACE, _TRUNK = slice(0, 11), [0, 11, 12]
_TILE_PIXELS = 448
_FACE_SCORES = 0.5, 0.66  # in the whole picture, and in a tile, where more things look like faces
_SURE = 0.85  # the presence that a newcomer needs
_PRESENT = 0.1  # and that anybody needs to stay
_MEMORY = 64  # pictures


class Crowd:
    def __init__(self, pose: BlazePose) -> None:
        self.pose = pose
        self.bodies: list[Body] = []
        self.searched = -np.inf
        self.lost = False
        self.recent: deque[tuple[Image.Image, list[Body]]] = deque(maxlen=_MEMORY)

    def follow(self, picture: Image.Image, time: float) -> list[Body]:
        """The bodies in the next picture: those of the last one, and now and then new ones.

        A newcomer is followed backwards too, so the lists returned for recent pictures may grow.
        """
        before, self.bodies = self.bodies, []
        for body in before:
            _admit(self.pose.find_body(picture, body.next_region), self.bodies)
        self.lost |= len(self.bodies) < max(len(before), 1)
        if time - self.searched >= (_RETRY_SECONDS if self.lost else _SEARCH_SECONDS):
            self.searched, self.lost = time, False
            self.bodies = [body for body in self.bodies if self._is_real(picture, body, _PRESENT)]
            self._search(picture)
        self.recent.append((picture, self.bodies))
        return self.bodies

    def _search(self, picture: Image.Image) -> None:
        """Try every unclaimed face, and keep the best body for each."""
        faces = [face for face in self._find_faces(picture) if not self._is_claimed(face)]
        tries = [(body, face) for face in faces for body in self._try_face(picture, face)]
        for body, face in sorted(tries, key=lambda found: -_get_merit(found[0])):
            if not self._is_claimed(face) and _admit(body, self.bodies):
                self._look_back(body)

    def _find_faces(self, picture: Image.Image) -> Iterator[Face]:
        for tiles in _tile(*picture.size):
            shrink = max(int(abs(tiles[0].side) / _TILE_PIXELS), 1)
            small, floor = picture.reduce(shrink), _FACE_SCORES[len(tiles) > 1]
            for tile in tiles:
                for face in self.pose.find_faces(small, tile.scale(1 / shrink), floor):
                    yield Face(face.centre * shrink, face.size * shrink, face.body.scale(shrink))

    def _try_face(self, picture: Image.Image, face: Face) -> Iterator[Body]:
        """The detector often misjudges the lie of a small person, so upright is tried as well."""
        upright = Region.around(face.centre + 2.8j * face.size, face.centre - 0.8j * face.size)
        for region in (face.body, upright):
            rough = self.pose.find_body(picture, region)
            body = rough and self.pose.find_body(picture, rough.next_region)
            if body and _owns(body, face) and self._is_real(picture, body, _SURE):
                yield body

    def _is_real(self, picture: Image.Image, body: Body, presence: float) -> bool:
        return body.presence >= presence and (
            self.pose.measure_presence(picture, body.next_region) >= presence
        )

    def _is_claimed(self, face: Face) -> bool:
        return any(_owns(body, face) for body in self.bodies)

    def _look_back(self, body: Body) -> None:
        for picture, bodies in reversed(self.recent):
            earlier = self.pose.find_body(picture, body.next_region)
            if earlier is None or not _admit(earlier, bodies):
                return
            body = earlier


def _admit(body: Body | None, bodies: list[Body]) -> bool:
    """A region can drift onto a neighbour, who then stays with their own."""
    if body is None or any(_get_gap(body, other) < 0.5 for other in bodies):
        return False
    bodies.append(body)
    return True


def _tile(width: int, height: int) -> Iterator[list[Region]]:
    """The whole picture, then ever smaller overlapping squares."""
    longer = max(width, height)
    yield [Region(complex(width, height) / 2, longer)]
    for side in (share * longer for share in _TILE_SHARES):
        xs, ys = (
            np.linspace(side / 2, length - side / 2, int(np.ceil(1.4 * (length - side) / side)) + 1)
            if length > side
            else [length / 2]
            for length in (width, height)
        )
        yield [Region(complex(x, y), side) for x in xs for y in ys]


def _get_merit(body: Body) -> float:
    """Presence, with a slight preference for being upright."""
    return body.presence + 0.1 * body.next_region.side.real / abs(body.next_region.side)


def _owns(body: Body, face: Face) -> bool:
    return bool(abs(complex(*body.image[_FACE, :2].mean(0)) - face.centre) < 0.7 * face.size)


def _get_gap(one: Body, other: Body) -> float:
    """How far apart two heads and shoulders are, in their own size."""
    a, b = one.image[_TRUNK, :2], other.image[_TRUNK, :2]
    size = max(np.linalg.norm(points - points.mean(0), axis=1).mean() for points in (a, b))
    return float(
        min(np.linalg.norm(a[0] - b[0]), np.linalg.norm(a.mean(0) - b.mean(0))) / (size + 1e-9)
    )
