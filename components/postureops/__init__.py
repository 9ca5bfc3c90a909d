"""Posture classes and movement quality scores that say how sure they are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from postureops.errors import InputError, IntegrityError, PostureopsError

if TYPE_CHECKING:
    from postureops.measures.recordings import indicators, repetitions
    from postureops.models import fit, load
    from postureops.readers.files import read

__version__ = "0.4.0"
__all__ = [
    "InputError",
    "IntegrityError",
    "PostureopsError",
    "fit",
    "indicators",
    "load",
    "read",
    "repetitions",
]

_HOMES = {
    "indicators": "measures.recordings",
    "repetitions": "measures.recordings",
    "fit": "models",
    "load": "models",
    "read": "readers.files",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command pays only for what it calls."""
    if name not in _HOMES:
        raise AttributeError(f"module 'postureops' has no attribute {name!r}")
    return getattr(import_module(f"postureops.{_HOMES[name]}"), name)
