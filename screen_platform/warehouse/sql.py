"""DuckDB connections, and quoting."""

import duckdb

# Nothing is ever downloaded.
OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}


def connect(path: str = ":memory:", *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(path, read_only=read_only, config=OFFLINE)
    connection.execute("set enable_progress_bar = false")
    return connection


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def parquet(path: object) -> str:
    """A table expression for one file, whatever characters its path holds."""
    pattern = "".join(f"[{c}]" if c in "*?[" else c for c in str(path))
    return f"read_parquet({literal(pattern)}, hive_partitioning = false)"
