"""What suits our processes, which load large libraries and keep many small objects."""

import atexit
import gc


def collect_seldom() -> None:
    """Python's defaults would spend a sixth of a command, and its exit, on looking for cycles."""
    gc.set_threshold(100_000, 50, 100)
    atexit.register(gc.freeze)
