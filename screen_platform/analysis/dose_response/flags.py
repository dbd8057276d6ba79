"""What to know before trusting a curve."""

import polars as pl

from screen_platform.analysis.fitting import EC50_REACH
from screen_platform.analysis.fitting.frames import flag_list

ENOUGH_DOSES = 5

FLAGS = {
    "too_few_doses": "Fewer than five doses have a usable well.",
    "wells_excluded": "Some wells are left out; dose_points or a decision says why.",
    "failed_plate": "Some wells are on a plate that failed QC. They count only if it was accepted.",
    "bounded": "Some readings are beyond the instrument's range, and count as bounds.",
    "hill_at_limit": "The slope is at a limit, so the data do not determine it.",
    "ec50_at_limit": "The midpoint is at its limit, 100-fold outside the tested doses.",
    "plateau_at_limit": "The plateau is at a limit, such as complete kill.",
    "ec50_outside_range": "The midpoint lies outside the tested doses, so it is not given.",
    "open_interval": "The 95% interval of the potency runs past the tested doses.",
    "outlier": "A well lies far from the curve through the others.",
    "outlier_left_out": "Such wells are set aside: the fit omits them.",
    "free_baseline": "The wells disagree with a curve from the vehicle, so the baseline is fitted.",
    "second_phase": "Two phases fit better, but the sigmoid fits well too, and is kept.",
    "not_monotone": "The response both falls and rises with dose.",
    "rising": "The count only rises with dose.",
    "slow_growth": "The controls doubled less than once, which magnifies noise in GR.",
    "late_baseline": "The first read was over 6 h after treatment; GR covers the time since.",
    "below_blank": "A negative signal was taken as no cells, so its GR is -1.",
    "points_left_out": "A person has left some wells out of the fit.",
    "points_put_back": "A person has decided that some wells are no outliers.",
    "parameter_fixed": "A person has fixed a parameter, which is therefore no estimate.",
    "class_overruled": "The class is a person's decision.",
    "approval_lapsed": "The curve was approved, and its data or its fit have changed since.",
}


def with_flags(curves: pl.DataFrame, point_flags: list[str]) -> pl.DataFrame:
    def is_at(value: pl.Expr, *limits: pl.Expr | float) -> pl.Expr:
        return is_curve & pl.any_horizontal((value - limit).abs() < 1e-6 for limit in limits)

    is_curve, has_wells = pl.col("is_curve"), pl.col("n_wells") > 0
    ec50, low, high = pl.col("fit_midpoint"), pl.col("dose_min"), pl.col("dose_max")
    is_count = ~pl.col("is_free")
    is_open = (pl.col("relation") == "=") & (pl.col("x50_low") + pl.col("x50_high")).is_null()
    is_midpoint_open = (
        pl.col("ec50").is_not_null() & (pl.col("ec50_low") + pl.col("ec50_high")).is_null()
    )
    flags = {
        "too_few_doses": has_wells & (pl.col("n_doses") < ENOUGH_DOSES),
        "wells_excluded": has_wells & (pl.col("n_excluded") > 0),
        "failed_plate": pl.col("on_failed_plate") | pl.col("failed_plates").is_not_null(),
        "bounded": pl.col("n_bounded") > 0,
        "hill_at_limit": is_curve & pl.col("is_slope_at_limit"),
        "ec50_at_limit": is_at(ec50.log(), low.log() - EC50_REACH, high.log() + EC50_REACH),
        "plateau_at_limit": is_curve & pl.col("is_plateau_at_limit"),
        "ec50_outside_range": is_curve
        & (~ec50.is_between(low, high) | (pl.col("ec50_relation") == ">")),
        "open_interval": is_open | (is_midpoint_open & ~pl.col("has_potency") & ~is_count),
        "outlier": pl.col("outlier_dose").is_not_null(),
        "outlier_left_out": pl.col("n_set_aside") > 0,
        "free_baseline": pl.col("is_refitted") | pl.col("is_vehicle_released"),
        "second_phase": pl.col("hints_at_phase"),
        "not_monotone": is_count & pl.col("rises") & pl.col("falls"),
        "rising": is_count & pl.col("rises") & ~pl.col("falls"),
        **{name: pl.col(name) for name in point_flags},
    }
    return curves.with_columns(flags=flag_list(flags))
