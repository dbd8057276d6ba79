"""Number the groups of a frame once, so that later steps key on one integer."""

from collections.abc import Sequence

import polars as pl


def informative(frame: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    """The keys that are not null throughout; most screens leave most of them empty."""
    return [key for key in keys if frame[key].null_count() < frame.height] or [keys[0]]


def group_ids(frame: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """The index of the first row of each row's group. Null is a value like any other."""
    rows = frame.select(_key=pl.struct(informative(frame, keys)).hash()).with_row_index("_id")
    return rows.select(pl.col("_id").first().over("_key")).to_series()
