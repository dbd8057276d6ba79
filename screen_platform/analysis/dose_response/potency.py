"""What the data determine of a fitted curve. The rest is null, with the reason."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screen_platform.analysis.dose_response.series import DoseSeries
from screen_platform.analysis.fitting import Floats
from screen_platform.analysis.fitting.frames import first_reason, null_where
from screen_platform.analysis.fitting.sigmoid import HILL_LIMITS
from screen_platform.analysis.fitting.status import status
from screen_platform.analysis.plates.soundness import FAILED_QC

HALF = 0.5
LEAST_EFFECT = 0.2
"""A drug that kills less is inactive: a curve through it follows noise, or an offset."""
MIN_WELLS_TO_TEST = 4
ROUNDING = 1e-7
"""A potency that is exactly a tested dose must not fall beside it by rounding."""
MAX_BRACKET, MAX_INTERVAL, MAX_GAP = 2.0, 1.5, 30.0
"""Folds. Beside a gap or a bound, a potency must be within the first of a dose on each side; or
have an interval within the second, in a gap no wider than the third."""
OPEN_PLATEAU = 0.25
"""A bound that leaves the plateau this much room leaves the midpoint open by twofold."""
TELLING_BOUND = 0.15
"""A bound that keeps a response this far from 0.5 brackets a potency as well as a value does."""

TOO_FEW = "a fit needs three doses and four wells"
LOST_DOSES = f"some doses were only on a plate that {FAILED_QC}"


def brackets(
    series: DoseSeries,
    log_x50: Floats,
    is_fitted: NDArray[np.bool_],
    has_potency: NDArray[np.bool_],
) -> dict[str, NDArray]:
    """The nearest doses on each side of the potency that are known to lie on that side of 0.5.

    A bracket is open unless they are neighbours, each with a value or a telling bound in the fit.
    Without `has_potency`, `log_x50` is the midpoint.
    """
    doses, replicates = series.doses, series.replicates
    is_far = (series.side * (series.response - HALF) >= TELLING_BOUND) & has_potency[
        series.wells.owner
    ]
    is_telling = (series.side == 0) | is_far
    is_exact = replicates.sum(is_fitted & is_telling) > 0
    distance = series.mean_log_dose - log_x50[doses.owner]
    is_below = (distance <= ROUNDING) & (is_exact | series.is_over(HALF) & series.may_be_higher)
    is_above = (distance >= -ROUNDING) & (is_exact | series.is_under(HALF) & series.may_be_lower)
    low = doses.max(np.where(is_below, series.mean_log_dose, np.nan))
    high = doses.min(np.where(is_above, series.mean_log_dose, np.nan))
    is_within = (series.mean_log_dose >= low[doses.owner]) & (
        series.mean_log_dose <= high[doses.owner]
    )
    return {
        "bracket_low": np.exp(low),
        "bracket_high": np.exp(high),
        "is_bracket_open": np.isnan(low + high) | (doses.sum(is_within & ~is_exact) > 0),
    }


def with_lost_doses(curves: pl.DataFrame, lost: pl.DataFrame) -> pl.DataFrame:
    """Where the doses lie that have no usable well; `lost` has a row for each of their wells."""
    dose, is_failed = pl.col("dose"), pl.col("failed_plate").is_not_null()
    is_in_bracket = dose.is_between("bracket_low", "bracket_high")
    places = {
        "has_gap": is_in_bracket,
        "failed_gap": is_in_bracket & is_failed,
        "failed_top": (dose > pl.col("dose_max")) & is_failed,
        "failed_bottom": (dose < pl.col("dose_min")) & is_failed,
    }
    found = (
        lost.join(curves.select("curve_id", "^(dose|bracket)_(min|max|low|high)$"), on="curve_id")
        .group_by("curve_id")
        .agg(**{name: holds.any() for name, holds in places.items()})
    )
    curves = curves.join(found, on="curve_id", how="left", maintain_order="left")
    return curves.with_columns(pl.col(*places).fill_null(False))


def with_fit(curves: pl.DataFrame, p_cutoff: float) -> pl.DataFrame:
    """The F-test of the best sigmoid, and the flat line that it falls back on."""
    n_wells, total = pl.col("n_wells"), pl.col("tss") + pl.col("vehicle_squares").fill_null(0)
    unexplained = pl.when(total > 1e-20).then(pl.col("rss") / total)
    # Three parameters pass through any three wells, so those are no evidence of a sigmoid.
    is_tested = pl.col("rss").is_not_null() & (n_wells >= MIN_WELLS_TO_TEST)
    # The upper tail of F on (2, n - 2) degrees of freedom, in closed form.
    p_value = unexplained.clip(0, 1) ** ((n_wells - 2) / 2)
    if curves["is_free"].any():
        from scipy.special import betainc  # slow to import

        halves = pl.col("freedom") / 2, (pl.col("n_parameters") - 1).clip(1) / 2
        tail = betainc(*curves.select(*halves, unexplained.clip(0, 1)).to_numpy().T)
        tail = pl.when(pl.col("freedom") > 0).then(pl.Series(tail, nan_to_null=True))
        p_value = pl.when("is_free").then(tail).otherwise(p_value)
    is_sigmoid = pl.col("p_value") < p_cutoff
    return curves.with_columns(
        pl.col("n_wells", "n_doses").fill_null(0),
        r2=pl.when(is_tested).then(1 - unexplained),
        p_value=pl.when(is_tested).then(p_value),
    ).with_columns(
        fit=first_reason((is_sigmoid, "sigmoid"), (is_tested, "flat")).fill_null("none"),
        dss=pl.when(is_tested, "has_potency").then("dss"),
    )


def with_potency(curves: pl.DataFrame) -> pl.DataFrame:
    """The potency as a value or a bound, or `no_potency` to say why it is neither."""
    x50, fit, relation = pl.col("x50"), pl.col("fit"), pl.col("relation")
    is_curve = pl.col("is_curve")
    low, high = pl.col("dose_min") * (1 - ROUNDING), pl.col("dose_max") * (1 + ROUNDING)
    curves = curves.with_columns(
        relation=pl.when("has_potency").then(
            first_reason(
                (is_curve & x50.is_between(low, high), "="),
                (is_curve & (x50 < low), "<"),
                (is_curve & x50.is_null() & pl.col("is_all_under"), "<"),
                (~is_curve & (fit == "flat") & (pl.col("mean_response") <= HALF), "<"),
                (fit != "none", ">"),
            )
        )
    )
    below, above = pl.col("bracket_low"), pl.col("bracket_high")
    has_potency = pl.col("has_potency")
    lead, lead_high = (
        pl.when(has_potency).then(f"x50{part}").otherwise(other)
        for part, other in (("", "fit_midpoint"), ("_high", "ec50_high"))
    )
    is_within = (relation == "=") | (~has_potency & is_curve & lead.is_between(low, high))
    is_narrow = (pl.max_horizontal(lead / below, above / lead) <= MAX_BRACKET) | (
        lead_high / lead <= MAX_INTERVAL
    )
    is_pinned = (is_narrow & (above / below <= MAX_GAP)).fill_null(False)
    is_loose = is_within & (pl.col("has_gap") | pl.col("is_bracket_open")) & ~is_pinned
    is_over, is_under = relation == ">", relation == "<"
    # Where the midpoint leads, it takes the part of the potency, and needs its plateau besides.
    lacks_top = ~has_potency & (fit != "none") & ~(is_curve & (pl.col("progress_top") > 0.9))
    lacks_bottom = ~has_potency & is_curve & (pl.col("progress_lowest") > HALF)
    is_lost = (
        (is_loose & pl.col("failed_gap"))
        | ((is_over | lacks_top) & pl.col("failed_top"))
        | ((is_under | lacks_bottom) & pl.col("failed_bottom"))
    )
    is_crossed = (is_over & (pl.col("y_least") < HALF)) | (is_under & (pl.col("y_most") > HALF))
    is_hidden = (is_over & ~pl.col("is_all_over")) | (is_under & ~pl.col("is_all_under"))
    curves = curves.with_columns(
        is_lost=is_lost.fill_null(False),
        is_loose=is_loose.fill_null(False),
        no_potency=first_reason(
            (is_lost, LOST_DOSES),
            (is_crossed, "the response crosses 0.5, but no curve through the wells does"),
            (
                is_hidden | (is_loose & (pl.col("n_bounded") > 0)),
                "readings beyond the instrument's range hide where the response is 0.5",
            ),
            (is_loose, "the response crosses 0.5 where doses have no usable well"),
        ),
    ).with_columns(pl.when(pl.col("no_potency").is_null()).then(relation))
    interval = pl.col("x50_low", "x50_high")
    return curves.with_columns(
        pl.when((relation == "=") & interval.is_between(low, high)).then(interval),
        x50=pl.when(relation == "=").then(x50.clip("dose_min", "dose_max")),
    )


def with_parameters(curves: pl.DataFrame) -> pl.DataFrame:
    """`ec50`, `y_inf` and `hill` where the doses show them, and `no_parameters` for the others."""
    midpoint, slope = pl.col("fit_midpoint"), pl.col("fit_slope")
    is_top_bound, has_two = pl.col("is_top_bound"), pl.col("fit_height_2") != 0
    full = pl.col("full_effect")
    is_near_full = (pl.col("y_top") - 1) / (full - 1) >= 1 - OPEN_PLATEAU
    is_open = is_top_bound & ~has_two & ~is_near_full.fill_null(False)
    # The default constraints stop a midpoint at the top dose, which is then no estimate.
    slack = pl.when("is_constrained", pl.col("midpoint_high").is_null()).then(-ROUNDING)
    is_above = midpoint > pl.col("dose_max") * (1 + slack.otherwise(ROUNDING))
    is_below = midpoint < pl.col("dose_min") * (1 - ROUNDING)
    is_slope_free = ~pl.col("slope_low").eq(pl.col("slope_high")).fill_null(False)
    shallowest, steepest = HILL_LIMITS
    everything = "ec50", "y_inf", "hill"
    is_flat = ~pl.col("is_curve")
    cases = [
        (is_flat, everything, "a flat fit has no midpoint, plateau or slope"),
        (
            ~pl.col("is_active"),
            everything,
            "the effect is too small for a midpoint, plateau or slope",
        ),
        (
            is_open,
            everything,
            "the midpoint and slope need a plateau, which is beyond the instrument's range",
        ),
        (pl.col("is_loose"), ("ec50", "hill"), "the midpoint and slope lie between usable doses"),
        (pl.col("is_lost") & ~pl.col("has_potency"), everything, "the plateau may be among them"),
        (
            is_above,
            everything,
            "the midpoint lies above the tested doses, so the plateau and slope are open too",
        ),
        (
            is_slope_free & (slope < shallowest * (1 + 1e-6)),
            everything,
            "the curve is too shallow for a midpoint, plateau or slope",
        ),
        (
            is_below,
            ("ec50", "hill"),
            "the midpoint lies below the tested doses, so the slope is open too",
        ),
        (is_top_bound, ("y_inf",), "the plateau is beyond the instrument's range"),
        (
            pl.col("slope_high").is_null() & ((slope / steepest - 1).abs() < 1e-6),
            ("hill",),
            "the slope is too steep for these doses",
        ),
    ]
    is_biphasic = pl.col("fit_height_2") * (pl.col("fit_plateau") - pl.col("fit_baseline")) > 0
    plateau = pl.col("fit_plateau") + pl.when(is_biphasic).then("fit_height_2").otherwise(0.0)
    curves = curves.with_columns(ec50=midpoint, y_inf=plateau, hill=slope).with_columns(
        *null_where(cases),
        dss=pl.when(~is_open).then("dss"),
        no_parameters=pl.when(pl.col("fit") != "none").then(
            first_reason(*((holds, why) for holds, _, why in cases))
        ),
    )
    has_ec50 = pl.col("ec50").is_not_null()
    is_placed = pl.col("is_active") & ~is_flat & ~is_open & ~pl.col("is_loose")
    ec90 = pl.col("ec50") * 9 ** (1 / pl.col("hill"))
    has_baseline = pl.col("has_baseline") | ~is_below
    return curves.with_columns(
        pl.when(has_ec50, pl.col("fixed_ec50").is_null()).then(
            pl.col("ec50_low", "ec50_high", "log10_ec50_se")
        ),
        pl.when(pl.col("hill").is_not_null()).then("hill_se"),
        pl.when(pl.col("y_inf").is_not_null(), ~is_biphasic).then("plateau_se"),
        pl.when(~is_flat, has_baseline).then("baseline_se"),
        ec50_relation=first_reason(
            (has_ec50, "="), (is_placed & is_above, ">"), (is_placed & is_below, "<")
        ),
        ec90=pl.when(ec90 <= pl.col("dose_max")).then(ec90),
        ec50_2=pl.when(has_two, has_ec50, pl.col("fit_midpoint_2") <= pl.col("dose_max")).then(
            "fit_midpoint_2"
        ),
        baseline=pl.when(pl.col("fit") != "none").then(
            pl.when(is_flat & ~pl.col("has_baseline"))
            .then("mean_response")
            .when(has_baseline)
            .then("fit_baseline")
        ),
    )


def with_status(curves: pl.DataFrame) -> pl.DataFrame:
    """`status` and `reason`. Summaries over fewer doses than were meant would pass for weaker."""
    is_unfitted, has_wells = pl.col("fit") == "none", pl.col("n_wells") > 0
    lost_top = pl.col("failed_top")
    lost_range = lost_top | pl.col("failed_bottom") | pl.col("is_lost")
    is_withheld = pl.col("is_lost") | (is_unfitted & pl.col("failed_plates").is_not_null())
    reasons = (
        pl.when(~has_wells).then("reason"),
        pl.when(has_wells & (lost_range | is_withheld)).then(pl.lit(LOST_DOSES)),
        pl.when(has_wells & is_unfitted).then(pl.lit(TOO_FEW)),
        pl.when(~pl.col("is_lost")).then("no_potency"),
        pl.col("no_parameters"),
    )
    return curves.with_columns(
        pl.when(~lost_top).then(pl.col("y_max", "y_max_bound", "y_top", "y_top_bound")),
        pl.when(~lost_range).then(pl.col("area", "area_bound", "dss")),
        status=status(
            is_withheld=is_withheld, has_result=~is_unfitted & pl.col("no_potency").is_null()
        ),
        reason=pl.concat_str(reasons, separator="; ", ignore_nulls=True).replace("", None),
    )
