"""The dose-response, GR and static/toxic tables: one row per single-agent curve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.controls import LATE_READ
from screen_platform.analysis.dose_response.curves import (
    CURVE,
    OF_REFITS,
    describe_curves,
    falling_from_vehicle,
)
from screen_platform.analysis.dose_response.fits import NO_RULINGS, Fits
from screen_platform.analysis.dose_response.overruling import REJECTED
from screen_platform.analysis.dose_response.peers import Pool
from screen_platform.analysis.dose_response.rules import SET_ASIDE, STATED, Rules
from screen_platform.analysis.dose_response.terms import (
    design_of_assays,
    in_own_terms,
    with_fitted_scale,
)
from screen_platform.analysis.fitting.frames import first_reason
from screen_platform.analysis.fitting.status import names_once
from screen_platform.analysis.plates.soundness import FAILED_QC

LEAST_TOXIC_EFFECT = 0.05
"""The toxic part is a rate per day, so it is smaller than the effects over a whole assay."""

_OWN_PLATE = pl.when("is_failed").then("plate")
_GROWTH_PLATE = pl.coalesce(_OWN_PLATE, "failed_baseline")
_RELATIVE_NAMES = {
    "x50": "ic50",
    "x50_low": "ic50_low",
    "x50_high": "ic50_high",
    "y_inf": "e_inf",
    "y_max": "e_max",
    "y_top": "e_top_dose",
    "area": "auc",
    "y_max_bound": "e_max_bound",
    "y_top_bound": "e_top_dose_bound",
    "area_bound": "auc_bound",
    "cutoff": "activity_cutoff",
}
_GR_NAMES = {
    "x50": "gr50",
    "x50_low": "gr50_low",
    "x50_high": "gr50_high",
    "ec50": "gec50",
    "ec50_low": "gec50_low",
    "ec50_high": "gec50_high",
    "y_inf": "gr_inf",
    "y_max": "gr_max",
    "y_top": "gr_top_dose",
    "area": "gr_aoc",
    "y_max_bound": "gr_max_bound",
    "y_top_bound": "gr_top_dose_bound",
    "area_bound": "gr_aoc_bound",
}


def dose_response_metrics(
    points: pl.DataFrame, rulings: pl.DataFrame | None = None, **settings: Any
) -> pl.DataFrame:
    """Potency, efficacy and class. `set_aside` lists the rows of `points` that a fit omits."""
    return response_fits(points, **settings).table(rulings)


def response_fits(
    points: pl.DataFrame,
    *,
    cap: bool = False,
    curves: Sequence[Mapping[str, Any]] = (),
    **settings: Any,
) -> Fits:
    """Of the `response` of `dose_points`.

    `settings` are the fields of `Rules`, and limits for every curve; `curves` has limits for
    some. `cap` clips relative counts at 1.
    """
    limits = {name: settings.pop(name, None) for name in STATED}
    points = with_fitted_scale(points, cap=cap)
    design = design_of_assays(points)

    def describe(some: pl.DataFrame, pool: Pool) -> pl.DataFrame:
        return describe_curves(
            some,
            pl.col("_fitted"),
            Rules(**settings),
            design,
            pool,
            reason=pl.col("reason"),
            failed_plate=_OWN_PLATE,
            limits=[limits, *curves],
            control_errors=[
                pl.col(f"{name}_se") / pl.col("_unit").abs() for name in ("vehicle", "positive")
            ],
        )

    names = {**_RELATIVE_NAMES, "relation": "ic50_relation"}
    return Fits(points, describe, lambda described: in_own_terms(described).rename(names))


def gr_metrics(
    points: pl.DataFrame, rulings: pl.DataFrame | None = None, **settings: Any
) -> pl.DataFrame:
    """GR50 and its relatives. A curve without GR values has `fit` "none" and a `reason`."""
    return growth_fits(points, **settings).table(rulings)


def growth_fits(
    points: pl.DataFrame, *, p_cutoff: float = 0.05, cap: bool = False, outliers: str = SET_ASIDE
) -> Fits:
    response = pl.col("gr").clip(None, 1.0) if cap else pl.col("gr")
    rules = Rules(p_cutoff, outliers=outliers, floor=-1, is_growth=True)
    design = falling_from_vehicle(rules.floor) | {
        "control_doublings": pl.col("control_doublings").filter(~pl.col("is_failed")).median(),
        "gr_baseline": names_once(pl.col("gr_baseline")),
    }
    return _growth_fits(points, response, pl.col("gr_reason"), _GROWTH_PLATE, rules, design)


def static_toxic_metrics(
    points: pl.DataFrame,
    rulings: pl.DataFrame = NO_RULINGS,
    *,
    p_cutoff: float = 0.05,
    outliers: str = SET_ASIDE,
) -> pl.DataFrame:
    """Two rows for each curve that has dead counts: `component` "static" and "toxic".

    The static part falls from 1, and is 0 where no cell divides. The toxic part falls from 0
    towards -1, so it has no GR50. Of the `rulings` on GR, those on points and rejections hold.
    """
    of_gr_alone = pl.col(*OF_REFITS, "fixed")
    rulings = rulings.with_columns(
        pl.when(False).then(of_gr_alone), pl.when(review=REJECTED).then(pl.col("^review.*$"))
    )
    points = points.with_row_index("point").filter(
        pl.col("dead_count").is_not_null().any().over(CURVE)
    )
    reason = pl.coalesce(
        "gr_reason",
        first_reason((pl.col("failed_dead_count").is_not_null(), f"the dead count {FAILED_QC}")),
        pl.lit("a count is a bound, or a dead count, the duration or time 0 is missing"),
    )
    plate = pl.coalesce(_GROWTH_PLATE, "failed_dead_count")
    rules = Rules(p_cutoff, outliers=outliers, is_growth=True)
    design = falling_from_vehicle(rules.floor)
    static = _growth_fits(points, pl.col("gr_static"), reason, plate, rules, design).table(rulings)
    # Raised by 1, the toxic part has the shape that the engine fits.
    rules = replace(rules, least_effect=LEAST_TOXIC_EFFECT)
    design = falling_from_vehicle(rules.floor, has_potency=False)
    raised = pl.col("gr_toxic") + 1
    toxic = _growth_fits(points, raised, reason, plate, rules, design).table(rulings)
    levels = pl.col(
        "gr_inf", "gr_max", "gr_top_dose", "mean_response", "^(fit_)?baseline$", "fit_plateau"
    )
    toxic = toxic.with_columns(levels - 1)
    parts = (
        part.with_columns(component=pl.lit(name))
        for name, part in (("static", static), ("toxic", toxic))
    )
    return pl.concat(parts).sort(*CURVE, "component")


def withheld_potencies(metrics: pl.DataFrame, if_accepted: pl.DataFrame, name: str) -> pl.DataFrame:
    """The potency `name` that each curve with the status failed QC has in `if_accepted`."""
    relation = pl.col(f"{name}_relation")
    bound = pl.when(relation == ">").then("dose_max").when(relation == "<").then("dose_min")
    would_be = if_accepted.select(
        *CURVE,
        metric=pl.lit(name),
        relation_if_accepted=relation,
        dose_if_accepted=pl.coalesce(name, bound),
    )
    if "lead_potency" in metrics.columns:
        metrics = metrics.filter(lead_potency=name)
    withheld = metrics.filter(status=FAILED_QC).select(*CURVE, "failed_plates", "is_endpoint")
    return withheld.join(would_be, on=CURVE, nulls_equal=True, maintain_order="left")


def set_aside_wells(
    points: pl.DataFrame, curves: pl.DataFrame, response: str, rulings: pl.DataFrame = NO_RULINGS
) -> pl.DataFrame:
    """The points that the fits of `curves` omit, their `response`, and the `decision` if any."""
    outliers = curves.select(point=pl.col("set_aside").drop_nulls().explode().drop_nulls())
    left_out = rulings.filter("is_left_out").select("point", "decision")
    omitted = pl.concat([outliers, left_out], how="diagonal_relaxed")
    rows = points[omitted["point"]].with_columns(omitted["decision"]).drop_nulls(response)
    return rows.select(
        *(*CURVE, "dose", "plate", "well", "replicate", "decision"),
        response=response,
        fitted=pl.lit(response),
    )


def _growth_fits(
    points: pl.DataFrame,
    response: pl.Expr,
    reason: pl.Expr,
    failed_plate: pl.Expr,
    rules: Rules,
    design: Mapping[str, pl.Expr],
) -> Fits:
    def describe(some: pl.DataFrame, pool: Pool) -> pl.DataFrame:
        return describe_curves(
            some,
            response,
            rules,
            design,
            pool,
            reason=reason,
            failed_plate=failed_plate,
            point_flags={
                "slow_growth": pl.col("control_doublings") < 1,
                "late_baseline": pl.col("gr_baseline") == LATE_READ,
                "below_blank": pl.col("relative_count") < 0,
            },
        )

    return Fits(points, describe, _in_terms_of_growth)


def _in_terms_of_growth(curves: pl.DataFrame) -> pl.DataFrame:
    over_curve = curves.drop("dss").with_columns(
        area=1 - pl.col("area"), area_bound=pl.col("area_bound").replace({"<": ">", ">": "<"})
    )
    return over_curve.rename({**_GR_NAMES, "relation": "gr50_relation"})
