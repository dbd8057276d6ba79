"""Which curves a person should look at, and why."""

import polars as pl

from screen_platform.analysis.dose_response.overruling import LAPSED, REJECTED
from screen_platform.analysis.fitting.frames import flag_list

POOR_FIT = 0.7
WIDE_INTERVAL = 25.0
DOUBTS = {
    "approval_lapsed": "It was approved, and its data or its fit have changed since.",
    "no_potency": "Its wells bear out neither a potency nor a bound.",
    "inconclusive": "It may have an effect, but its wells scatter too much or are too few.",
    "single_point": "Its effect rests on the top dose alone.",
    "two_phases": "It is a bell, or takes two steps, or two phases would fit it better.",
    "outlier": "A well lies far from the curve through the others.",
    "not_monotone": "It is active, and both falls and rises with dose.",
    "free_baseline": "It begins away from the vehicle.",
    "poor_fit": "It is active, but its curve explains under 70% of the variance.",
    "wide_interval": "The 95% interval of its potency spans over 25-fold, or is open.",
}


def with_doubts(curves: pl.DataFrame) -> pl.DataFrame:
    """Adds `doubts` and `needs_review`. What a person has settled is not doubted again."""

    def has_flag(name: str) -> pl.Expr:
        return pl.col("flags").str.contains(rf"\b{name}\b").fill_null(False)

    is_open = ~has_flag("class_overruled") & pl.col("curve_class").is_not_null()
    shape, is_active = pl.when(is_open).then("curve_class"), pl.col("direction").is_not_null()
    # An interval of IC50 ends at the tested doses, and one of a midpoint where the data end it.
    fold = (
        pl.when("has_potency")
        .then(pl.coalesce("x50_high", "dose_max") / pl.coalesce("x50_low", "dose_min"))
        .otherwise((pl.col("ec50_high") / pl.col("ec50_low")).fill_null(float("inf")))
    )
    has_value = pl.when("has_potency").then("x50").otherwise("ec50").is_not_null()
    left = (1 - pl.col("r2")) * pl.min_horizontal(1, pl.col("fit_rss") / pl.col("rss"))
    doubts = {
        "approval_lapsed": pl.col("review") == LAPSED,
        "no_potency": is_open & (pl.col("status") == "undefined"),
        "inconclusive": shape == "inconclusive",
        "single_point": shape == "single_point",
        "two_phases": shape.is_in(["bell", "biphasic"]) | (is_open & has_flag("second_phase")),
        "outlier": has_flag("outlier"),
        "not_monotone": is_open & is_active & has_flag("not_monotone"),
        "free_baseline": is_active & has_flag("free_baseline"),
        "poor_fit": is_active & (left > 1 - POOR_FIT),
        "wide_interval": has_value & (fold > WIDE_INTERVAL),
    }
    curves = curves.with_columns(
        doubts=pl.when(pl.col("review").ne_missing(REJECTED)).then(flag_list(doubts))
    )
    is_waiting = pl.col("review").is_null() & pl.col("is_endpoint") & pl.col("doubts").is_not_null()
    return curves.with_columns(needs_review=is_waiting | pl.col("review").eq_missing(LAPSED))
