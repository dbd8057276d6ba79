"""Medians and MADs, for frames and for arrays with gaps."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAD_TO_SD = 1.4826
ROUNDING = 1e-12
"""A spread this small beside the values themselves is rounding error, and so no spread."""


def mad(values: pl.Expr) -> pl.Expr:
    """Median absolute deviation, scaled as R's `mad` scales it."""
    return MAD_TO_SD * (values - values.median()).abs().median()


def gapped_median(values: Floats, counts: NDArray[np.intp] | None = None) -> Floats:
    """Median over the last axis, past NaN; NaN where there is nothing else.

    One sort of short rows is many times faster than `np.nanmedian`. `counts` saves counting again.
    """
    if counts is None:
        counts = np.count_nonzero(~np.isnan(values), axis=-1)
    ordered = np.sort(values, axis=-1).ravel()
    starts = np.arange(0, ordered.size, values.shape[-1]).reshape(counts.shape)
    return (ordered[starts + np.maximum(counts - 1, 0) // 2] + ordered[starts + counts // 2]) / 2


def gapped_mad(values: Floats) -> Floats:
    return MAD_TO_SD * gapped_median(np.abs(values - gapped_median(values)[..., None]))
