"""Robust Z-scores, B-scores and the LOESS correction of each well."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from screen_platform.analysis.groups import group_ids, informative
from screen_platform.analysis.keys import PLATE_GROUP
from screen_platform.analysis.labels import joined
from screen_platform.analysis.robust import ROUNDING, gapped_mad, gapped_median, robust_z
from screen_platform.analysis.viability.design import is_dose_series
from screen_platform.analysis.viability.normalise import usable_value
from screen_platform.analysis.viability.surfaces import loess_surface, median_polish

FEWEST_SAMPLES = 20
FEWEST_LINES = 3
"""With fewer samples, rows or columns, a position effect cannot be told from the samples' own."""


def score_wells(
    wells: pl.DataFrame, *, group_by: Sequence[str] = ("cell_line", "time_h"), b_score: str = "auto"
) -> pl.DataFrame:
    """The wells with their scores, and with `note` saying why any is null.

    B-score and LOESS take position to be unrelated to treatment, so on dilution layouts they are
    withheld unless `b_score` is `always`.
    """
    fold, is_sample = pl.col("fold"), pl.col("role") == "sample"
    wells = wells.with_columns(
        _group=group_ids(wells, PLATE_GROUP),
        _is_withheld=is_dose_series(wells, PLATE_GROUP) if b_score == "auto" else False,
    )
    wells = wells.with_columns(
        *_position_scores(wells),
        z_samples=robust_z(fold, is_reference=is_sample).over(
            informative(wells, ["readout", "split", *group_by])
        ),
        z_negative=robust_z(fold, is_reference=pl.col("is_reference")).over("_group"),
    )

    def why(name: str, reason: str) -> pl.Expr:
        return pl.when(fold.is_not_null() & pl.col(name).is_null()).then(
            pl.lit(f"no {name}: {reason}")
        )

    reasons = [
        pl.when(fold.is_null()).then("note"),
        why("z_samples", "the samples have no spread"),
        why("z_negative", "the negative controls are too few or have no spread"),
        pl.when("_is_withheld")
        .then(
            why("b_score", "withheld, with loess, on a dilution layout; set scores.b_score: always")
        )
        .when(pl.col("loess").is_null())
        .then(why("b_score", "too few samples for it or for loess"))
        .otherwise(why("b_score", "the residuals have no spread")),
    ]
    return wells.with_columns(note=joined(*reasons)).drop("^_.*$")


def _position_scores(wells: pl.DataFrame) -> list[pl.Series]:
    scores = {name: np.full(wells.height, np.nan) for name in ("b_residual", "b_score", "loess")}
    used = (
        wells.select(
            "_group",
            "_is_withheld",
            "plate_size",
            pl.col("row", "col") - 1,
            _value=usable_value(),
            _is_sample=pl.col("role") == "sample",
        )
        .with_row_index()
        .drop_nulls("_value")
    )
    fitted = (
        used.filter("_is_sample", ~pl.col("_is_withheld"))
        .group_by("_group")
        .agg(pl.col("row", "col").n_unique(), pl.len())
        .filter(pl.col("len") >= FEWEST_SAMPLES, pl.min_horizontal("row", "col") >= FEWEST_LINES)
    )
    for same_size in used.filter(pl.col("_group").is_in(fitted["_group"].implode())).partition_by(
        "plate_size"
    ):
        index, row, col, value, is_sample = (
            same_size[c].to_numpy() for c in ("index", "row", "col", "_value", "_is_sample")
        )
        plate = same_size["_group"].rank("dense").to_numpy().astype(np.intp) - 1
        samples = np.full((plate.max() + 1, row.max() + 1, col.max() + 1), np.nan)
        samples[plate, row, col] = np.where(is_sample, value, np.nan)
        flat = samples.reshape(len(samples), -1)

        # Absurd values may overflow; the table's check then holds back the result.
        with np.errstate(over="ignore", invalid="ignore"):
            fit = median_polish(samples)
            spread = gapped_mad((samples - fit).reshape(flat.shape))
            spread[spread <= ROUNDING * gapped_median(np.abs(flat))] = np.nan
            scores["b_residual"][index] = value - fit[plate, row, col]
            scores["b_score"][index] = scores["b_residual"][index] / spread[plate]

            surface = loess_surface(samples)
            level = gapped_median(np.where(np.isnan(flat), np.nan, surface.reshape(flat.shape)))
            scores["loess"][index] = value - (surface[plate, row, col] - level[plate])
    return [pl.Series(name, values, nan_to_null=True) for name, values in scores.items()]
