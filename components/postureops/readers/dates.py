"""Dates as people and spreadsheets write them. The time of day is dropped, never shifted."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil import parser

from postureops.errors import InputError

_THREE_NUMBERS = re.compile(r"(\d{1,4})[-/._ ]+(\d{1,2})[-/._ ]+(\d{1,4})\.?(?:[T ,].*)?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[T_ ]?\d{4,6}Z?)?")
_SERIAL = re.compile(r"([2-6]\d{4})(?:[.,]\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)


def parse_dates(texts: Iterable[str], order: str | None = None) -> dict[str, str | None]:
    """Each text's date as 2026-03-14, or None. All the texts share one order of day and month."""
    numbers = {text: _split(text) for text in texts}
    order = order or _find_order({text: parts for text, parts in numbers.items() if parts})
    days = {
        text: _build(parts, order) if parts else _parse_words(text)
        for text, parts in numbers.items()
    }
    return {text: day.isoformat() if day else None for text, day in days.items()}


def _split(text: str) -> tuple[int, ...] | None:
    match = _THREE_NUMBERS.fullmatch(text) or _COMPACT.fullmatch(text)
    return tuple(map(int, match.groups())) if match else None


def _find_order(numbers: dict[str, tuple[int, ...]]) -> str:
    """The order that makes more dates possible; dots alone mean day first."""
    open_ended = {text: parts for text, parts in numbers.items() if parts[0] < 100}
    readings = {
        order: [_build(parts, order) for parts in open_ended.values()] for order in ("dmy", "mdy")
    }
    only_dmy, only_mdy = (
        sum(bool(mine and not other) for mine, other in zip(*pair, strict=True))
        for pair in (readings.values(), reversed(readings.values()))
    )
    if bool(only_dmy) != bool(only_mdy):
        return "dmy" if only_dmy else "mdy"
    pairs = zip(open_ended, *readings.values(), strict=True)
    unclear = [text for text, a, b in pairs if a != b and not re.match(r"\d+\.", text)]
    if unclear:
        raise InputError(
            f"the date {unclear[0]!r} does not show whether day or month comes first in this file; "
            "settle it with --date-order dmy or --date-order mdy"
        )
    return "dmy"


def _build(parts: tuple[int, ...], order: str) -> date | None:
    named = dict(zip("ymd" if parts[0] >= 100 else order, parts, strict=True))
    try:
        return date(named["y"] + 2000 * (named["y"] < 100), named["m"], named["d"])
    except ValueError:
        return None


def _parse_words(text: str) -> date | None:
    """A spreadsheet's serial number, or a date with its month in words."""
    if serial := _SERIAL.fullmatch(text):
        return _SERIAL_ZERO + timedelta(int(serial[1]))
    if not re.search(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", text[:60]):
        return None
    try:  # two defaults show whether any part was left for the parser to invent
        days = {
            parser.parse(text[:60], default=datetime(y, 1, d), ignoretz=True).date()
            for y, d in ((2000, 1), (2004, 2))
        }
    except (ValueError, OverflowError):
        return None
    return days.pop() if len(days) == 1 else None


def to_day(moment: str, timezone: str | None) -> str:
    """A moment with an offset falls on a date of that time zone, or else of this machine's."""
    when = datetime.fromisoformat(moment)
    local = when.astimezone(ZoneInfo(timezone) if timezone else None) if when.tzinfo else when
    return local.date().isoformat()
