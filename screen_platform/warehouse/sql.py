"""DuckDB connections, and quoting."""

from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import polars as pl

# Nothing is ever downloaded.
OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
BATCH, BATCH_OF_LISTS = 65_536, 2048
"""Rows that DuckDB is handed at a time."""


def connect(path: str = ":memory:", *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(path, read_only=read_only, config=OFFLINE)
    connection.execute("set enable_progress_bar = false")
    return connection


class Stream:
    """Hands DuckDB a frame by the Arrow C interface, for which it needs no pyarrow."""

    def __init__(self, frame: "pl.DataFrame") -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        has_lists = any(dtype.is_nested() for dtype in self._frame.dtypes)
        size = BATCH_OF_LISTS if has_lists else BATCH
        if has_lists or self._frame.height > 2 * size:
            # Polars would first copy the whole frame into one piece, its empty columns too.
            batches: Any = self._frame.lazy().collect_batches(chunk_size=size)
            return batches.__arrow_c_stream__()
        return self._frame.__arrow_c_stream__()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def parquet(path: object) -> str:
    """A table expression for one file, whatever characters its path holds."""
    pattern = "".join(f"[{c}]" if c in "*?[" else c for c in str(path))
    return f"read_parquet({literal(pattern)}, hive_partitioning = false)"
