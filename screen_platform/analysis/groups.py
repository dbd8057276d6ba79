"""Number the groups of a frame once, so that later steps key on one integer."""

from collections.abc import Sequence

import polars as pl


def informative(frame: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    """The keys that are not null throughout; most screens leave most of them empty."""
    return [key for key in keys if frame[key].null_count() < frame.height] or [keys[0]]


def group_ids(frame: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """0, 1, 2... in order of first appearance. Null is a value like any other."""
    keys = informative(frame, keys)
    groups = frame.select(keys).unique(maintain_order=True).with_row_index("_id")
    return frame.select(keys).join(groups, on=keys, nulls_equal=True, maintain_order="left")["_id"]
