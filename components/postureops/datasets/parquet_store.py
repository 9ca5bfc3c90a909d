"""Stored tables: Parquet files, read from DVC's cache by the hashes in the ledger."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from postureops.errors import IntegrityError
from postureops.format_versions import VERSIONS, check_format
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace

BATCH_ROWS = 50_000  # small files are read together up to this, to bound memory
_FORMAT_KEY = b"postureops.format"


def to_parquet(rows: pd.DataFrame) -> bytes:
    """The same rows always give the same bytes. Empty columns are left out."""
    table = pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
    filled = sorted(name for name in table.column_names if table[name].null_count < len(table))
    table = table.select(filled).replace_schema_metadata({_FORMAT_KEY: str(VERSIONS["table"])})
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), sink, compression="zstd", write_statistics=False)
    return bytes(sink.getvalue())


def get_cached(space: Workspace, md5: str) -> Path:
    return space.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]


def get_staged(space: Workspace, md5: str) -> Path:
    """Where a file waits while its version is being made."""
    return space.staging / md5


def read_bytes(space: Workspace, file: Entry) -> bytes:
    """A stored file's content, from wherever an intact copy is."""
    md5 = file["md5"]
    for path in (get_cached(space, md5), get_staged(space, md5), space.root / "data" / file.key):
        if (
            path.exists()
            and hashlib.sha256(content := path.read_bytes()).hexdigest() == file["sha256"]
        ):
            return content
    raise IntegrityError(
        f"data/{file.key} is missing or altered, in the DVC cache too; "
        "`postureops data pull` fetches it from the remote"
    )


def read_files(
    space: Workspace, files: Iterable[Entry], columns: list[str] | None = None
) -> pd.DataFrame:
    """The files' rows together, in the order of their arrival."""
    tables = []
    for file in files:
        stored = pq.ParquetFile(pa.BufferReader(read_bytes(space, file)), pre_buffer=False)
        table = stored.read(columns, use_threads=False)
        check_format("table", int(table.schema.metadata[_FORMAT_KEY]), file.key)
        tables.append(table)
    if not tables:
        return pd.DataFrame()
    table = pa.concat_tables(tables, promote_options="permissive")
    order = [
        (name, "ascending") for name in ("source", "row", "position") if name in table.column_names
    ]
    rows: pd.DataFrame = (table.sort_by(order) if order else table).to_pandas()
    return rows
