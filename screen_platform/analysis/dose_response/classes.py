"""Whether a curve is active, its class, and whether a fit from the vehicle must give way."""

import numpy as np
import polars as pl

from screen_platform.analysis.dose_response.potency import HALF, ROUNDING
from screen_platform.analysis.dose_response.rules import Rules
from screen_platform.analysis.dose_response.series import DoseSeries
from screen_platform.analysis.dose_response.trials import Bools
from screen_platform.analysis.fitting import Floats, Sigmoids
from screen_platform.analysis.fitting.frames import first_reason

CLASSES = {
    "complete": "Both plateaus lie within the doses.",
    "partial": "One plateau does not, so the midpoint and efficacy are less sure.",
    "single_point": "Only the top dose has an effect.",
    "bell": "The response turns back at higher doses. EC50 is that of the first phase.",
    "biphasic": "The response moves in two steps. EC50 is that of the first.",
    "inactive": "No effect beyond the noise.",
    "inconclusive": "There may be an effect, but the wells scatter too much or are too few.",
}
ON_PLATEAU = 0.75
"""A dose that has gone this far is on the plateau, and one within the rest on the baseline."""
SURE_P, BEYOND_DOUBT_P = 0.01, 1e-3
LEFT_BY_REFIT, LEFT_BY_CLEAR_PHASE = 0.8, 0.2
"""At most, as shares of the sum of squares of the fit from the vehicle."""
WELL_FITTED = 0.9
PLAIN_FALL, PLAIN_FIT = 0.4, 0.7
"""A fall by this share of the vehicle that explains so much is real, however few the wells."""

_EFFECT, _HEIGHT_2 = pl.col("effect"), pl.col("fit_height_2")
_SPAN = pl.col("fit_plateau") - pl.col("fit_baseline")


def with_activity(fits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """An effect must pass the screen's cut-off, and stand out from the curve's own scatter."""
    cutoff, p = pl.col("cutoff"), pl.col("p_effect")
    size = pl.max_horizontal("effect", "from_vehicle")
    is_large = (pl.col("swing") > cutoff) | (size > pl.col("offset_cutoff"))
    # Few wells give no small p, however plain their curve is.
    is_clear = (p < rules.p_cutoff / 5) | ((p < rules.p_cutoff) & (pl.col("effect") > 3 * cutoff))
    # Low doses that are off the vehicle, and high ones that are not, are no response to a drug.
    returns = pl.col("is_vehicle_released") & (pl.col("from_vehicle") < cutoff)
    return fits.with_columns(
        is_active=(is_large & is_clear & ~returns).fill_null(False),
        is_doubtful=(is_large & (size > 1.5 * cutoff) & (p < rules.p_cutoff).fill_null(True))
        | (size > 3 * cutoff)
        | (pl.col("least_from_vehicle") > cutoff),
    )


def misses_potency(series: DoseSeries, held: Sigmoids, rss: Floats, rules: Rules) -> Bools:
    """Whether the dose means cross 0.5, and the fit from the vehicle is flat or does not."""
    doses = series.doses
    p_value = np.minimum(rss / (series.total_squares() + 1e-300), 1) ** (series.wells.size / 2 - 1)
    is_found = _is_tested(series, held.log_dose_at(HALF)) & (p_value < rules.p_cutoff)
    return (doses.min(series.mean) < HALF) & (doses.max(series.mean) > HALF) & ~is_found


def _is_tested(series: DoseSeries, log_dose: Floats) -> Bools:
    low, high = series.log_dose[series.wells.first], series.log_dose[series.wells.last]
    return (low - ROUNDING <= log_dose) & (log_dose <= high + ROUNDING)


def without_needless_refits(
    refits: pl.DataFrame, series: DoseSeries, held: Sigmoids, rules: Rules, is_decided: Bools
) -> pl.DataFrame:
    """The refits that show what the fits from the vehicle, `held`, cannot, and those that a
    person has decided on."""
    rss, is_found = refits["rss"].to_numpy(), _is_tested(series, refits["x50"].log().to_numpy())
    refits = refits.with_columns(_r2=1 - rss / (series.total_squares() + 1e-300))
    mends_potency = pl.lit(pl.Series(misses_potency(series, held, rss, rules) & is_found))
    left = pl.col("fit_rss") / pl.col("rss")
    is_plain = (_EFFECT >= PLAIN_FALL) & (left * (1 - pl.col("_r2")) <= 1 - PLAIN_FIT)
    is_sure = pl.col("is_active") & (pl.col("p_effect") < SURE_P) & (rules.least_effect <= _EFFECT)
    is_poor, has_two = pl.col("_r2") <= WELL_FITTED, _HEIGHT_2 != 0
    is_off = pl.col("is_vehicle_released") | (pl.col("n_set_aside") > 0) | (_SPAN > 0) | has_two
    # A GR50 is compared with published ones, so there a second phase displaces no good fit.
    has_clear_phase = has_two & (left < LEFT_BY_CLEAR_PHASE) & (not rules.is_growth)
    is_better = (left < LEFT_BY_REFIT) & (mends_potency | has_clear_phase | (is_poor & is_off))
    is_needed = (mends_potency & is_plain) | (is_sure & is_better)
    is_needed |= has_two & pl.lit(pl.Series(is_decided))
    return refits.filter(is_needed).drop("_r2").with_columns(is_active=True)


def with_calls(curves: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """`is_active`, `is_curve` where a curve is drawn, and `fit` for four parameters."""
    fit, p, is_free = pl.col("fit"), pl.col("p_value"), pl.col("is_free")
    is_held = ~is_free & ~pl.col("is_refitted")
    is_large = rules.least_effect <= _EFFECT
    is_clear = (3 * pl.col("noise") <= _EFFECT) | (p < BEYOND_DOUBT_P)
    is_plain = ((p < rules.p_cutoff) | (pl.col("r2") > WELL_FITTED)).fill_null(False)
    is_active = (
        pl.when(is_held)
        .then(is_large & is_clear & ((fit == "sigmoid") | pl.col("is_all_under")))
        .otherwise(pl.col("is_active").fill_null(is_plain) & pl.col("is_determined"))
    )
    is_far = pl.max_horizontal(1 - pl.col("y_least"), pl.col("y_most") - 1) > HALF
    is_doubtful = (
        pl.when(is_held)
        .then(is_far | (is_large & (is_clear | (fit == "sigmoid"))))
        .otherwise(pl.col("is_doubtful").fill_null(False) | pl.col("is_active"))
    )
    # A count whose parameter a person fixes has no peers to tell its noise, so it is still judged
    # as a count.
    is_active |= pl.col("is_fixed_count") & is_large & is_plain
    is_doubtful |= pl.col("is_fixed_count") & is_far
    is_tested = fit != "none"
    curves = curves.with_columns(
        is_active=(is_active & is_tested).fill_null(False),
        is_doubtful=is_doubtful.fill_null(False),
        cutoff=pl.when(is_tested).then(
            pl.when(is_free).then("cutoff").otherwise(rules.least_effect)
        ),
    )
    verdict = pl.when("is_active").then(pl.lit("sigmoid")).otherwise(pl.lit("flat"))
    curves = curves.with_columns(fit=pl.when(is_free & is_tested).then(verdict).otherwise(fit))
    is_curve = (fit == "sigmoid") | (pl.col("is_active") & pl.col("is_refitted"))
    return curves.with_columns(is_curve=is_curve.fill_null(False))


def with_classes(curves: pl.DataFrame) -> pl.DataFrame:
    """Null where there is no fit, or a failed plate may hide the effect."""
    is_active = pl.col("is_active")
    is_complete = (pl.col("progress_below_top") >= ON_PLATEAU) & (
        pl.col("progress_lowest") <= 1 - ON_PLATEAU
    )
    is_single = pl.col("effect_below_top") < pl.min_horizontal(pl.col("cutoff") / 3, _EFFECT / 10)
    name = first_reason(
        (~is_active & (pl.col("is_doubtful") | pl.col("failed_top")), "inconclusive"),
        (~is_active, "inactive"),
        (_HEIGHT_2 * _SPAN < 0, "bell"),
        (_HEIGHT_2 != 0, "biphasic"),
        (is_single, "single_point"),
        (is_complete & pl.col("is_curve") & ~pl.col("is_top_bound"), "complete"),
        (pl.lit(True), "partial"),
    )
    has_class = (pl.col("fit") != "none") & ~pl.col("is_lost")
    return curves.with_columns(
        curve_class=pl.when(has_class).then(name),
        direction=pl.when(has_class & is_active).then(
            first_reason((_SPAN > 0, "up"), (_SPAN < 0, "down"))
        ),
    )
