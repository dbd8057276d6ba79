"""The table `_readings`: normalised_wells, stored with the columns that analysed_data joins to it.

In the warehouse both are views of it. The join is then made once, when a screen is published,
and no well is stored twice. The SQL model still defines the join.
"""

from collections.abc import Mapping
from functools import cache

from duckdb import DuckDBPyConnection

from screen_platform.warehouse.models import load_models, view_types
from screen_platform.warehouse.sql import identifier

READINGS, WELLS, ANALYSED = "_readings", "normalised_wells", "analysed_data"
PASSED_ON = "stg_wells"
"""The model through which analysed_data takes the wells' own columns."""


@cache
def joined_columns() -> dict[str, str]:
    """The name in the table, which no annotation can have, by the name in analysed_data."""
    own = view_types(PASSED_ON)
    return {name: f"joined {name}" for name in view_types(ANALYSED) if name not in own}


def reading_sources() -> list[str]:
    return load_models()[ANALYSED].tables


def joined_rows(database: DuckDBPyConnection, sources: Mapping[str, str]) -> str:
    """Takes a query of one screen's rows for each of the `reading_sources`, and gives one of its
    readings, in the order of the wells."""
    models, numbered = load_models(), {WELLS: ["well number"]}
    steps = {
        **sources,
        WELLS: f'select *, row_number() over () as "well number" from ({sources[WELLS]})',
        PASSED_ON: models[PASSED_ON].sql(numbered),
        ANALYSED: models[ANALYSED].sql(numbered),
    }
    columns = (f"{identifier(name)} as {identifier(to)}" for name, to in joined_columns().items())
    # Only these few columns are sorted, which takes a fraction of the time and memory.
    database.execute(
        "create or replace temporary table joined as "
        f"with {', '.join(f'{name} as ({query})' for name, query in steps.items())} "
        f'select {", ".join(columns)} from {ANALYSED} order by "well number"'
    )
    if len(database.table("joined")) != len(database.sql(sources[WELLS])):
        raise RuntimeError(f"{ANALYSED} must have one row for each row of {WELLS}.")
    return f"from ({sources[WELLS]}) positional join joined"
