"""The names under which a screen's own columns are published.

All screens share the warehouse's tables and views, so a name depends on its screen alone, and is
never one that a table or a view has.
"""

import re
from collections.abc import Iterable
from functools import cache

import polars as pl

from screen_platform.tables import TABLES
from screen_platform.warehouse.models import load_models, view_types

MOST_COLUMNS = 300
"""Of one screen in one table. Each is a column for every other screen too."""
LONGEST_NAME = 200


def published_names(table: str, columns: Iterable[str]) -> dict[str, str]:
    """Of those among a table's columns that are annotations, by their name in the store."""
    schema = TABLES[table]
    own = [] if schema.strict else [name for name in columns if name not in schema.columns]
    published: dict[str, str] = {}
    for name in own[:MOST_COLUMNS]:
        # SQL takes names that differ only in letter case for one.
        free = re.sub(r"\W", "_", name.lower())[:LONGEST_NAME] or "unnamed"
        while free in _taken(table) or free in published.values():
            free += "_annotation"
        published[name] = free
    return published


def as_published(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Takes rows in the table's current form."""
    names = published_names(table, rows.columns)
    return pl.DataFrame(
        [rows[name] for name in TABLES[table].columns]
        + [rows[name].cast(pl.String).alias(free) for name, free in names.items()]
    )


@cache
def _taken(table: str) -> frozenset[str]:
    """Its own columns, and those of the views that pass its annotations on, as DuckDB sees them."""
    passing = [name for name, model in load_models().items() if table in model.annotated_tables]
    return frozenset({"rowid", *TABLES[table].columns}.union(*map(view_types, passing)))
