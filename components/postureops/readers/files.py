"""Read any supported file."""

from pathlib import Path
from typing import Any

import pandas as pd

from postureops.errors import InputError, naming
from postureops.overrides import override
from postureops.readers.limits import check_bytes
from postureops.readers.options import ReadOptions
from postureops.readers.sheets import read_csv, read_parquet
from postureops.readers.table import Reading, to_reading
from postureops.tables import unify_terms
from postureops.vocabulary import fold_name


def read_file(path: Path, options: ReadOptions) -> Reading:
    with naming(path):
        check_bytes(path)
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        return to_reading(read_parquet(path) if is_parquet else read_csv(path), options)


def read(path: str | Path, **options: Any) -> pd.DataFrame:
    """A file as a keypoint or quality table. `options` are those of `ReadOptions`."""
    reading = read_file(Path(path), override(ReadOptions(), options))
    if reading.faults:
        row, others = min(reading.faults), len(reading.faults) - 1
        more = f" (and {others} more bad rows)" * bool(others)
        raise InputError(f"{path}: row {row}: {reading.faults[row]}{more}")
    rows = reading.rows.reset_index(drop=True)
    return rows.assign(person=unify_terms(rows["person"], fold_name)) if "person" in rows else rows
