"""Following people from frame to frame by where they are, since pose tools reorder them."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from postureops.errors import InputError
from postureops.tables import Flags, Floats, Ints, compute_mean

ANCHORS = (
    "nose",
    *(f"{s}_{part}" for part in ("shoulder", "hip", "knee") for s in ("left", "right")),
)
MAX_PEOPLE = 100

_STEP = 0.6  # how far a body may move between frames, in its own sizes
_RETURN = 1.0  # how far from where it vanished it may come back
_BRIEF = 0.1  # of the longest track
_PAIRS_AT_ONCE = 200_000


def assign_tracks(points: Floats, frames: Floats) -> Ints:
    """A track for each body of (bodies, anchors, 2), numbered from 1.

    Lasting tracks come first, from left to right.
    """
    _, frame, crowd = np.unique(frames, return_inverse=True, return_counts=True)
    if crowd.max() == 1:
        return np.ones(len(frames), np.intp)
    if crowd.max() > MAX_PEOPLE:
        raise InputError(f"a frame holds {crowd.max()} people, and the limit is {MAX_PEOPLE}")
    order = np.argsort(frame, kind="stable")
    bodies = (points[order, :, 0] + 1j * points[order, :, 1]).astype(np.complex64)
    tracks = _join_pieces(bodies, frame[order], _link_neighbours(bodies, frame[order], crowd))
    across = pd.Series(compute_mean(bodies.real)).groupby(tracks).median().to_numpy()
    ranks = np.argsort(np.lexsort((across, ~find_lasting(np.bincount(tracks)))))
    return np.asarray(ranks[tracks] + 1)[np.argsort(order)]


def find_lasting(lengths: Ints) -> Flags:
    """Which tracks are people who stay, rather than passers-by or false detections."""
    return np.asarray(lengths > _BRIEF * lengths.max())


def _get_sizes(bodies: np.ndarray) -> np.ndarray:
    return np.asarray(2 * compute_mean(np.abs(bodies - compute_mean(bodies)[..., None])) + 1e-9)


def _link_neighbours(bodies: np.ndarray, frame: Ints, crowd: Ints) -> Ints:
    """Pieces of track: bodies in consecutive frames that are each other's nearest."""
    slots = np.arange(crowd.max())
    table = np.where(slots < crowd[:, None], (crowd.cumsum() - crowd)[:, None] + slots, -1)
    padded = np.vstack([bodies, np.full_like(bodies[:1], np.nan)])
    sizes, links = _get_sizes(padded), []
    step = max(_PAIRS_AT_ONCE // len(slots) ** 2, 1)
    for start in range(0, max(len(table) - 1, 1), step):
        part = table[start : start + step + 1]
        before, after = part[:-1], part[1:]
        gaps = np.nan_to_num(
            compute_mean(np.abs(padded[before][:, :, None] - padded[after][:, None])), nan=np.inf
        )
        nearest = (gaps.argmin(2)[..., None] == slots) & (gaps.argmin(1)[:, None] == slots[:, None])
        row, first, second = np.nonzero(nearest & (gaps < _STEP * sizes[before][..., None]))
        links.append([before[row, first], after[row, second]])
    ends: Ints = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(frame), len(frame)))
    return np.asarray(pd.factorize(connected_components(graph, directed=False)[1])[0])


def _join_pieces(bodies: np.ndarray, frame: Ints, pieces: Ints) -> Ints:
    """Give each piece to the absent person who was last seen nearest to where it starts."""
    firsts = np.unique(pieces, return_index=True)[1]
    lasts = len(pieces) - 1 - np.unique(pieces[::-1], return_index=True)[1]
    sizes = _get_sizes(bodies)
    ends, tracks = np.empty(0, np.intp), []
    for first, last in zip(firsts, lasts, strict=True):
        gaps = compute_mean(np.abs(bodies[ends] - bodies[first])) / np.fmax(
            sizes[ends], sizes[first]
        )
        gaps = np.where((frame[ends] < frame[first]) & (gaps < _RETURN), gaps, np.inf)
        track = int(np.append(gaps, _RETURN).argmin())
        ends = np.concatenate([ends[:track], [last], ends[track + 1 :]])
        tracks.append(track)
    return np.array(tracks)[pieces]
