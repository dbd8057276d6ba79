"""Fit and describe every single-agent curve of one response, in neutral column names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screen_platform.analysis.dose_response import classes, diagnostics, overruling, potency
from screen_platform.analysis.dose_response.estimates import Batch, estimates
from screen_platform.analysis.dose_response.flags import FLAGS, with_flags
from screen_platform.analysis.dose_response.peers import SHARED_BY, Pool
from screen_platform.analysis.dose_response.potency import HALF
from screen_platform.analysis.dose_response.rules import LIMIT_COLUMNS, STATED, Rules, with_limits
from screen_platform.analysis.dose_response.series import DoseSeries
from screen_platform.analysis.fitting.frames import (
    Schema,
    columns,
    conform,
    first_reason,
    from_arrays,
    without_nan,
)
from screen_platform.analysis.fitting.status import names_once
from screen_platform.analysis.keys import CONTEXT

CURVE = [*CONTEXT, "treatment", "dose_unit"]
MIN_DOSES_TO_FIT = 3
IS_SINGLE_AGENT = pl.col("treatment").is_not_null() & pl.col("treatment_2").is_null()
OF_REFITS: Schema = {
    **{f"fixed_{name}": pl.Float64 for name in STATED},
    "stated_class": pl.String,
    "second_phase": pl.Int64,
}
"""What people have decided about a curve's fit."""
LEFT_OUT = "left out by a decision"

_SUMMARIES = ("y_top", "y_max", "area")
_DRAWN = "fit_baseline fit_plateau fit_midpoint fit_slope fit_height_2 fit_midpoint_2 fit_slope_2"
_STATISTICS = {
    **columns(pl.Int64, "curve_id n_wells n_doses n_bounded n_set_aside outlier_row"),
    **columns(pl.Float64, f"dose_min dose_max mean_response y_top y_max area rss dss {_DRAWN}"),
    **columns(pl.Float64, "x50 x50_low x50_high ec50_low ec50_high log10_ec50_se"),
    **columns(pl.Float64, "baseline_se plateau_se hill_se fit_rss cutoff"),
    **columns(pl.Float64, "vehicle_squares freedom n_parameters"),
    **columns(pl.Float64, "effect_below_top progress_lowest progress_below_top progress_top"),
    **columns(pl.String, "y_top_bound y_max_bound area_bound"),
    **columns(pl.Float64, "tss y_least y_most effect noise bracket_low bracket_high"),
    **columns(pl.Boolean, "is_all_over is_all_under is_top_bound is_bracket_open rises falls"),
    **columns(pl.Boolean, "is_active is_doubtful is_determined is_refitted is_constrained"),
    **columns(pl.Boolean, "hints_at_phase"),
    **columns(pl.Boolean, "has_baseline is_vehicle_released is_slope_at_limit is_plateau_at_limit"),
}
_DESCRIBED = [
    *CURVE,
    *("status", "fit", "curve_class", "direction", "relation", "^x50.*$", "^ec(50|90).*$"),
    *("baseline", "y_inf", "hill", "^(log10_ec50|baseline|plateau|hill)_se$", "cutoff", "dss"),
    *("r2", "p_value", "rss", "fit_rss", *_DRAWN.split()),
    *(name + suffix for name in _SUMMARIES for suffix in ("", "_bound")),
    *("mean_response", "dose_min", "dose_max", "^n_(doses|wells|bounded|excluded|set_aside)$"),
    *("^outlier_(plate|well|dose)$", "set_aside", "failed_plates", "flags", "reason"),
    "is_endpoint",
]


def falling_from_vehicle(floor: float, *, has_potency: bool = True) -> dict[str, pl.Expr]:
    """The `design` of counts and growth rates."""
    absent = pl.lit(None, pl.Float64)
    return {
        "is_free": pl.lit(False),
        "has_potency": pl.lit(has_potency),
        "origin": pl.lit(0.0),
        "unit": pl.lit(1.0),
        "vehicle": pl.lit(1.0),
        "full_effect": pl.lit(float(floor)),
        "vehicle_error": absent,
        "n_vehicle": absent,
    }


def describe_curves(
    points: pl.DataFrame,
    response: pl.Expr,
    rules: Rules,
    design: Mapping[str, pl.Expr],
    pool: Pool,
    *,
    reason: pl.Expr,
    failed_plate: pl.Expr,
    limits: Sequence[Mapping[str, Any]] = (),
    control_errors: Sequence[pl.Expr] = (pl.lit(0.0), pl.lit(0.0)),
    point_flags: dict[str, pl.Expr] | None = None,
) -> pl.DataFrame:
    """One row per curve, also where no well has a `response`; `reason` then says why.

    `response` rises with the signal, and a potency is where it falls to 0.5. `design` aggregates
    a curve's points to the columns of `falling_from_vehicle`, and to any that are handed back.
    A well is left out where `failed_plate` names a plate that it rests on. A curve takes each of
    `point_flags` that holds for any of its usable wells.

    Each of the `points` has a number, `point`. Those of refits, whose `pool` is closed, also have
    `is_left_out`, `is_put_back` and the columns `OF_REFITS`.
    """
    point_flags = {"on_failed_plate": pl.col("qc_verdict") == "fail", **(point_flags or {})}
    decided = {name: pl.lit(None, dtype) for name, dtype in OF_REFITS.items()}
    screen, is_put_back = pl.struct(SHARED_BY).rank("dense").cast(pl.Int64), pl.lit(False)
    if pool.is_closed:
        decided = {name: pl.col(name).first() for name in OF_REFITS}
        screen, is_put_back = pl.int_range(pl.len()), pl.col("is_put_back")
        response = pl.when(~pl.col("is_left_out")).then(response)
        reason = pl.when("is_left_out").then(pl.lit(LEFT_OUT)).otherwise(reason)
    response = pl.when(failed_plate.is_null()).then(response)
    points = points.filter(IS_SINGLE_AGENT).with_columns(
        _response=response,
        _reason=reason,
        _failed_plate=failed_plate,
        **{name: holds & response.is_not_null() for name, holds in point_flags.items()},
    )
    curves = (
        points.with_row_index("row")
        .group_by(CURVE)
        .agg(
            "row",
            pl.col("is_endpoint").any(),
            *(pl.col(name).any() for name in point_flags),
            reason=pl.col("_reason").drop_nulls().unique().sort(),
            n_excluded=pl.col("_response").null_count(),
            **design,
            **decided,
        )
        .sort(CURVE)
        .with_columns(
            pl.col("reason").list.join("; "),
            curve_id=pl.int_range(pl.len()),
            screen_id=screen,
        )
        .pipe(with_limits, limits)
    )
    is_limited = pl.any_horizontal(pl.col(LIMIT_COLUMNS).is_not_null())
    is_fixed = pl.any_horizontal(pl.col("^fixed_.*$").is_not_null())
    curves = curves.with_columns(
        pl.col("is_free") | is_limited | (not rules.constraints),
        is_fixed_count=is_fixed & ~pl.col("is_free"),
    )
    ids = curves.select("curve_id", "row").explode("row").drop_nulls().sort("row")["curve_id"]
    wells = points.select(
        "point",
        "dose",
        "plate",
        "well",
        response="_response",
        failed_plate="_failed_plate",
        is_put_back=is_put_back,
        side=pl.col("bound").replace_strict({"<": -1, ">": 1}, default=0, return_dtype=pl.Int64),
        **dict(zip(("vehicle_se", "positive_se"), control_errors, strict=True)),
    ).with_columns(ids)
    usable = wells.drop_nulls("response")
    usable = usable.sort("curve_id", "dose", "response", "side", "plate", "well").with_columns(
        row=pl.int_range(pl.len()), plate_id=pl.col("plate").rank("dense").cast(pl.Int64)
    )
    unusable = wells.filter(pl.col("response").is_null(), pl.col("dose") > 0)
    outliers = usable.select(
        outlier_row="row", outlier_plate="plate", outlier_well="well", outlier_dose="dose"
    )
    failed = unusable.group_by("curve_id").agg(failed_plates=names_once(pl.col("failed_plate")))
    statistics, aside = _statistics(usable, curves.drop("row"), rules, pool)
    curves = (
        curves.join(statistics, on="curve_id", how="left")
        .join(outliers, on="outlier_row", how="left")
        .join(failed, on="curve_id", how="left")
        .join(aside, on="curve_id", how="left")
        .sort("curve_id")
        .pipe(without_nan)
        .pipe(potency.with_lost_doses, unusable.join(usable, on=["curve_id", "dose"], how="anti"))
        .pipe(potency.with_fit, rules.p_cutoff)
        .pipe(classes.with_calls, rules)
        .pipe(overruling.with_stated_activity)
        .pipe(potency.with_potency)
        .pipe(potency.with_parameters)
        .pipe(classes.with_classes)
        .pipe(potency.with_status)
        .pipe(overruling.with_stated_class)
        .pipe(with_flags, [name for name in point_flags if name in FLAGS])
    )
    is_curve, has_two = pl.col("is_curve"), pl.col("fit_height_2") != 0
    curves = curves.with_columns(
        pl.when(is_curve).then(pl.col("^fit_(baseline|plateau|midpoint|slope|rss)$")),
        pl.when(is_curve & has_two).then(pl.col("^fit_.*_2$")),
        pl.col("n_bounded", "n_set_aside").fill_null(0),
    )
    handed_back = design.keys() - {"is_free", "vehicle_error", "n_vehicle"}
    return without_nan(curves.select(*_DESCRIBED, *sorted(handed_back)))


def _statistics(
    usable: pl.DataFrame, design: pl.DataFrame, rules: Rules, pool: Pool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """By `curve_id`: the figures, and a list of the points that are `set_aside`."""
    statistics, aside = pl.DataFrame(schema=_STATISTICS), usable.clear()
    if not usable.is_empty():
        names = "curve_id", "dose", "response", "side"
        series = DoseSeries.of(*(usable[name].to_numpy() for name in names))
        design = design[series.curve_id[series.wells.first]]
        statistics, goes_up = _observed(series, design), np.zeros(design.height, bool)
        if (is_fitted := series.doses.size >= MIN_DOSES_TO_FIT).any():
            fitted = estimates(Batch(series, usable, design, pool).where(is_fitted), rules)
            statistics = statistics.join(fitted, on="curve_id", how="left", maintain_order="left")
            aside = usable[fitted["set_aside_rows"].drop_nulls().explode().drop_nulls()]
            rises = (statistics["fit_plateau"] > statistics["fit_baseline"]).fill_null(False)
            goes_up = (rises & design["is_free"]).to_numpy()
        statistics = conform(statistics.hstack(_observed_summaries(series, goes_up)), _STATISTICS)
    return statistics, aside.sort("row").group_by("curve_id").agg(set_aside="point")


def _observed(series: DoseSeries, design: pl.DataFrame) -> pl.DataFrame:
    wells, doses = series.wells, series.doses
    rises, falls = diagnostics.rises_and_falls(series)
    is_bound = (series.side < 0) | ((series.side > 0) & design["is_free"].to_numpy()[wells.owner])
    return from_arrays(
        {
            "curve_id": series.curve_id[wells.first],
            "n_wells": wells.size,
            "n_doses": doses.size,
            "n_bounded": wells.sum(series.side != 0),
            "dose_min": series.dose[wells.first],
            "dose_max": series.dose[wells.last],
            "mean_response": wells.mean(series.response),
            "y_least": doses.min(series.mean),
            "y_most": doses.max(series.mean),
            "is_all_over": doses.sum(~series.is_over(HALF)) == 0,
            "is_all_under": doses.sum(~series.is_under(HALF)) == 0,
            "is_top_bound": wells.max(np.where(is_bound, 0.0, series.dose))
            < series.dose[wells.last],
            "tss": series.total_squares(),
            "rises": rises,
            "falls": falls,
        }
    )


def _observed_summaries(series: DoseSeries, goes_up: NDArray[np.bool_]) -> pl.DataFrame:
    """From the dose means. One that rests on bounds is a bound, or null if they go both ways."""
    doses, lower, higher = series.doses, series.may_be_lower, series.may_be_higher
    top, second = doses.last, np.maximum(doses.last - 1, doses.first)
    most = np.where((series.mean[second] < series.mean[top]) != goes_up, second, top)
    either_lower, either_higher = lower[top] | lower[second], higher[top] | higher[second]
    summaries = {
        "y_top": (series.mean[top], lower[top], higher[top]),
        "y_max": (
            series.mean[most],
            np.where(goes_up, lower[most], either_lower),
            np.where(goes_up, either_higher, higher[most]),
        ),
        "area": (series.observed_area(), doses.sum(lower) > 0, doses.sum(higher) > 0),
    }
    described: list[pl.Series | pl.Expr] = []
    for name, (value, is_less, is_more) in summaries.items():
        is_defined = ~(is_less & is_more) & ~np.isnan(value)
        sides = (is_defined & is_less, "<"), (is_defined & is_more, ">")
        bound = first_reason(*((pl.lit(pl.Series(holds)), side) for holds, side in sides))
        described += [
            pl.Series(name, np.where(is_defined, value, np.nan)),
            bound.alias(f"{name}_bound"),
        ]
    return pl.select(described)
