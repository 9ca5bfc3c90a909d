"""Any file of rows and columns, whatever its name says."""

from pathlib import Path

from postureops.errors import InputError
from postureops.readers.excel import read_xlsx
from postureops.readers.folders import read_head
from postureops.readers.limits import check_bytes
from postureops.readers.sheets import Sheet, read_csv, read_parquet


def read_sheet(path: Path, name: str | None = None) -> Sheet:
    check_bytes(path)
    head = read_head(path)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an old or a locked Excel file; save it as .xlsx without a password")
    if head.startswith(b"PK\x03\x04"):
        return read_xlsx(path, name)
    return read_parquet(path) if head.startswith(b"PAR1") else read_csv(path)
