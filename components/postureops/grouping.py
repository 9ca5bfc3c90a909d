"""Grouping plain values, where pandas would spend more on each group than the work takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

K = TypeVar("K")
T = TypeVar("T")


def gather(keys: Iterable[K], values: Iterable[T]) -> dict[K, list[T]]:
    """The values by their keys, both in order of appearance."""
    groups = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        groups[key].append(value)
    return dict(groups)


def pack(values: Iterable[T], sizes: Iterable[int], limit: int) -> Iterator[list[T]]:
    """Runs of values whose sizes add up to at most `limit`. A larger one is alone."""
    run, total = list[T](), 0
    for value, size in zip(values, sizes, strict=True):
        if run and total + size > limit:
            yield run
            run, total = [], 0
        run.append(value)
        total += size
    yield from [run] if run else ()
