"""Make one screen's rows of a warehouse table those of its store files, in their order."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from screen_platform.tables import TABLES
from screen_platform.tables.earlier import has_current_form, in_current_form
from screen_platform.warehouse.annotations import as_published, published_names
from screen_platform.warehouse.readings import READINGS, WELLS, joined_rows, reading_sources
from screen_platform.warehouse.sql import Stream, identifier, literal, parquet

FEWEST_ROWS_PATCHED = 2_000
"""Fewer are written anew sooner than they are compared."""
CELLS_COMPARED_AT_ONCE = 10_000_000


def tables_to_write(changed: Collection[str]) -> list[str]:
    """The warehouse's tables that are made from these of the store."""
    readings = [] if set(changed).isdisjoint(reading_sources()) else [READINGS]
    return readings + [table for table in changed if table != WELLS]


def write_rows(
    database: DuckDBPyConnection,
    table: str,
    screen: str,
    files: Mapping[str, Path],
    *,
    is_new: bool,
) -> None:
    """`files` are all of the screen's, by table. A screen that `is_new` has no rows yet."""
    source, of_screen = _source(database, table, files), f"screen = {literal(screen)}"
    if not is_new:
        if source and _patch(database, table, of_screen, source):
            return
        database.execute(f"delete from {table} where {of_screen}")
    if source:
        database.execute(f"insert into {table} by name {source}")


def annotations_in(table: str, file: Path) -> dict[str, str]:
    no_rows = scan_file(file).collect_schema().to_frame()
    return published_names(table, in_current_form(table, no_rows).columns)


def _source(database: DuckDBPyConnection, table: str, files: Mapping[str, Path]) -> str | None:
    """A query of the rows, if the screen has any."""
    if table != READINGS:
        return _stored(database, table, files[table]) if table in files else None
    if WELLS not in files:
        return None
    sources = {
        name: _source(database, name, files) or f"from main.{name} limit 0"
        for name in reading_sources()
    }
    return joined_rows(database, sources)


def _stored(database: DuckDBPyConnection, table: str, file: Path) -> str:
    stored = scan_file(file).collect_schema()
    renamed = published_names(table, stored)
    names = [*TABLES[table].columns, *renamed.values()]
    if (
        has_current_form(table, stored)
        and len(names) == len(stored)
        and all(stored[name] == pl.String for name in renamed)
    ):
        return f"from {parquet(file)} as stored({', '.join(map(identifier, names))})"
    rows = as_published(table, in_current_form(table, scan_file(file).collect()))
    database.register(f"stored_{table}", Stream(rows))
    return f"from stored_{table}"


def scan_file(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=False)


def _patch(database: DuckDBPyConnection, table: str, of_screen: str, source: str) -> bool:
    """Updates the cells that differ and appends further rows, unless writing all anew is quicker.

    Most of the cost of a row is compressing it, and only a column that is updated is compressed.
    """
    n_before = len(database.sql(f"from {table} where {of_screen}"))
    if n_before < FEWEST_ROWS_PATCHED or (n_after := len(rows := database.sql(source))) < n_before:
        return False
    published = database.sql(f"from {table}")
    if any(kind.id == "list" for kind in published.types):
        # To update a list, DuckDB moves its row to the end.
        return False
    columns = [identifier(name) for name in published.columns]
    given = set(map(identifier, rows.columns))

    def paired(chosen: Sequence[str]) -> str:
        """Each published row as `old`, beside the one in its place as `new`."""
        # Another screen's annotation is null here.
        values = (column if column in given else f"null as {column}" for column in chosen)
        return (
            f"from (select rowid, {', '.join(chosen)} from {table} where {of_screen}) as old "
            f"positional join (select {', '.join(values)} from ({source})) as new "
            "where old.rowid is not null"
        )

    changed: list[str] = []
    step = max(CELLS_COMPARED_AT_ONCE // n_after, 1)
    for chosen in (columns[start : start + step] for start in range(0, len(columns), step)):
        tests = ", ".join(f"bool_or({_differs(column)})" for column in chosen)
        (found,) = database.execute(f"select {tests} {paired(chosen)}").fetchall()
        changed += [column for column, differs in zip(chosen, found, strict=True) if differs]
        if len(changed) > len(columns) / 2:
            return False
    if changed:
        database.execute(
            f"update {table} set {', '.join(f'{c} = cells.{c}' for c in changed)} "
            f'from (select old.rowid as "row id", new.* {paired(changed)} '
            f"and ({' or '.join(map(_differs, changed))})) as cells "
            f'where {table}.rowid = cells."row id"'
        )
    if n_after > n_before:
        database.execute(f"insert into {table} by name from ({source}) offset {n_before}")
    return True


def _differs(column: str) -> str:
    return f"old.{column} is distinct from new.{column}"
