"""Outlying wells, by robust PCA over their readouts or their replicates. Nothing is masked."""

import numpy as np
import polars as pl

from screen_platform.analysis.groups import first_equal, group_ids, looked_up, numbered, partitioned
from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.plates.replicates import replicate_folds
from screen_platform.analysis.plates.robust_pca import robust_pca

FEWEST_ROWS = 10
FIGURES = ["pc1", "pc2", "score_distance", "orthogonal_distance"]
ASSESSED = {"_row": pl.UInt32} | dict.fromkeys(FIGURES, pl.Float64) | {"is_outlier": pl.Boolean}


def find_outliers(
    wells: pl.DataFrame, *, over: str = "auto", components: int = 2, refine: bool = True, seed: int
) -> pl.DataFrame:
    """A row per sample well, of fold, per cell line and time.

    `auto` compares readouts where there are several, and else replicates. Over replicates the unit
    is the treatment, so its wells are flagged together.
    """
    if over == "auto":
        over = "readouts" if wells["readout"].n_unique() > 1 else "replicates"
    if over == "readouts":
        cells = (
            wells["plate", "well", *CONTEXT, "fold"]
            .filter(wells["role"] == "sample")
            .with_columns(_variable="readout", readout=pl.lit(None, pl.String))
        )
        cells = cells.with_columns(_row=group_ids(cells, ["plate", "well", "time_h"]))
    else:
        cells = replicate_folds(wells).with_columns(_variable="replicate", _row="_condition")
    folds = cells["_row", "_variable", "fold"].with_columns(group_ids(cells, CONTEXT))
    rows = cells["plate", "well", *CONTEXT, "_row"]
    del cells
    rows = rows.filter(group_ids(rows, rows.columns).to_numpy() == np.arange(rows.height))
    contexts = partitioned(folds.drop_nulls("fold"), ["_id"])
    assessed = [_assess(context, components, refine, seed) for context in contexts]
    return rows.hstack(
        looked_up(rows, pl.concat([pl.DataFrame(schema=ASSESSED), *assessed]), ["_row"])
    ).with_columns(
        compared_over=pl.lit(over),
        note=pl.when(pl.col("is_outlier").is_null()).then(
            pl.lit(
                f"needs a fold in each of two or more {over}, and {FEWEST_ROWS} such rows that vary"
            )
        ),
    )


def _assess(cells: pl.DataFrame, components: int, refine: bool, seed: int) -> pl.DataFrame:
    rows, firsts = numbered(first_equal(cells["_row"].to_numpy()))
    variables, examples = numbered(group_ids(cells, ["_variable"]).to_numpy())
    places, shape = rows * len(examples) + variables, (len(firsts), len(examples))
    counts, sums = (
        np.bincount(places, weights, shape[0] * shape[1]).reshape(shape)
        for weights in (None, cells["fold"].to_numpy())
    )
    # A variable that few rows have would leave most of them incomplete.
    in_order = cells["_variable"][examples].arg_sort().to_numpy()
    common = in_order[(counts > 0).mean(axis=0)[in_order] > 0.5]
    whole = np.flatnonzero((counts[:, common] > 0).all(axis=1))
    if len(common) < 2 or len(whole) < FEWEST_ROWS:
        return pl.DataFrame(schema=ASSESSED)
    means = sums[np.ix_(whole, common)] / counts[np.ix_(whole, common)]
    fit = robust_pca(means, components=components, refine=refine, seed=seed)
    if not fit.spreads.size:
        return pl.DataFrame(schema=ASSESSED)
    second = fit.scores[:, 1] if fit.spreads.size > 1 else np.full(len(whole), np.nan)
    columns = [
        cells["_row"][firsts[whole]],
        fit.scores[:, 0],
        second,
        fit.score_distances,
        fit.orthogonal_distances,
        fit.is_outlier,
    ]
    return pl.DataFrame(dict(zip(ASSESSED, columns, strict=True)), schema=ASSESSED).fill_nan(None)
