"""Run SQL models on some tables, without opening the warehouse."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl

from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns, dtypes, empty
from screen_platform.tables.earlier import has_current_form, in_current_form
from screen_platform.warehouse.annotations import as_published
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.readings import ANALYSED, PASSED_ON, WELLS
from screen_platform.warehouse.rows import scan_file
from screen_platform.warehouse.sql import Stream, connect, identifier, parquet

MOST_ROWS = 100_000


class ModelPreview(NamedTuple):
    n_rows: int
    column: pl.Series
    """Of the first rows."""


def run_models(files: Mapping[str, Path], preferred: Sequence[str]) -> dict[str, ModelPreview]:
    """Those of one screen that have input among its stored tables. The column is the first of
    `preferred` that a model has."""
    models = {
        name: model
        for name, model in load_models().items()
        if not model.is_across_screens and not files.keys().isdisjoint(model.tables)
    }
    needed = {name for model in models.values() for name in model.tables}
    with connect() as database:
        for name in needed:
            _attach(database, name, files.get(name))
        _create_views(database, needed, {})
        return {name: _preview(database, name, preferred) for name in models}


def _attach(database: duckdb.DuckDBPyConnection, name: str, file: Path | None) -> None:
    """As a table without its annotations."""
    ours = list(TABLES[name].columns)
    if file and has_current_form(name, scan_file(file).collect_schema()):
        columns = ", ".join(map(identifier, ours))
        query = f"select {columns} from {parquet(file)} as stored({columns})"
        database.execute(f"create view {name} as {query}")
    else:
        rows = scan_file(file).collect() if file else empty(TABLES[name])
        database.register(name, Stream(in_current_form(name, rows).select(ours)))


def _preview(
    database: duckdb.DuckDBPyConnection, name: str, preferred: Sequence[str]
) -> ModelPreview:
    view = database.sql(f"from {name}")
    lists = [
        (table, column)
        for table in load_models()[name].tables
        for column, kind in dtypes(TABLES[table]).items()
        if kind == pl.List and column in view.columns
    ]
    if lists:
        # It has a row for each value in these lists, and needs no join to show them.
        table, column = lists[-1]
        values = database.sql(f"select unnest({column}) as {column} from {table}")
        ((n_rows,),) = database.sql(f"select sum(len({column})) from {table}").fetchall()
        return ModelPreview(n_rows or 0, pl.DataFrame(values.limit(MOST_ROWS)).to_series())
    column = next((c for c in preferred if c in view.columns), view.columns[0])
    if name == ANALYSED and column in TABLES[WELLS].columns:
        # It has the same rows, and needs no join.
        view = database.sql(f"from {PASSED_ON}")
    first = pl.DataFrame(view.select(identifier(column)).limit(MOST_ROWS)).to_series()
    return ModelPreview(len(first) if len(first) < MOST_ROWS else len(view), first)


def view_rows(name: str, table: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    tables = {source: as_published(source, table(source)) for source in load_models()[name].tables}
    annotations = {name: annotation_columns(rows, TABLES[name]) for name, rows in tables.items()}
    with connect() as database:
        for source, rows in tables.items():
            database.register(source, Stream(rows))
        _create_views(database, set(tables), annotations)
        return pl.DataFrame(database.sql(f"from {name}"))


def _create_views(
    database: duckdb.DuckDBPyConnection, tables: set[str], annotations: Mapping[str, Sequence[str]]
) -> None:
    """Of the models that read no other tables."""
    for name, model in load_models().items():
        if tables.issuperset(model.tables):
            database.execute(f"create view {name} as {model.sql(annotations)}")
