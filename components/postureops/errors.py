"""The errors that postureops raises on purpose."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import format_exception


class PostureopsError(Exception):
    """A run broke or a check failed. The message is written for the user."""


class InputError(PostureopsError, ValueError):
    """A file, table, setting or argument cannot be used. Nothing was changed."""


class UnknownError(InputError):
    """There is no such thing, or none that this user may see."""


class ConflictError(InputError):
    """It could have been done, but something has happened since."""


class DivergenceError(PostureopsError):
    """Training ran off to infinity."""


class UnavailableError(PostureopsError):
    """A server is down, or a disk full. Nothing is half done, so it can be tried again."""


class IntegrityError(PostureopsError):
    """Something stored is missing, or is not what was recorded."""


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put a file's name in front of whatever is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def explaining_a_full_disk() -> Iterator[None]:
    """Each library has an error of its own for it."""
    try:
        yield
    except Exception as error:
        if re.search(r"(?m)^\S.*(disk is full|No space left)", "".join(format_exception(error))):
            raise UnavailableError("the disk is full; free some space, and run it again") from error
        raise
