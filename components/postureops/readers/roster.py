"""A roster: names, other spellings, groups, consent to training, and any other attributes."""

import re
from dataclasses import dataclass
from pathlib import Path

from postureops.errors import InputError
from postureops.readers.cells import SUMMARY, clean_text
from postureops.readers.headers import name_columns
from postureops.readers.spreadsheet import read_sheet
from postureops.tables import IDENTIFIER
from postureops.vocabulary import fold_name

_YES, _NO = ("yes", "y", "true", "1", "x", "✓"), ("no", "n", "false", "0", "")
_CONSENT = re.compile(r"(training_)?consent(s|ed|_given)?((_to|_for)?_train(ing)?)?")
_ALIASES = ("aliases", "alias", "nickname", "name", "full_name")


@dataclass(frozen=True)
class Listing:
    name: str
    aliases: tuple[str, ...]
    group: str | None
    consent: bool | None  # None where the roster does not ask
    attributes: dict[str, str]


def read_roster(path: Path, sheet_name: str | None = None) -> list[Listing]:
    sheet = read_sheet(path, sheet_name)
    names = name_columns(sheet.header, {}, "quality")[1]
    if "person" not in names or sheet.cells.empty:
        raise InputError("a roster needs a `name` or `person` column, and a row for each person")
    cells = sheet.cells.set_axis(names, axis=1).apply(clean_text).fillna("")
    cells = cells[
        [not (SUMMARY.fullmatch(name) or re.fullmatch(r"\W+", name)) for name in cells["person"]]
    ]
    consents = [name for name in names if _CONSENT.fullmatch(name)]
    if len(consents) != 1 and any("consent" in name for name in names):
        raise InputError("call the one column that gives consent to training `training consent`")
    listings, owners = [], dict[str, object]()
    for number, row in cells.to_dict("index").items():
        try:
            if number in sheet.faults:
                raise InputError(sheet.faults[int(str(number))])
            listings.append(
                listing := _to_listing(
                    {str(k): v for k, v in row.items()}, next(iter(consents), None)
                )
            )
            for name in (listing.name, *listing.aliases):
                if owners.setdefault(fold_name(name), number) != number:
                    raise InputError(
                        f"{name!r} is in row {owners[fold_name(name)]} too; add a surname"
                    )
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
    return listings


def _to_listing(row: dict[str, str], consent_column: str | None) -> Listing:
    if not (name := row.pop("person")):
        raise InputError("it has no name")
    lists = [re.split("[;|]", row.pop(column)) for column in _ALIASES if column in row]
    answer = row.pop(consent_column).lower() if consent_column else None
    if answer is not None and answer not in _YES + _NO:
        raise InputError(f"consent must be yes or no, not {answer!r}")
    return Listing(
        name,
        tuple(alias.strip() for aliases in lists for alias in aliases if alias.strip()),
        row.pop("group", None) or None,
        None if answer is None else answer in _YES,
        {key: value for key, value in row.items() if value and not IDENTIFIER.fullmatch(key)},
    )
