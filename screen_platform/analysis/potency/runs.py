"""The potency of each curve in each of its runs, and the control limits of reference compounds."""

from collections.abc import Callable, Collection

import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE, IS_SINGLE_AGENT
from screen_platform.analysis.dose_response.overruling import REJECTED, WITHOUT_EFFECT
from screen_platform.analysis.fitting.frames import first_reason
from screen_platform.analysis.fitting.status import names_once
from screen_platform.analysis.labels import in_counting_order
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.analysis.potency.labels import (
    BATCH,
    DATE,
    SERIES_DOSES,
    run_kinds,
    with_dates,
    with_runs,
)
from screen_platform.analysis.robust import mad

MEASURED, INACTIVE, ABOVE, BELOW, _, _, UNDEFINED = OUTCOMES = (
    "measured",
    "inactive",
    "above the doses",
    "below the doses",
    FAILED_QC,
    REJECTED,
    "undefined",
)
CHART_RUNS = 3
LIMIT_FOLDS = (1.5, 3.0)
"""Control limits lie no nearer to the centre than the first, and no farther than the second."""

Fit = Callable[[pl.DataFrame], pl.DataFrame]


def potency_runs(
    points: pl.DataFrame,
    metrics: pl.DataFrame,
    fit: Fit,
    *,
    plate_dates: pl.DataFrame | None = None,
    positives: Collection[str] = (),
) -> pl.DataFrame | None:
    """A row per curve and run, at the endpoint. `fit` makes `metrics` from `points`,
    each of which it is given with its position, as `point`.

    Only curves with several runs are fitted again. Where there are none, only `positives` have
    rows, for their chart across screens.
    """
    is_reference = pl.col("treatment").is_in(list(positives))
    is_taken = IS_SINGLE_AGENT & pl.col("is_endpoint") & (pl.col("dose") > 0)
    points = with_dates(points.with_row_index("point").filter(is_taken), plate_dates)
    kinds = run_kinds(points)
    if kinds.is_empty():
        metrics = metrics.filter(is_reference)
        if metrics.is_empty():
            return None
        points = points.filter(is_reference)
    once = (
        points.join(kinds, on=CURVE, how="anti", nulls_equal=True)
        .group_by(CURVE)
        .agg(
            run=pl.coalesce(names_once(pl.col(BATCH)), names_once(pl.col(DATE))),
            date=pl.col("day").min(),
            is_series=pl.col("dose").n_unique() >= SERIES_DOSES,
        )
        .filter("is_series")
    )
    parts = [once.join(_outcomes(metrics), on=CURVE, nulls_equal=True)]
    if kinds.height:
        parts.append(_fitted_apart(with_runs(points, kinds), fit))
    runs = pl.concat([*parts, kinds.clear()], how="diagonal")
    if runs.is_empty():
        return None
    by_name = in_counting_order(pl.col("run"))
    runs = runs.sort(*CURVE, "date", by_name, "run", nulls_last=True).with_columns(
        run_number=pl.int_range(1, pl.len() + 1).over(CURVE), is_reference_compound=is_reference
    )
    return with_control_limits(runs)


def for_single_runs(rulings: pl.DataFrame) -> pl.DataFrame:
    """A class that takes a curve's potency away holds in each of its runs. One that grants it an
    effect does not make every run active, nor give every run two phases. A fixed EC50 would pass
    for runs that agree perfectly."""
    stated = pl.col("stated_class")
    return rulings.with_columns(
        pl.when(stated.is_in([*WITHOUT_EFFECT, "single_point"])).then(stated),
        pl.when(second_phase=0).then("second_phase"),
        fixed_ec50=pl.lit(None, pl.Float64),
    )


def _fitted_apart(points: pl.DataFrame, fit: Fit) -> pl.DataFrame:
    """The fit keeps splits apart, so each run of a split becomes one."""
    own = pl.struct("split", "run_by", "run").rank("dense").cast(pl.String)
    points = points.with_columns(split=own, true_split="split")
    runs = points.group_by(CURVE).agg(
        pl.col("run", "run_by", "true_split").first(), date=pl.col("day").min()
    )
    runs = runs.join(_outcomes(fit(points)), on=CURVE, nulls_equal=True)
    return runs.with_columns(split="true_split").drop("true_split")


def _outcomes(metrics: pl.DataFrame) -> pl.DataFrame:
    relation = pl.col("ec50_relation")
    outcome = first_reason(
        (pl.col("status") == FAILED_QC, FAILED_QC),
        (pl.col("status") == REJECTED, REJECTED),
        (relation == "=", MEASURED),
        ((relation == "<") | (pl.col("ic50_relation") == "<"), BELOW),
        (pl.col("curve_class") == "inactive", INACTIVE),
        (relation == ">", ABOVE),
    ).fill_null(UNDEFINED)
    is_measured = outcome == MEASURED
    return metrics.select(
        *CURVE,
        *("curve_class", "direction", "efficacy", "dose_min", "dose_max", "flags"),
        pl.when(is_measured).then(pl.col("ec50", "ec50_low", "ec50_high")),
        pl.when(~is_measured).then("reason"),
        outcome=outcome,
    )


def with_control_limits(runs: pl.DataFrame) -> pl.DataFrame:
    """The median of a reference compound's runs, and three robust SDs on each side.

    A mean and an SD would follow the very run that went wrong. The MAD of few runs is often far
    too small, so the limits are widened by n / (n - 3).
    dbt_like_sql/marts/reference_potency.sql has the same rule, for runs across screens.
    """
    log_ec50, n = pl.col("ec50").log(), pl.col("ec50").count()
    reach = pl.when(n > CHART_RUNS).then(3 * mad(log_ec50) * n / (n - CHART_RUNS))
    fold = reach.exp().fill_null(LIMIT_FOLDS[1]).clip(*LIMIT_FOLDS)
    centre = pl.when(n >= CHART_RUNS).then(log_ec50.median().exp())
    limits = (
        runs.filter("is_reference_compound")
        .group_by(CURVE)
        .agg(centre=centre, limit_low=centre / fold, limit_high=centre * fold)
    )
    outcome, low, high = pl.col("outcome"), pl.col("limit_low"), pl.col("limit_high")
    # Doses that stop short of the centre say nothing against it.
    is_beyond = (
        pl.when(outcome == MEASURED)
        .then(~pl.col("ec50").is_between(low, high))
        .when(outcome.is_in([INACTIVE, ABOVE]), pl.col("dose_max") > high)
        .then(True)
        .when(outcome == BELOW, pl.col("dose_min") < low)
        .then(True)
    )
    runs = runs.join(limits, on=CURVE, how="left", nulls_equal=True, maintain_order="left")
    return runs.with_columns(is_beyond_limits=is_beyond)
