"""Hold a table against its schema before it is stored."""

from collections.abc import Callable

import pandera.polars as pa
import polars as pl

from screen_platform.analysis.groups import has_repeats
from screen_platform.common.problems import listing
from screen_platform.tables.columns import dtypes, is_finite

COLUMN_CHECKS: dict[str | None, Callable[..., pl.Expr]] = {
    "greater_than_or_equal_to": lambda column, min_value: column.min() >= min_value,
    "less_than_or_equal_to": lambda column, max_value: column.max() <= max_value,
    "isin": lambda column, allowed_values: column.is_in(list(allowed_values)).all(),
    "str_matches": lambda column, pattern: column.unique().str.contains(f"^(?:{pattern})").all(),
}
"""Whether all of a column's values pass, by the name of pandera's check."""


def schema_failure(rows: pl.DataFrame, schema: pa.DataFrameSchema) -> str | None:
    """What is wrong with the rows, or None. A DataFrame, for pandera passes a LazyFrame's
    values."""
    if rows.is_empty() or is_plainly_valid(rows, schema):
        return None
    try:
        schema.validate(rows, lazy=True)
    except pa.errors.SchemaErrors as errors:
        cases = errors.failure_cases.select("column", "check").unique(maintain_order=True).rows()
        broken = [
            f"{column}: {check}" if column and column != schema.name else check
            for column, check in cases
        ]
        return (
            f"rows break the schema of {schema.name} ({listing(broken, 4)}). "
            "Look for extreme values in the input."
        )
    return None


def is_plainly_valid(rows: pl.DataFrame, schema: pa.DataFrameSchema) -> bool:
    """The schema as one query, where pandera makes several for each column.

    It only ever spares pandera a sound table: a fault, or a check that it does not know, is
    left for pandera to judge.
    """
    found, wanted = rows.schema, dtypes(schema)
    if any(found.get(name) != dtype for name, dtype in wanted.items()):
        return False
    if schema.strict and len(found) != len(wanted):
        return False
    passes = [pl.lit(True)]
    for name, column in schema.columns.items():
        if column.unique or (not column.nullable and rows[name].has_nulls()):
            return False
        for check in column.checks:
            if check.name not in COLUMN_CHECKS or not check.ignore_na:
                return False
            passes.append(COLUMN_CHECKS[check.name](pl.col(name), **check.statistics))
    if schema.unique and has_repeats(rows, schema.unique):
        return False
    for check in schema.checks:
        if check.name != "finite":
            return False
        passes.append(is_finite().all())
    return bool(rows.select(pl.all_horizontal(passes).fill_null(True)).item())
