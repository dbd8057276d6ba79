"""Run SQL models on some tables in memory, without opening the warehouse."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import duckdb
import polars as pl

from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns
from screen_platform.warehouse.annotations import as_published
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.readings import ANALYSED, PASSED_ON, joined_columns
from screen_platform.warehouse.sql import Stream, connect, identifier

MOST_ROWS = 100_000


class ModelPreview(NamedTuple):
    n_rows: int
    column: pl.Series
    """Of the first rows."""


def run_models(
    table: Callable[[str], pl.DataFrame], preferred: Sequence[str]
) -> dict[str, ModelPreview]:
    """Those of one screen that have input. The column is the first of `preferred` that it has."""
    models = {
        name: model
        for name, model in load_models().items()
        if not model.is_across_screens and any(table(source).height for source in model.tables)
    }
    previews = {}
    with _with_views(
        {name for model in models.values() for name in model.tables}, table
    ) as database:
        for name in models:
            view = database.sql(f"from {name}")
            column = next((c for c in preferred if c in view.columns), view.columns[0])
            if name == ANALYSED and column not in joined_columns():
                # It has the same rows, and needs no join.
                view = database.sql(f"from {PASSED_ON}")
            first = pl.DataFrame(view.select(identifier(column)).limit(MOST_ROWS)).to_series()
            previews[name] = ModelPreview(
                len(first) if len(first) < MOST_ROWS else len(view), first
            )
    return previews


def view_rows(name: str, table: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    with _with_views(set(load_models()[name].tables), table) as database:
        return pl.DataFrame(database.sql(f"from {name}"))


@contextmanager
def _with_views(
    needed: set[str], table: Callable[[str], pl.DataFrame]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database of these tables, and of the models that read no others."""
    tables = {name: as_published(name, table(name)) for name in needed}
    annotations = {name: annotation_columns(rows, TABLES[name]) for name, rows in tables.items()}
    with connect() as database:
        for name, rows in tables.items():
            database.register(name, Stream(rows))
        for name, model in load_models().items():
            if needed.issuperset(model.tables):
                database.execute(f"create view {name} as {model.sql(annotations)}")
        yield database
