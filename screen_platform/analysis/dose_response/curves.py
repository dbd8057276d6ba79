"""Fit and describe every single-agent curve of one response, in neutral column names."""

import numpy as np
import polars as pl

from screen_platform.analysis.dose_response import diagnostics
from screen_platform.analysis.dose_response.series import HILL_LIMITS, DoseSeries
from screen_platform.analysis.fitting import EC50_REACH, Floats, Sigmoids
from screen_platform.analysis.fitting.frames import (
    columns,
    conform,
    first_reason,
    flag_list,
    from_arrays,
    without_nan,
)
from screen_platform.analysis.keys import CONTEXT

CURVE = [*CONTEXT, "treatment", "dose_unit"]

HALF = 0.5
FLAT_HILL = 0.01
DSS_THRESHOLD_PCT = 10.0
MIN_DOSES_TO_FIT, MIN_WELLS_TO_TEST, ENOUGH_DOSES = 3, 4, 5
TOO_FEW = "a fit needs three doses and four wells"

FLAGS = {
    "too_few_doses": "Fewer than five doses have a usable well.",
    "wells_excluded": "Some wells are masked or have no value; dose_points says why.",
    "failed_plate": "Some wells are on a plate that failed quality control.",
    "hill_at_limit": "The slope is at 0.1 or 5, so the data do not determine it.",
    "ec50_at_limit": "The midpoint is at its limit, 100-fold outside the tested doses.",
    "plateau_at_limit": "The plateau is at its limit: complete kill, or no effect.",
    "ec50_outside_range": "The midpoint lies outside the tested doses, so it is extrapolated.",
    "open_interval": "The 95% interval of the potency runs past the tested doses.",
    "bound_contradicted": "The fit is flat, but the dose at the bound lies across the 50% line.",
    "outlier": "One well lies far from the curve through the others. It is still in the fit.",
    "not_monotone": "The response both falls and rises with dose.",
    "rising": "The response only rises with dose, which the model cannot follow.",
    "slow_growth": "The controls doubled less than once, which magnifies noise in GR.",
    "late_baseline": "The first read was over 6 h after treatment; GR covers the time since.",
    "below_blank": "A negative signal was taken as no cells, so its GR is -1.",
}

_STATISTICS = {
    **columns(pl.Int64, "curve_id n_wells n_doses outlier_row"),
    **columns(pl.Float64, "dose_min dose_max mean_response y_bottom y_top y_max area tss"),
    **columns(pl.Float64, "rss y_inf ec50 hill x50 x50_low x50_high dss"),
    **columns(pl.Boolean, "rises falls"),
}


def describe_curves(
    points: pl.DataFrame,
    response: pl.Expr,
    *,
    floor: float,
    reason: pl.Expr,
    p_cutoff: float,
    has_potency: bool = True,
    point_flags: dict[str, pl.Expr] | None = None,
) -> pl.DataFrame:
    """One row per curve, also where no well has a `response`; `reason` then says why.

    A curve takes each of `point_flags` that holds for any of its usable wells.
    """
    point_flags = {"failed_plate": pl.col("qc_verdict") == "fail", **(point_flags or {})}
    is_single_agent = pl.col("treatment").is_not_null() & pl.col("treatment_2").is_null()
    wells = points.filter(is_single_agent).select(
        *CURVE,
        "dose",
        "plate",
        "well",
        "is_endpoint",
        response=response,
        reason=reason,
        **{name: holds & response.is_not_null() for name, holds in point_flags.items()},
    )
    curves = (
        wells.with_row_index("row")
        .group_by(CURVE)
        .agg(
            "row",
            pl.col("is_endpoint").any(),
            *(pl.col(name).any() for name in point_flags),
            reason=pl.col("reason").drop_nulls().unique().sort(),
            n_excluded=pl.col("response").null_count(),
        )
        .sort(CURVE)
        .with_columns(pl.col("reason").list.join("; "), curve_id=pl.int_range(pl.len()))
    )
    ids = curves.select("curve_id", "row").explode("row").drop_nulls().sort("row")["curve_id"]
    usable = wells.with_columns(ids).drop_nulls("response")
    usable = usable.sort("curve_id", "dose", "response", "plate", "well")
    outliers = usable.select(
        outlier_row=pl.int_range(pl.len()),
        outlier_plate="plate",
        outlier_well="well",
        outlier_dose="dose",
    )
    curves = curves.join(_statistics(usable, floor), on="curve_id", how="left")
    curves = curves.join(outliers, on="outlier_row", how="left").sort("curve_id")
    curves = _with_verdict(curves, p_cutoff)
    if not has_potency:
        curves = curves.with_columns(curves.select("relation", "^x50.*$").clear(curves.height))
    curves = _with_flags(curves, floor, list(point_flags))
    working = ["row", "curve_id", "outlier_row", "y_bottom", "tss", "rises", "falls"]
    return without_nan(curves.drop(*working, *point_flags))


def _statistics(usable: pl.DataFrame, floor: float) -> pl.DataFrame:
    if usable.is_empty():
        return pl.DataFrame(schema=_STATISTICS)
    series = DoseSeries.of(*(usable[name].to_numpy() for name in ("curve_id", "dose", "response")))
    wells, doses = series.wells, series.doses
    rises, falls = diagnostics.rises_and_falls(series)
    second_highest = np.maximum(doses.last - 1, doses.first)
    statistics = from_arrays(
        {
            "curve_id": series.curve_id[wells.first],
            "n_wells": wells.size,
            "n_doses": doses.size,
            "dose_min": series.dose[wells.first],
            "dose_max": series.dose[wells.last],
            "mean_response": wells.mean(series.response),
            "y_bottom": series.mean[doses.first],
            "y_top": series.mean[doses.last],
            "y_max": np.minimum(series.mean[doses.last], series.mean[second_highest]),
            "area": series.observed_area(),
            "tss": wells.squares_about_mean(series.response),
            "rises": rises,
            "falls": falls,
        }
    )
    is_fitted = (doses.size >= MIN_DOSES_TO_FIT)[wells.owner]
    if is_fitted.any():
        fitted = _sigmoids(series.where(is_fitted), np.flatnonzero(is_fitted), floor)
        statistics = statistics.join(fitted, on="curve_id", how="left")
    return conform(statistics, _STATISTICS)


def _sigmoids(series: DoseSeries, rows: np.ndarray, floor: float) -> pl.DataFrame:
    fits = series.fit(floor)
    log_x50 = fits.log_dose_at(HALF)
    half_width = diagnostics.log_interval_half_width(series, fits, log_x50)
    outliers = diagnostics.outlying_wells(series, fits, floor)
    first, last = series.wells.first, series.wells.last
    return from_arrays(
        {
            "curve_id": series.curve_id[first],
            "rss": fits.rss,
            "y_inf": fits.end,
            "hill": fits.hill,
            "ec50": fits.log_ec50,
            "x50": log_x50,
            "x50_low": log_x50 - half_width,
            "x50_high": log_x50 + half_width,
            "dss": drug_sensitivity_score(fits, series.log_dose[first], series.log_dose[last]),
            "outlier_row": np.where(outliers >= 0, rows[outliers], -1),
        }
    ).with_columns(pl.col("ec50", "x50", "x50_low", "x50_high").exp())


def drug_sensitivity_score(fits: Sigmoids, log_low: Floats, log_high: Floats) -> Floats:
    """DSS2, from 0 to 50: the share of the tested range's area above 10% inhibition that the
    curve fills, in percent, divided by log10 of its plateau inhibition."""
    level = 1 - DSS_THRESHOLD_PCT / 100
    onset = np.clip(np.nan_to_num(fits.log_dose_at(level), nan=np.inf), log_low, log_high)
    area = np.maximum(level * (log_high - onset) - fits.area(onset, log_high), 0)
    plateau_pct = np.maximum(100 * (1 - fits.end), DSS_THRESHOLD_PCT)
    return 100 * area / (level * (log_high - log_low)) / np.log10(plateau_pct)


def _with_verdict(curves: pl.DataFrame, p_cutoff: float) -> pl.DataFrame:
    """The F-test, the flat-line fallback, and potency as a value or a bound."""
    n_wells, x50 = pl.col("n_wells"), pl.col("x50")
    unexplained = pl.when(pl.col("tss") > 1e-20).then(pl.col("rss") / pl.col("tss"))
    # Three parameters pass through any three wells, so those are no evidence of a sigmoid.
    is_tested = pl.col("rss").is_not_null() & (n_wells >= MIN_WELLS_TO_TEST)
    curves = curves.with_columns(
        pl.col("n_wells", "n_doses").fill_null(0),
        r2=pl.when(is_tested).then(1 - unexplained),
        # The upper tail of F on (2, n - 2) degrees of freedom, in closed form.
        p_value=pl.when(is_tested).then(unexplained.clip(0, 1) ** ((n_wells - 2) / 2)),
    ).with_columns(
        fit=first_reason((pl.col("p_value") < p_cutoff, "sigmoid"), (is_tested, "flat")),
        reason=pl.when(n_wells == 0).then("reason").when(~is_tested).then(pl.lit(TOO_FEW)),
    )
    is_sigmoid, is_flat = pl.col("fit") == "sigmoid", pl.col("fit") == "flat"
    # A potency that is exactly an end dose must not become a bound by rounding.
    low, high = pl.col("dose_min") * (1 - 1e-7), pl.col("dose_max") * (1 + 1e-7)
    curves = curves.with_columns(
        relation=first_reason(
            (is_sigmoid & x50.is_between(low, high), "="),
            (is_sigmoid & (x50 < low), "<"),
            (is_flat & (pl.col("mean_response") <= HALF), "<"),
            (is_sigmoid | is_flat, ">"),
        )
    )
    is_value = pl.col("relation") == "="
    interval = pl.col("x50_low", "x50_high")
    return curves.with_columns(
        pl.when(is_value & interval.is_between(low, high)).then(interval),
        fit=pl.col("fit").fill_null("none"),
        x50=pl.when(is_value).then(x50.clip("dose_min", "dose_max")),
        y_inf=pl.when(is_sigmoid).then("y_inf").when(is_flat).then("y_max"),
        ec50=pl.when(is_sigmoid).then("ec50").when(is_flat).then(0.0),
        hill=pl.when(is_sigmoid).then("hill").when(is_flat).then(FLAT_HILL),
        dss=pl.when(is_tested).then("dss"),
    )


def _with_flags(curves: pl.DataFrame, floor: float, point_flags: list[str]) -> pl.DataFrame:
    def is_at_limit(value: pl.Expr, low: pl.Expr | float, high: pl.Expr | float) -> pl.Expr:
        return is_sigmoid & ((value < low + 1e-6) | (value > high - 1e-6))

    is_sigmoid, relation, ec50 = pl.col("fit") == "sigmoid", pl.col("relation"), pl.col("ec50")
    low, high = pl.col("dose_min"), pl.col("dose_max")
    is_contradicted = ((relation == ">") & (pl.col("y_top") < HALF)) | (
        (relation == "<") & (pl.col("y_bottom") > HALF)
    )
    has_wells = pl.col("n_wells") > 0
    flags = {
        "too_few_doses": has_wells & (pl.col("n_doses") < ENOUGH_DOSES),
        "wells_excluded": has_wells & (pl.col("n_excluded") > 0),
        "hill_at_limit": is_at_limit(pl.col("hill"), *HILL_LIMITS),
        "ec50_at_limit": is_at_limit(ec50.log(), low.log() - EC50_REACH, high.log() + EC50_REACH),
        "plateau_at_limit": is_at_limit(pl.col("y_inf"), floor, 1.0),
        "ec50_outside_range": is_sigmoid & ~ec50.is_between(low, high),
        "open_interval": (relation == "=") & (pl.col("x50_low") + pl.col("x50_high")).is_null(),
        "bound_contradicted": (pl.col("fit") == "flat") & is_contradicted,
        "outlier": pl.col("outlier_dose").is_not_null(),
        "not_monotone": pl.col("rises") & pl.col("falls"),
        "rising": pl.col("rises") & ~pl.col("falls"),
        **{name: pl.col(name) for name in point_flags},
    }
    return curves.with_columns(flags=flag_list(flags))
