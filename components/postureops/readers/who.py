"""Who and when: from a manifest sheet, a path pattern or options, in that order."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

import pandas as pd

from postureops.errors import InputError, naming
from postureops.measures.profiles import PROFILES
from postureops.readers.cells import clean_text
from postureops.readers.dates import parse_dates, to_day
from postureops.readers.headers import name_columns
from postureops.readers.options import FACTS, ReadOptions
from postureops.readers.reading import Reading
from postureops.readers.spreadsheet import read_sheet
from postureops.vocabulary import fold_name

_FILE_COLUMNS = ("file", "filename", "file_name", "path", "recording")
# Where names hold the separator, these settle the split.
_FORMS = {
    "date": r"\d{8}|\d{1,4}[-._ ]\w{1,9}[-._ ]\d{2,4}",
    "view": "front|side|back|left|right",
    "exercise": "|".join(name.replace("_", "[-_ ]?") for name in PROFILES),
}


@dataclass(frozen=True)
class Description:
    """What the pattern and the manifest say of one file."""

    matched: dict[str, str]
    listed: list[dict[str, str]]  # the manifest's rows: one, or one for each track
    unknown: str  # why neither says anything

    def choose_tracks(self, options: ReadOptions) -> dict[str, str]:
        listed = {row["track"]: row.get("person", "") for row in self.listed if "track" in row}
        return listed or options.tracks


def describe(path: Path, options: ReadOptions) -> Description:
    matched = _match_pattern(path, options.pattern) if options.pattern else {}
    listed = _look_up(path, _read_manifest(*_identify(options))) if options.manifest else []
    unknown = ""
    if not matched and not listed and (options.pattern or options.manifest):
        unknown = (
            "the manifest has no row for it"
            if options.manifest
            else f"its path does not match --pattern {options.pattern}"
        )
    return Description(matched, listed, unknown)


def fill_in(reading: Reading, description: Description, options: ReadOptions) -> None:
    """Say who and when, wherever the file itself does not.

    A score sheet that names its own people or recordings may lie among the recordings.
    """
    rows, matched = reading.rows, description.matched
    if reading.table == "quality" and {"person", "recording"} & set(rows):
        matched = {} if "person" in matched else matched
    elif description.unknown:
        raise InputError(description.unknown)
    stated = {name: getattr(options, name) for name in FACTS} | matched
    stated["date"] = stated["date"] or (
        reading.recorded and to_day(reading.recorded, options.timezone)
    )
    empty, filled = pd.Series(index=rows.index, dtype="str"), {}
    for name in (n for n in FACTS if n != "label" or reading.table == "keypoints"):
        if stated[name] or any(name in row for row in description.listed):
            said = {
                row.get("track", ""): _check(name, row.get(name, stated[name]), options)
                for row in description.listed or [{}]
            }
            values = (
                empty.fillna(said[""])
                if said.get("")
                else rows.get("track", empty.fillna("1")).map(said).astype("str")
            )
            if name == "person" and "person" in rows and not (options.tracks or options.seats):
                _check_same_person(rows["person"], values)
            filled[name] = rows.get(name, empty).fillna(values)
    reading.rows = rows.copy().assign(**filled) if filled else rows


def _check(name: str, value: str | None, options: ReadOptions) -> str | None:
    if name == "date" and value:
        if day := parse_dates([value], options.date_order)[value]:
            return day
        raise InputError(f"{value!r} is not a date")
    return next(iter(clean_text(pd.Series([value], dtype="str", name=name)).dropna()), None)


def _check_same_person(own: pd.Series, stated: pd.Series) -> None:
    for mine, theirs in pd.concat([own, stated], axis=1).dropna().drop_duplicates().to_numpy():
        if fold_name(mine) != fold_name(theirs):
            raise InputError(
                f"it names the person {mine!r}, not {theirs!r}; if that column holds a tracker's "
                "numbers, give --rename COLUMN=track"
            )


def _match_pattern(path: Path, pattern: str) -> dict[str, str]:
    """The pattern matches the end of the path, and `*` stands for anything within a name."""
    names = re.findall(r"\{([^}]*)\}", pattern)
    if unknown := [name for name in names if name not in FACTS or names.count(name) > 1]:
        raise InputError(
            f"--pattern may hold each of {', '.join(FACTS)} once, not {{{unknown[0]}}}"
        )
    bare = path.is_file() and not re.search(r"\.\w+$", pattern)
    text = (path.absolute().with_suffix("") if bare else path.absolute()).as_posix()
    for known in (("date", "view", "exercise"), ("date", "exercise"), ("date", "view"), ("date",)):
        forms = {name: _FORMS[name] for name in known}
        longest, shortest = (
            re.search(_compile(pattern, forms, free), text, re.IGNORECASE)
            for free in ("[^/]+", "[^/]+?")
        )
        if longest and shortest:
            if longest.groupdict() != shortest.groupdict():
                raise InputError(
                    f"--pattern splits its path in several ways, "
                    f"such as {longest.groupdict()}; use folders or --manifest"
                )
            return longest.groupdict()
    return {}


def _compile(pattern: str, forms: dict[str, str], free: str) -> str:
    marks = {f"{{{name}}}": f"(?P<{name}>{forms.get(name, free)})" for name in FACTS} | {
        "*": "[^/]*?"
    }
    parts = (marks.get(part, re.escape(part)) for part in re.split(r"(\{[^}]*\}|\*)", pattern))
    return rf"(?:^|/){''.join(parts)}$"


def _identify(options: ReadOptions) -> tuple[Path, int, str | None]:
    manifest = Path(str(options.manifest))
    return manifest, manifest.exists() and manifest.stat().st_mtime_ns, options.date_order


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
    rows = next((manifest[key] for key in keys if key in manifest), [])
    if len(rows) > len({row.get("track") for row in rows}):
        raise InputError("the manifest has several rows for it; give each its own track")
    return [dict(row) for row in rows]
