"""Leaving out the dots of a large figure that others would cover."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from screen_platform.analysis.groups import first_equal, group_ids, numbered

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

    traces, firsts = numbered(group_ids(rows, by).to_numpy())
    places = traces
    for name, count in zip((x, y), grid, strict=True):
        values = rows[name].cast(pl.Float64).to_numpy()
        low, high = np.full((2, len(firsts)), [[np.inf], [-np.inf]])
        gaps = np.isnan(values)
        np.minimum.at(low, traces, np.where(gaps, np.inf, values))
        np.maximum.at(high, traces, np.where(gaps, -np.inf, values))
        with np.errstate(all="ignore"):
            cells = np.rint((values - low[traces]) * (count / (high - low))[traces])
        # Dots that have no place share a cell beyond the last.
        cells = np.where(gaps, count + 1, np.where(np.isfinite(cells), cells, 0))
        places = places * (count + 2) + cells.astype(np.intp)
    is_first = first_equal(places) == np.arange(rows.height)
    return pl.Series(is_first | (np.bincount(traces) <= FEW_DOTS)[traces])
