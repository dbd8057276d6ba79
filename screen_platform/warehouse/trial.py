"""Run SQL models on some tables in memory, without opening the warehouse."""

from collections.abc import Callable, Collection, Sequence

import polars as pl

from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.sql import connect, identifier


class _Stream:
    """Hands DuckDB a frame by the Arrow C interface, for which it needs no pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__()


def run_models(
    names: Collection[str], table: Callable[[str], pl.DataFrame], preferred: Sequence[str]
) -> dict[str, pl.DataFrame]:
    """One column of each model: the first of `preferred` that it has, or else its first."""
    models = load_models()
    needed = {name for model in models.values() for name in model.tables}
    annotations = {name: annotation_columns(table(name), TABLES[name]) for name in needed}
    with connect() as database:
        for name in needed:
            database.register(name, _Stream(table(name)))
        for name, model in models.items():
            database.execute(f"create view {identifier(name)} as {model.sql(annotations)}")
        results = {}
        for name in names:
            view = database.sql(f"from {identifier(name)}")
            column = next((c for c in preferred if c in view.columns), view.columns[0])
            results[name] = pl.DataFrame(view.select(identifier(column)))
        return results
