"""Make a curve's numbers agree with the class that a person gave it, or with its rejection."""

import polars as pl

from screen_platform.analysis.fitting.frames import first_reason
from screen_platform.analysis.labels import joined

APPROVED, REJECTED, LAPSED = REVIEWS = ("approved", "rejected", "lapsed")
WITHOUT_EFFECT = ("inactive", "inconclusive")
LEAST_SPAN = 1e-6

_STATED = pl.col("stated_class")
_SPAN = pl.col("fit_plateau") - pl.col("fit_baseline")
_ESTIMATES = (
    *("relation", "^x50.*$", "^ec(50|90).*$", "y_inf", "hill", "dss"),
    "^(log10_ec50|plateau|hill)_se$",
)
_OF_WELLS = ("curve_class", "direction", "baseline", "baseline_se", "^(y_top|y_max|area)(_bound)?$")


def with_stated_activity(curves: pl.DataFrame) -> pl.DataFrame:
    """Comes before the potency and the parameters, which then follow as for any other curve."""
    if not curves["stated_class"].count():
        return curves
    is_stated = _STATED.is_not_null() & (pl.col("fit") != "none")
    is_active = ~_STATED.is_in(WITHOUT_EFFECT) & (_SPAN.abs() > LEAST_SPAN)
    stated = {
        "is_active": is_active,
        "is_curve": is_active,
        "fit": pl.when(is_active).then(pl.lit("sigmoid")).otherwise(pl.lit("flat")),
    }
    return curves.with_columns(
        pl.when(is_stated).then(value).otherwise(name).alias(name) for name, value in stated.items()
    )


def with_stated_class(curves: pl.DataFrame) -> pl.DataFrame:
    """A class that the fit cannot bear out leaves the curve inconclusive."""
    if not curves["stated_class"].count():
        return curves
    turns = pl.col("fit_height_2") * _SPAN
    is_borne_out = _STATED.is_in(WITHOUT_EFFECT) | (
        pl.col("is_active")
        & ((_STATED != "complete") | (pl.col("ec50_relation") == "="))
        & ((_STATED != "bell") | (turns < 0))
        & ((_STATED != "biphasic") | (turns > 0))
    )
    is_stated = _STATED.is_not_null() & pl.col("curve_class").is_not_null()
    stated = pl.when(is_borne_out).then(_STATED).otherwise(pl.lit("inconclusive"))
    curves = curves.with_columns(
        curve_class=pl.when(is_stated).then(stated).otherwise("curve_class")
    )
    shape = pl.when(is_stated).then("curve_class")
    is_below_top = (pl.col("progress_below_top") > 0.5) | (pl.col("relation") == "<")
    contradiction = first_reason(
        (shape == "inconclusive", "it is inconclusive by decision"),
        (
            (shape == "inactive") & ((pl.col("relation") == "<") | (pl.col("status") != "ok")),
            "it is inactive by decision, although its wells reach 0.5",
        ),
        (
            (shape == "single_point") & is_below_top,
            "it is a single point by decision, although its fit begins at lower doses",
        ),
    )
    curves = curves.with_columns(
        pl.when(shape.ne_missing("inactive")).then("dss"),
        pl.when(shape.ne_missing("inconclusive")).then("direction"),
    )
    return _withheld(curves, contradiction, "undefined", _ESTIMATES)


def without_rejected(curves: pl.DataFrame) -> pl.DataFrame:
    """A rejected curve keeps what draws it and counts its wells, and gives no result."""
    reason = joined(pl.lit(REJECTED), pl.col("review_reason"), separator=": ")
    reason = pl.when(review=REJECTED).then(reason)
    return _withheld(curves, reason, REJECTED, (*_ESTIMATES, *_OF_WELLS))


def _withheld(
    curves: pl.DataFrame, reason: pl.Expr, status: str, names: tuple[str, ...]
) -> pl.DataFrame:
    return curves.with_columns(
        *(pl.when(reason.is_null()).then(pl.col(name)) for name in names),
        status=pl.when(reason.is_null()).then("status").otherwise(pl.lit(status)),
        reason=pl.coalesce(reason, "reason"),
    )
