"""The features that set each cluster apart from the other samples."""

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.differential import up_or_down
from screen_platform.analysis.comparison.multiple_testing import adjust_p
from screen_platform.analysis.comparison.univariate import moments, pooled, welch
from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.robust import Floats


def find_markers(
    matrix: Matrix, clusters: Floats, *, top: int = 50, fdr: float = 0.05, direction: str = "both"
) -> pl.DataFrame | None:
    """Welch's test of each cluster against the rest; None with fewer than two clusters.

    Markers are the first `top` by p-value that pass `fdr`. Samples of cluster NaN are left out.
    """
    numbers = np.unique(clusters[~np.isnan(clusters)])
    if len(numbers) < 2:
        return None
    parts = [moments(matrix.values[clusters == number]) for number in numbers]
    side = up_or_down(pl.col("difference"))
    is_ranked = pl.col("p_value").is_not_null() & ((side == direction) | (direction == "both"))
    tables = []
    for index, number in enumerate(numbers):
        tests = welch(parts[index], pooled(parts[:index] + parts[index + 1 :]))
        tables.append(
            tests.with_columns(
                cluster=int(number),
                feature=pl.Series(matrix.features),
                p_adjusted=pl.Series(adjust_p(tests["p_value"].to_numpy()), nan_to_null=True),
            )
            .sort("p_value", -pl.col("t").abs(), nulls_last=True, maintain_order=True)
            .with_columns(rank=pl.when(is_ranked).then(is_ranked.cum_sum()))
        )
    passes = (pl.col("rank") <= top).fill_null(False) & (pl.col("p_adjusted") < fdr)
    is_marker = pl.when(pl.col("p_value").is_not_null()).then(passes)
    return pl.concat(tables).with_columns(
        mean_rest="mean_reference",
        direction=side,
        is_marker=is_marker,
        note=pl.when(pl.col("p_value").is_null()).then(
            pl.lit("fewer than two values on one side, or no spread")
        ),
    )
