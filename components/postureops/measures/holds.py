"""The stretch in which one pose is held. Poses are smoothed, with no gaps."""

import numpy as np

from postureops.measures.anatomy import get_length, measure_ease
from postureops.measures.signals import RATE, list_runs
from postureops.tables import Flags, Floats, compute_mean

NEAR = 0.3  # torso lengths that any joint may stray during a hold
_SETTLE = RATE // 2
_SHORTEST_HOLD = 3 * RATE // 2
_BLIP = 3 * RATE // 2  # a hold survives a shorter interruption
_MOSTLY = 0.75  # as long as this share of it is still


def find_hold(pose: Floats, is_present: Flags) -> slice:
    """The longest stay in one pose, unless another fairly long one takes more effort."""
    rows = np.flatnonzero(is_present)
    spans: list[slice] = []
    for row in rows[np.linspace(0, len(rows) - 1, 21).astype(int)[1:-1]]:
        if not any(span.start <= row < span.stop for span in spans):
            span = _find_still_span(pose, is_present, pose[row], row)
            spans.append(_find_still_span(pose, is_present, np.median(pose[span], 0), row))
    longest = max(spans, key=count_samples)
    if count_samples(longest) < min(_SHORTEST_HOLD, len(pose) * 2 // 3):
        return slice(0, 0)
    ease = measure_ease(pose)
    lasting = [
        span for span in spans if count_samples(span) >= max(count_samples(longest) / 5, 2 * RATE)
    ]
    hardest = min([longest, *lasting], key=lambda span: compute_mean(ease[span]).item())
    hold = hardest if ease[hardest].mean() < ease[longest].mean() - 0.15 else longest
    if count_samples(hold) <= 4 * _SETTLE:
        return hold
    # The body is still settling at the edge of a move.
    start = hold.start + _SETTLE if hold.start > 0 else 0
    return slice(start, hold.stop - _SETTLE if hold.stop < len(pose) else hold.stop)


def _find_still_span(pose: Floats, is_present: Flags, central: Floats, row: int) -> slice:
    """The samples around `row` in which every joint is near `central`."""
    is_near = is_present & (get_length(pose - central).max(1) < NEAR)
    is_near[row] = True
    bridged = is_near.copy()
    for gap in list_runs(~is_near):
        bridged[gap] = count_samples(gap) < _BLIP and gap.start > 0 and gap.stop < len(pose)
    strict, loose = (
        next(r for r in list_runs(flags) if row < r.stop) for flags in (is_near, bridged)
    )
    return loose if is_near[loose].mean() > _MOSTLY else strict


def count_samples(span: slice) -> int:
    return int(span.stop - span.start)
