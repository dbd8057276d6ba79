"""Leaving out the dots of a large figure that others would cover."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.groups import group_ids

FEW_DOTS = 3_000
"""As in plots.js, which thins the figures whose every dot is in the page."""


def uncovered(
    rows: pl.DataFrame, x: str, y: str, *, by: Sequence[str], grid: tuple[int, int]
) -> pl.Series:
    """Whether each row is drawn. `by` tells the traces apart, and `grid` has cells across and up.

    Of a trace with many dots, the first in each cell is drawn, so no outlier is lost.
    """
    if rows.height <= FEW_DOTS:
        return pl.repeat(True, rows.height, eager=True)

    def cell(name: str, count: int) -> pl.Expr:
        value = pl.col(name)
        low, high = value.min().over("trace"), value.max().over("trace")
        return (
            ((value - low) * count / (high - low)).fill_nan(0).round().cast(pl.Int64, strict=False)
        )

    trace = pl.col("trace").cast(pl.Int64)
    place = (trace * (grid[0] + 1) + cell("x", grid[0])) * (grid[1] + 1) + cell("y", grid[1])
    points = rows.select(x=x, y=y).with_columns(trace=group_ids(rows, by))
    return points.select(
        (pl.len().over("trace") <= FEW_DOTS) | place.is_first_distinct()
    ).to_series()
