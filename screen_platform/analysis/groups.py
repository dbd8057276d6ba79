"""Number the groups of a frame once, so that later steps key on one integer.

Keys are compared by a 64-bit hash, which is several times faster than joining on text.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indices = NDArray[np.intp]
STIR = np.uint64(0x9E3779B97F4A7C15)
FEW_ROWS = 20_000
"""So few, as there are of plates, are searched sooner than they are sorted with the wells."""


def informative(frame: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    """The keys that are not null throughout; most screens leave most of them empty."""
    return [key for key in keys if frame[key].null_count() < frame.height] or [keys[0]]


def _hashes(frame: pl.DataFrame, keys: Sequence[str]) -> NDArray[np.uint64]:
    return (
        frame[list(dict.fromkeys(keys))].hash_rows().to_numpy()
        if frame.height
        else np.empty(0, np.uint64)
    )


def first_equal(values: NDArray[np.integer]) -> Indices:
    """For each value, the index of the first that equals it."""
    if not len(values):
        return np.empty(0, np.intp)
    # Rows of one plate lie together, so there are often far fewer runs than rows.
    runs = _run_starts(values)
    if len(runs) == len(values):
        return _first_equal(values)
    return np.repeat(runs[_first_equal(values[runs])], np.diff(runs, append=len(values)))


def _first_equal(values: NDArray[np.integer]) -> Indices:
    """By a hash table, a round for each collision, in a third of the time of sorting."""
    # Multiplying by an odd number keeps values apart, and stirs their top bits.
    stirred = values.astype(np.uint64, copy=False) * STIR
    bits = len(values).bit_length() + 1
    slots = (stirred >> np.uint64(64 - bits)).view(np.intp)
    table = np.empty(2**bits, np.int32 if bits < 32 else np.intp)
    # Of the rows that share a slot, the one written last stays.
    table[slots[::-1]] = np.arange(len(values) - 1, -1, -1, dtype=table.dtype)
    first = table.take(slots).astype(np.intp)
    if len(left := np.flatnonzero(stirred.take(first) != stirred)):
        first[left] = left[_first_equal(stirred[left])]
    return first


def _run_starts(values: NDArray[np.integer]) -> Indices:
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))


def group_ids(frame: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """The index of the first row of each row's group. Null is a value like any other."""
    keys = varying(frame, keys)
    ids = first_equal(_hashes(frame, keys)) if keys else np.zeros(frame.height)
    return pl.Series("_id", ids.astype(np.uint32))


def by_group(
    frame: pl.DataFrame, keys: Sequence[str], *figures: pl.Expr, **named: pl.Expr
) -> pl.DataFrame:
    """As `group_by` in order of appearance, which would first copy the keys of every row."""
    ids = group_ids(frame, keys)
    # Groups that lie together are then mere slices.
    ids = ids.set_sorted() if ids.is_sorted() else ids
    groups = frame.group_by(ids, maintain_order=True).agg(*figures, **named)
    return frame.select(keys)[groups["_id"]].hstack(groups.drop("_id"))


def partitioned(frame: pl.DataFrame, keys: Sequence[str]) -> list[pl.DataFrame]:
    """As `partition_by`, which would copy even into one part."""
    differing = varying(frame, keys)
    return [frame] if frame.height and not differing else frame.partition_by(differing or keys)


def varying(frame: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    return [key for key in keys if not is_constant(frame[key])]


def is_constant(column: pl.Series) -> bool:
    if column.has_nulls() or column.is_empty():
        return column.null_count() == len(column)
    return len(column) == 1 or (column[0] == column[-1] and (column == column[0]).all())


def numbered(ids: NDArray[np.integer]) -> tuple[Indices, Indices]:
    """From `group_ids`: each row's group, counted from 0, and each group's first row."""
    is_first = ids == np.arange(len(ids))
    return (np.cumsum(is_first) - 1)[ids], np.flatnonzero(is_first)


def places_in_groups(ids: NDArray[np.integer]) -> Indices:
    """How many rows before each have its id."""
    order, places = np.argsort(ids, kind="stable"), np.empty(len(ids), np.intp)
    sizes = np.bincount(ids)
    places[order] = np.arange(len(ids)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def has_repeats(frame: pl.DataFrame, keys: Sequence[str]) -> bool:
    ordered = np.sort(_hashes(frame, varying(frame, keys) or keys))
    return bool((ordered[1:] == ordered[:-1]).any())


def matching_rows(rows: pl.DataFrame, other: pl.DataFrame, on: Sequence[str]) -> pl.Series:
    """For each row, the index of the first in `other` with its keys, or null. Nulls match."""
    if other.is_empty():
        return pl.Series(dtype=pl.UInt32).clear(rows.height)
    on = [key for key in on if rows[key].count() or other[key].count()] or on
    known, sought = _hashes(other, on), _hashes(rows, on)
    if other.height > FEW_ROWS:
        first = first_equal(np.concatenate([known, sought]))[other.height :]
    else:
        distinct, firsts = np.unique(known, return_index=True)
        at = np.minimum(np.searchsorted(distinct, sought), len(distinct) - 1)
        first = np.where(distinct[at] == sought, firsts[at], other.height)
    index = pl.Series(first.astype(np.uint32))
    return index.set(pl.Series(first >= other.height), None)


def looked_up(rows: pl.DataFrame, other: pl.DataFrame, on: Sequence[str]) -> pl.DataFrame:
    """The further columns of `other`, in line with `rows`: a left join to at most one row each."""
    return other.drop(on)[matching_rows(rows, other, on)]
