"""Which files under a path are inputs, and which together make one."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from postureops.errors import InputError
from postureops.readers.limits import PHOTOS, VIDEOS

SHEETS = (".csv", ".tsv", ".parquet", ".xlsx")
SUFFIXES = (*SHEETS, ".txt", ".json", ".trc", ".npy", *VIDEOS, *PHOTOS)
_HIDDEN = (".", "~$")
_OPENPOSE = re.compile(rb'\s*\{.{0,100}"people"', re.DOTALL)
_YOLO = re.compile(rb"\s*\d+( +[-+.\de]+){38,}")
_DIGIT = re.compile(r"\d")
MAX_FILES = 1_000_000


def is_yolo(head: bytes) -> bool:
    return bool(_YOLO.match(head.removeprefix(b"\xef\xbb\xbf")))


def list_frames(folder: Path) -> list[str]:
    """The names of a folder's OpenPose or YOLO files, which have one picture each."""
    names = [name for name in os.listdir(folder) if not name.startswith(_HIDDEN)]  # noqa: PTH208
    if len(names) > MAX_FILES:
        raise InputError(f"it has {len(names):,} files, and the limit is {MAX_FILES:,}")
    for suffix, looks_right in ((".json", _OPENPOSE.match), (".txt", is_yolo)):
        found = sorted(name for name in names if name.endswith(suffix) and name != "classes.txt")
        heads = filter(
            None, (read_head(folder / name) for name in found[:: max(len(found) // 20, 1)])
        )
        verdicts = [bool(looks_right(head)) for head in heads]
        if len(found) > 1 and 2 * sum(verdicts) > len(verdicts):
            # Such as a file of settings among the frames, which has no number in its name.
            return [n for n in found if _DIGIT.search(n) or looks_right(read_head(folder / n))]
    return []


def read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def find_inputs(paths: Iterable[Path], manifest: str | None = None) -> list[Path]:
    """Folders give the files in them, but a folder of frames is one input, even as `folder/*`."""
    given = list(dict.fromkeys(paths))
    inputs: dict[Path, Path] = {}
    for folder in {
        path.parent for path in given if path.suffix in (".json", ".txt") and path.is_file()
    }:
        frames = {folder / name for name in list_frames(folder)}
        if frames and frames <= set(given):
            inputs |= dict.fromkeys(frames, folder)
    found = []
    for path in given:
        inside = list(walk(path)) if path.is_dir() else [inputs.get(path, path)]
        if not inside:
            raise InputError(f"{path}: the folder holds no file that postureops reads")
        found += inside
    return [
        p for p in dict.fromkeys(found) if not manifest or p.resolve() != Path(manifest).resolve()
    ]


def walk(folder: Path) -> Iterator[Path]:
    """Pictures beside frames are what those were made from, so only sheets count there."""
    frames = set(list_frames(folder))
    if frames:
        yield folder
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith(_HIDDEN)):
        if path.name in frames:
            continue
        if path.is_dir():
            yield from () if path.is_symlink() else walk(path)
        elif path.suffix.lower() in (SHEETS if frames else SUFFIXES):
            yield path
