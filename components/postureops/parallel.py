"""Work that comes in shards: here one after another, or on whatever cluster a flow has joined.

A shard's function takes values and returns values. It touches no workspace.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import starmap
from typing import Any, TypeVar

from postureops import progress

T = TypeVar("T")
Mapper = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]], int], Iterator[Any]]
_mapper: ContextVar[Mapper | None] = ContextVar("mapper", default=None)


def spread(
    job: str,
    work: Callable[..., T],
    shards: Iterable[tuple[Any, ...]],
    total: int,
    together: int = 1,
) -> Iterator[T]:
    """`work(*shard)` for each shard, in order. Few are in memory at a time.

    A cluster takes small shards `together`, since each of its tasks costs a fifth of a second.
    """
    if total:
        progress.report(job, 0, total)
    mapper = _mapper.get()
    for done, outcome in enumerate(
        mapper(work, shards, together) if mapper else starmap(work, shards), 1
    ):
        progress.report(job, done, total)
        yield outcome


def is_spread() -> bool:
    return _mapper.get() is not None


@contextmanager
def spreading(mapper: Mapper) -> Iterator[None]:
    token = _mapper.set(mapper)
    try:
        yield
    finally:
        _mapper.reset(token)
