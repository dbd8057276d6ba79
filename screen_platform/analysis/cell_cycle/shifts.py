"""How far each treatment moves cells between the classes."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.cell_cycle.gating import PHASES
from screen_platform.analysis.imaging.images import (
    CONTROL_GROUP,
    IMAGED_CONDITION,
    MEASURED,
    NOT_MEASURED,
    ONLY_FAILED,
    agreed,
)
from screen_platform.analysis.plates.soundness import FAILED_QC

SHIFTS = [f"{phase}_shift" for phase in PHASES]
STANDARD_ERRORS = 2
"""A class's shift of no more than this is sampling noise."""
MOST_DEBRIS = 0.15
"""By how much the share of sub-G1 in a plate's controls may exceed that of the usual plate."""


def treatment_shifts(
    wells: pl.DataFrame, annotation: Sequence[str] = (), *, min_cells: int = 30
) -> pl.DataFrame:
    """The largest first. A well is held against the control cells of its own plate.

    Wells weigh as their cells. A treatment without a usable well keeps its row; if all its wells
    have `_is_failed`, it keeps their fractions too, but has no shift. A plate with debris counts
    only for the treatments that no other sound plate has.
    """
    treatment, n = [*IMAGED_CONDITION, "role"], pl.col("_n")
    is_gated = ~pl.col("is_masked") & pl.col("g0_g1").is_not_null()
    has_sound = (is_gated & ~pl.col("_is_failed")).any().over(treatment)
    wells = wells.with_columns(
        _gated=pl.when(is_gated).then("n_cells").otherwise(0),
        _n=pl.when(is_gated, ~(pl.col("_is_failed") & has_sound)).then("n_cells").otherwise(0),
        _has_sound=has_sound,
    )
    control_cells = pl.col("_gated") * pl.col("is_reference")
    wells = _without_debris(wells, control_cells, treatment)
    wells = wells.with_columns(
        *(
            (pl.col(p) - _pooled(pl.col(p), control_cells).over(CONTROL_GROUP)).alias(f"{p}_shift")
            for p in PHASES
        ),
        _control_cells=control_cells.sum().over(CONTROL_GROUP),
        _on_plate=n.sum().over("plate", *treatment),
    )
    rows = (
        wells.filter(~pl.col("role").is_in(["empty", "blank"]))
        .group_by(treatment)
        .agg(
            *(_pooled(pl.col(name), n).round(12).alias(name) for name in (*PHASES, *SHIFTS)),
            *map(agreed, annotation),
            n_wells=(n > 0).sum(),
            n_cells=n.sum(),
            plates_with_debris=pl.col("_set_aside")
            .drop_nulls()
            .unique()
            .sort()
            .str.join(", ")
            .replace("", None),
            _has_failed=pl.col("_is_failed").any() & ~pl.col("_has_sound").any(),
            # The controls are a sample too, shared by all its wells on a plate.
            _of_controls=_pooled(
                pl.col("_on_plate") / pl.col("_control_cells").replace(0, None), n
            ),
        )
    )
    n_cells = pl.col("n_cells")
    rows = rows.with_columns(
        flags=pl.when("_has_failed")
        .then(pl.lit(ONLY_FAILED))
        .when(n_cells == 0)
        .then(pl.lit("no gated cells"))
        .when(n_cells < min_cells)
        .then(pl.lit(f"fewer than {min_cells} cells"))
        .when(pl.col("g0_g1_shift").is_null())
        .then(pl.lit("no gated control cells on its plates"))
    )
    is_measured = pl.col("flags").is_null()
    rows = rows.with_columns(pl.when(is_measured).then(pl.col(SHIFTS)))
    real = {phase: _beyond_noise(phase) for phase in PHASES}
    gained = pl.sum_horizontal(shift.clip(lower_bound=0) for shift in real.values())
    lost = pl.sum_horizontal((-shift).clip(lower_bound=0) for shift in real.values())
    total = pl.when(is_measured).then(pl.max_horizontal(gained, lost).round(12))
    largest = pl.max_horizontal(SHIFTS)
    return (
        rows.with_columns(
            total_shift=total,
            gaining_phase=pl.coalesce(
                pl.when(pl.col(f"{phase}_shift") == largest, total > 0).then(pl.lit(phase))
                for phase in PHASES
            ),
            status=pl.when("_has_failed")
            .then(pl.lit(FAILED_QC))
            .when(is_measured)
            .then(pl.lit(MEASURED))
            .otherwise(pl.lit(NOT_MEASURED)),
        )
        .drop("^_.*$")
        .sort(-pl.col("total_shift"), *treatment, nulls_last=True)
    )


def _without_debris(
    wells: pl.DataFrame, control_cells: pl.Expr, treatment: Sequence[str]
) -> pl.DataFrame:
    """Debris counts as sub-G1 and dilutes every other class, in fractions and in shifts."""
    peers = [key for key in CONTROL_GROUP if key != "plate"]
    share, is_used = pl.col("_control_sub_g1"), pl.col("_n") > 0
    is_peer = pl.col("plate").is_first_distinct() & ~pl.col("_is_failed")
    usual = share.filter(is_peer).quantile(0.5, "lower").over(peers)
    has_debris = pl.col("_has_debris")
    is_aside = has_debris & is_used & (is_used & ~has_debris).any().over(treatment)
    return (
        wells.with_columns(
            _control_sub_g1=_pooled(pl.col("sub_g1"), control_cells).over(CONTROL_GROUP)
        )
        .with_columns(_has_debris=(share - usual > MOST_DEBRIS).fill_null(False))
        .with_columns(
            _set_aside=pl.when(is_aside).then("plate"), _n=pl.when(is_aside).then(0).otherwise("_n")
        )
    )


def _pooled(value: pl.Expr, weight: pl.Expr) -> pl.Expr:
    total = weight.filter(value.is_not_null()).sum()
    return (value * weight).sum() / pl.when(total > 0).then(total)


def _beyond_noise(phase: str) -> pl.Expr:
    """The shift, less in quadrature what sampling so few cells could give."""
    own, shift = pl.col(phase), pl.col(f"{phase}_shift")
    controls = own - shift
    spread = pl.max_horizontal(own * (1 - own), controls * (1 - controls))
    variance = spread * (1 + pl.col("_of_controls")) / pl.col("n_cells")
    return shift.sign() * (shift**2 - STANDARD_ERRORS**2 * variance).clip(lower_bound=0).sqrt()
