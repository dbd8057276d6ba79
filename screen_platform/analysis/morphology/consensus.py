"""One profile for the replicate wells of each treatment."""

import numpy as np
import polars as pl

from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.morphology.correlation import pearson
from screen_platform.analysis.morphology.profiles import Indices, batches
from screen_platform.analysis.morphology.well_values import WellValues
from screen_platform.analysis.robust import Floats, gapped_median

LEAST_WEIGHT = 0.01
WEIGHT_DIGITS = 4
WELLS_AT_ONCE = 1024


def consensus(scores: WellValues, replicates: list[Indices], method: str = "median") -> Floats:
    combined = np.empty((len(replicates), scores.shape[1]))
    parts = list(batches(replicates, WELLS_AT_ONCE)) if combined.size else []

    def combine(start: int, stop: int) -> None:
        for treatments, wells in parts[start:stop]:
            blocks = scores[wells.ravel()].reshape(*wells.shape, -1)
            combined[treatments] = (
                list(map(_modz, blocks))
                if method == "modz"
                else gapped_median(blocks.transpose(0, 2, 1))
            )

    run_in_chunks(combine, len(parts), 1)
    return combined


def _modz(wells: Floats) -> Floats:
    """A mean in which each well weighs as its mean Spearman correlation with the others."""
    if len(wells) == 1:
        return wells[0]
    ranks = np.array([pl.Series(well, nan_to_null=True).rank().to_numpy() for well in wells])
    r = np.nan_to_num(pearson(ranks)).clip(0)
    np.fill_diagonal(r, 0)
    weights = (r.sum(axis=1) / (len(wells) - 1)).clip(LEAST_WEIGHT)
    # Rounded as in the published method. Wells that have a value stand in for those with a gap.
    weights = (weights / weights.sum()).round(WEIGHT_DIGITS)
    share = weights @ ~np.isnan(wells) / weights.sum()
    return weights @ np.nan_to_num(wells) / np.where(share > 0, share, np.nan)
