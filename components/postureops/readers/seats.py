"""In a classroom, people are known by where they sit."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from postureops.errors import InputError
from postureops.readers.reading import Reading
from postureops.skeleton.points import to_points

_REACH = 0.06  # how far a head may be from its seat, as a share of the picture's longer side
_SHARED_FRAMES = 0.1  # two tracks that overlap by more are two people


def name_tracks(reading: Reading, seats: Mapping[str, Sequence[float]]) -> dict[str, str]:
    """Give each track the name of the seat nearest to its head. Seats are shares of the picture.

    Somebody who leaves and returns may have several tracks; a visitor's is left out.
    """
    if not reading.image_size:
        raise InputError("seats need the size of the picture; give --image-size")
    rows, size = reading.rows, np.array(reading.image_size)
    tracks = rows.get("track", pd.Series("1", rows.index))
    steps = rows.get("frame", rows.get("time", pd.Series(0, rows.index))).groupby(tracks).agg(set)
    heads = pd.DataFrame(to_points(rows, ["nose"], floor=0)[:, 0], rows.index).groupby(tracks)
    places, names = heads.median().dropna(), list(seats)
    gaps = np.linalg.norm(places.to_numpy()[:, None] - size * list(seats.values()), axis=2)
    chosen: dict[str, str] = {}
    for row in np.argsort(gaps.min(1)):
        track, name = str(places.index[row]), names[gaps[row].argmin()]
        taken = set().union(*(steps[other] for other in chosen if chosen[other] == name))
        is_free = len(steps[track] & taken) <= _SHARED_FRAMES * len(steps[track])
        if is_free and gaps[row].min() <= _REACH * size.max():
            chosen[track] = name
    if not chosen:
        raise InputError("nobody is at the named seats; if the camera has moved, name them again")
    return chosen
