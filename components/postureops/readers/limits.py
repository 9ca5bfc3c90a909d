"""The largest input that is read. An hour of 33 joints at 30 fps has 14 million cells."""

from pathlib import Path

from postureops.errors import InputError

VIDEOS = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".3gp", ".gif")
PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".bmp")

MAX_BYTES = 2**30
MAX_JSON_BYTES = 2**28
MAX_FRAME_BYTES = 2**22
MAX_VIDEO_BYTES = 2**34
MAX_NESTING = 32
MAX_CELLS = 100_000_000
MAX_COLUMNS = 2000


def check_bytes(path: Path, limit: int = MAX_BYTES) -> None:
    if not path.is_file():
        raise InputError("there is no such file")
    if (size := path.stat().st_size) > limit:
        raise InputError(
            f"it has {size // 2**20} MB, and the limit is {limit // 2**20} MB; split it"
        )
    if size == 0:
        raise InputError("it is empty")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"it has over {MAX_CELLS:,} cells, which is the limit; split it")


def get_byte_limit(path: Path) -> int:
    return MAX_VIDEO_BYTES if path.suffix.lower() in VIDEOS else MAX_BYTES
