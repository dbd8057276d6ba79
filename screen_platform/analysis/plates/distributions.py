"""The figures of a notched box plot (McGill 1978)."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.groups import by_group


def box_plots(wells: pl.DataFrame, *, by: Sequence[str], of: str = "fold") -> pl.DataFrame:
    x = pl.col(of)
    q1, q3 = x.quantile(0.25, "linear"), x.quantile(0.75, "linear")
    is_inside = x.is_between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))
    notch = 1.58 * (q3 - q1) / pl.len().sqrt()
    return by_group(
        wells[*by, of].drop_nulls(of),
        by,
        n=pl.len(),
        whisker_low=x.filter(is_inside).min(),
        q1=q1,
        median=x.median(),
        q3=q3,
        whisker_high=x.filter(is_inside).max(),
        notch_low=x.median() - notch,
        notch_high=x.median() + notch,
        n_outside=(~is_inside).sum(),
    )
