"""Who and when: from a manifest sheet, a path pattern or options, in that order."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

import pandas as pd

from postureops.errors import InputError, naming
from postureops.readers.cells import clean_text
from postureops.readers.dates import parse_dates
from postureops.readers.headers import name_columns
from postureops.readers.options import FACTS, ReadOptions
from postureops.readers.spreadsheet import read_sheet

_FILE_COLUMNS = ("file", "filename", "file_name", "path", "recording")


def resolve(path: Path, options: ReadOptions) -> ReadOptions:
    """`options` with what the pattern and the manifest say of this file."""
    facts = {name: value for name in FACTS if (value := getattr(options, name))}
    tracks = options.tracks
    if options.pattern:
        facts |= _match_pattern(path, options.pattern)
    if options.manifest:
        manifest = Path(options.manifest)
        listed = _look_up(
            path,
            _read_manifest(
                manifest, manifest.exists() and manifest.stat().st_mtime_ns, options.date_order
            ),
        )
        if "track" in listed[0]:
            tracks = {row.get("track", ""): row.pop("person", "") for row in listed}
        facts |= {name: value for name, value in listed[0].items() if name in FACTS}
    if "date" in facts:
        (day,) = parse_dates([facts["date"]], options.date_order).values()
        if day is None:
            raise InputError(f"{facts['date']!r} is not a date")
        facts["date"] = day
    cleaned = (
        clean_text(pd.Series(facts, dtype="str", name="person")).dropna().to_dict() if facts else {}
    )
    return replace(options, tracks=tracks, **{str(name): value for name, value in cleaned.items()})


def _match_pattern(path: Path, pattern: str) -> dict[str, str]:
    """The pattern matches the end of the path, and `*` stands for anything within a name."""
    names = re.findall(r"\{([^}]*)\}", pattern)
    if unknown := [name for name in names if name not in FACTS or names.count(name) > 1]:
        raise InputError(
            f"--pattern may hold each of {', '.join(FACTS)} once, not {{{unknown[0]}}}"
        )
    # The first field takes the most, so `{exercise}_{view}` splits `spinal_extension_side` well.
    parts = (
        f"(?P<{part[1:-1]}>[^/]+)"
        if part[1:-1] in names and part[0] == "{"
        else "[^/]*?"
        if part == "*"
        else re.escape(part)
        for part in re.split(r"(\{[^}]*\}|\*)", pattern)
    )
    match = re.search(
        rf"(?:^|/){''.join(parts)}(?:\.\w+)?$", path.absolute().as_posix(), re.IGNORECASE
    )
    if not match:
        raise InputError(f"its path does not match --pattern {pattern}")
    found = match.groupdict()
    if pattern.endswith("}") and path.is_file():
        found[names[-1]] = found[names[-1]].removesuffix(path.suffix)
    return found


@lru_cache(maxsize=1)
def _read_manifest(
    path: Path, changed: int, date_order: str | None
) -> dict[str, list[dict[str, str]]]:
    """Its rows by the file that they describe. `changed` keeps the cache fresh."""
    with naming(f"the manifest {path}"):
        sheet = read_sheet(path)
        names = name_columns(sheet.header, {}, "keypoints")[1]
        file = next((name for name in _FILE_COLUMNS if name in names), None)
        if not file or sheet.cells.empty:
            raise InputError("it needs a `file` column, and a row for each file")
        if sheet.faults:
            raise InputError(f"row {min(sheet.faults)}: {sheet.faults[min(sheet.faults)]}")
        cells = sheet.cells.set_axis(names, axis=1)
        rows = cells.filter([file, "track", *FACTS]).apply(clean_text).dropna(subset=file)
        if "date" in rows:
            dates = parse_dates(rows["date"].dropna().unique(), date_order)
            rows["date"] = rows["date"].map({text: day or text for text, day in dates.items()})
    listed: dict[str, list[dict[str, str]]] = {}
    for row in rows.to_dict("records"):
        key = PurePosixPath(row[file].replace("\\", "/").casefold()).as_posix()
        listed.setdefault(key, []).append({str(k): v for k, v in row.items() if isinstance(v, str)})
    return listed


def _look_up(path: Path, manifest: dict[str, list[dict[str, str]]]) -> list[dict[str, str]]:
    """By the longest end of the path that the manifest has, with or without its extension."""
    parts = path.absolute().as_posix().casefold().split("/")
    ends = ["/".join(parts[start:]) for start in range(len(parts))]
    keys = (key for end in ends for key in (end, end.removesuffix(path.suffix.casefold())))
    rows = next((manifest[key] for key in keys if key in manifest), None)
    if rows is None:
        raise InputError("the manifest has no row for it")
    if len(rows) > len({row.get("track") for row in rows}):
        raise InputError("the manifest has several rows for it; give each its own track")
    return [dict(row) for row in rows]
