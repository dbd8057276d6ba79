"""What cell cycle and morphology share: their keys, image QC and the cell count of a well."""

import polars as pl

from screen_platform.analysis.keys import CONDITION, PLATE_GROUP, READING

IMAGED_WELL = [key for key in READING if key != "readout"]
IMAGED_CONDITION = [key for key in CONDITION if key != "readout"]
CONTROL_GROUP = [key for key in PLATE_GROUP if key != "readout"]

NO_CELLS, BLURRED, TOO_SHARP = "no cells", "focus below the fence", "focus above the fence"


def agreed(column: str) -> pl.Expr:
    """In a group: the column's one value, or null where its rows differ."""
    stated = pl.col(column).drop_nulls()
    return pl.when(stated.n_unique() == 1).then(stated.first()).alias(column)


def judge_images(images: pl.DataFrame, fence_iqr: float | None = 2.5) -> pl.DataFrame:
    """Adds `focus_low`, `focus_high`, `reason` and `is_kept` to rows of `focus` and `n_cells`.

    The fences stand that many interquartile ranges outside the quartiles of the plate.
    An image whose focus or count was not measured is not dropped for it.
    """
    focus = pl.col("focus")
    q1, q3 = (focus.quantile(q, "linear").over("plate", "time_h") for q in (0.25, 0.75))
    reach = pl.when(q3 > q1).then(pl.lit(fence_iqr, pl.Float64) * (q3 - q1))
    return (
        images.with_columns(focus_low=q1 - reach, focus_high=q3 + reach)
        .with_columns(
            reason=pl.when(pl.col("n_cells") == 0)
            .then(pl.lit(NO_CELLS))
            .when(focus < pl.col("focus_low"))
            .then(pl.lit(BLURRED))
            .when(focus > pl.col("focus_high"))
            .then(pl.lit(TOO_SHARP))
        )
        .with_columns(is_kept=pl.col("reason").is_null())
    )


def count_cells(images: pl.DataFrame) -> pl.DataFrame:
    """Each well's `cell_count`: its mean per in-focus field times the fields imaged.

    An empty field is in focus, and counts as 0. Where `lists_empty` is false the export omits such
    fields, and a well is taken to have as many as the fullest well of its plate.
    """
    is_counted = (pl.col("is_kept") | (pl.col("n_cells") == 0)) & pl.col("n_cells").is_not_null()
    wells = images.group_by(IMAGED_WELL, maintain_order=True).agg(
        pl.col("lists_empty").all(),
        listed=pl.len().cast(pl.Int64),
        lost=(~is_counted).sum(),
        cells=pl.col("n_cells").filter(is_counted).sum(),
        is_uncounted=pl.col("n_cells").is_null().all(),
    )
    listed, lost = pl.col("listed"), pl.col("lost")
    imaged = pl.when("lists_empty").then(listed).otherwise(listed.max().over("plate", "time_h"))
    return wells.select(
        *IMAGED_WELL,
        cell_count=pl.when(imaged > lost, ~pl.col("is_uncounted")).then(
            pl.col("cells") * imaged / (imaged - lost)
        ),
        is_uncounted="is_uncounted",
    )
