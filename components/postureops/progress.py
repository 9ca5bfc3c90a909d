"""Long jobs report here, and whichever interface started them listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(job: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(job, done, total)


@contextmanager
def step(job: str) -> Iterator[None]:
    """Report a job that has no steps to count."""
    report(job, 0, 1)
    yield
    report(job, 1, 1)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def renamed(job: str | None) -> AbstractContextManager[None]:
    """Report the jobs inside under another name, or not at all."""
    outer = _listener.get()
    return listening(lambda _, done, total: outer(job, done, total) if outer and job else None)
