"""How far each treatment moves cells between the classes."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.cell_cycle.gating import DRIFTED, PHASES
from screen_platform.analysis.imaging import CONTROL_GROUP, IMAGED_CONDITION, agreed


def treatment_shifts(wells: pl.DataFrame, annotation: Sequence[str] = ()) -> pl.DataFrame:
    """Each well is compared with the pooled control cells of its own plate, and weighs as its
    cells.

    A treatment without a gated, unmasked well keeps its row, with nulls.
    """
    is_used = ~pl.col("is_masked") & pl.col("g0_g1").is_not_null()
    wells = wells.with_columns(_n=pl.when(is_used).then("n_cells").otherwise(0))
    n = pl.col("_n")

    def pooled(value: pl.Expr, weight: pl.Expr) -> pl.Expr:
        total = weight.filter(value.is_not_null()).sum()
        return (value * weight).sum() / pl.when(total > 0).then(total)

    control_cells = n * pl.col("is_reference")
    wells = wells.with_columns(
        (pl.col(p) - pooled(pl.col(p), control_cells).over(CONTROL_GROUP)).alias(f"{p}_shift")
        for p in PHASES
    )
    shifts = [f"{phase}_shift" for phase in PHASES]
    n_drifted = (pl.col("flags").str.contains(DRIFTED) & (n > 0)).sum()
    rows = (
        wells.filter(~pl.col("role").is_in(["empty", "blank"]))
        .group_by(*IMAGED_CONDITION, "role", maintain_order=True)
        .agg(
            *(pooled(pl.col(name), n).round(12).alias(name) for name in (*PHASES, *shifts)),
            *map(agreed, annotation),
            n_wells=(n > 0).sum(),
            n_cells=n.sum(),
            flags=pl.when(n.sum() == 0)
            .then(pl.lit("no gated cells"))
            .when(n_drifted > 0)
            .then(pl.format(f"{DRIFTED} in {{}} of {{}} wells", n_drifted, (n > 0).sum())),
        )
    )
    largest = pl.max_horizontal(shifts)
    return rows.with_columns(
        gaining_phase=pl.coalesce(
            pl.when((pl.col(f"{phase}_shift") == largest) & (largest > 0)).then(pl.lit(phase))
            for phase in PHASES
        ),
        total_shift=pl.when(largest.is_not_null()).then(
            pl.sum_horizontal(pl.col(shifts).abs()) / 2
        ),
    )
