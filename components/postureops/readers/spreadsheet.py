"""Any file of rows and columns, whatever its name says."""

from pathlib import Path

from postureops.errors import InputError
from postureops.readers.excel import read_xlsx
from postureops.readers.folders import read_head
from postureops.readers.limits import check_bytes
from postureops.readers.sheets import Sheet, read_csv, read_parquet
from postureops.skeleton.names import squash

_NAME_PARTS = ("firstname", "givenname", "forename", "name"), ("surname", "lastname", "familyname")


def read_sheet(path: Path, name: str | None = None) -> Sheet:
    check_bytes(path)
    head = read_head(path)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an old or a locked Excel file; save it as .xlsx without a password")
    if head.startswith(b"PK\x03\x04"):
        return _join_names(read_xlsx(path, name))
    return _join_names(read_parquet(path) if head.startswith(b"PAR1") else read_csv(path))


def _join_names(sheet: Sheet) -> Sheet:
    """A first name and a surname are one name."""
    names = [squash(name) for name in sheet.header]
    first, last = (
        next((names.index(word) for word in words if word in names), None) for words in _NAME_PARTS
    )
    if first is not None and last is not None and len(sheet.cells):
        parts = sheet.cells[[first, last]].astype("str").fillna("")
        sheet.cells[first] = parts[first] + " " + parts[last]
        sheet.header[first] = "name"
        sheet.header[last] = ""
        sheet.cells[last] = ""
    return sheet
