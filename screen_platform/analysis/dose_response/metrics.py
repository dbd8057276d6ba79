"""The dose-response, GR and static/toxic tables: one row per single-agent curve."""

import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE, describe_curves
from screen_platform.analysis.fitting.frames import Schema, columns, conform, key_columns

_RELATIVE_NAMES = {
    "x50": "ic50",
    "x50_low": "ic50_low",
    "x50_high": "ic50_high",
    "ec50": "ec50",
    "y_inf": "e_inf",
    "y_max": "e_max",
    "y_top": "e_top_dose",
    "area": "auc",
    "dss": "dss",
}
_GR_NAMES = {
    "x50": "gr50",
    "x50_low": "gr50_low",
    "x50_high": "gr50_high",
    "ec50": "gec50",
    "y_inf": "gr_inf",
    "y_max": "gr_max",
    "y_top": "gr_top_dose",
    "area": "gr_aoc",
}


def _curve_schema(names: dict[str, str]) -> Schema:
    return {
        **key_columns(CURVE),
        **columns(pl.String, f"fit {names['x50']}_relation"),
        **dict.fromkeys(names.values(), pl.Float64),
        **columns(pl.Float64, "hill r2 p_value rss mean_response dose_min dose_max"),
        **columns(pl.Int64, "n_doses n_wells n_excluded"),
        **columns(pl.String, "outlier_plate outlier_well"),
        "outlier_dose": pl.Float64,
        **columns(pl.String, "flags reason"),
    }


DOSE_RESPONSE_METRICS = _curve_schema(_RELATIVE_NAMES)
GR_METRICS: Schema = {
    **_curve_schema(_GR_NAMES),
    "gr_baseline": pl.String,
    "control_doublings": pl.Float64,
}
STATIC_TOXIC_METRICS: Schema = {
    **key_columns(CURVE),
    "component": pl.String,
    **_curve_schema(_GR_NAMES),
}


def dose_response_metrics(
    points: pl.DataFrame, *, p_cutoff: float = 0.05, cap: bool = False
) -> pl.DataFrame:
    """IC50 and its relatives, fitted to the relative counts of `dose_points`.

    A fit is flat unless its F-test gives p below `p_cutoff`. `cap` clips responses at 1.
    """
    if points.is_empty():
        return pl.DataFrame(schema=DOSE_RESPONSE_METRICS)
    response = _capped("relative_count", cap)
    curves = describe_curves(points, response, floor=0, reason=pl.col("reason"), p_cutoff=p_cutoff)
    curves = curves.rename({**_RELATIVE_NAMES, "relation": "ic50_relation"})
    return conform(curves, DOSE_RESPONSE_METRICS)


def gr_metrics(points: pl.DataFrame, *, p_cutoff: float = 0.05, cap: bool = False) -> pl.DataFrame:
    """GR50 and its relatives. A curve without GR values has `fit` "none" and a `reason`."""
    if points.is_empty():
        return pl.DataFrame(schema=GR_METRICS)
    curves = _growth_curves(points, _capped("gr", cap), pl.col("gr_reason"), -1, p_cutoff)
    baselines = (
        points.filter(pl.col("treatment_2").is_null())
        .group_by(CURVE)
        .agg(
            pl.col("control_doublings").median(),
            pl.col("gr_baseline").drop_nulls().unique().sort().str.join("; ").replace("", None),
        )
    )
    curves = curves.join(baselines, on=CURVE, how="left", nulls_equal=True, maintain_order="left")
    return conform(curves, GR_METRICS)


def static_toxic_metrics(points: pl.DataFrame, *, p_cutoff: float = 0.05) -> pl.DataFrame:
    """Two rows for each curve that has dead counts: `component` "static" and "toxic".

    The static part falls from 1, and is 0 where no cell divides. The toxic part falls from 0
    towards -1, so it has no GR50.
    """
    if points["dead_count"].count() == 0:
        return pl.DataFrame(schema=STATIC_TOXIC_METRICS)
    points = points.filter(pl.col("dead_count").is_not_null().any().over(CURVE))
    reason = pl.coalesce("gr_reason", pl.lit("a dead count or the duration is missing"))
    static = _growth_curves(points, pl.col("gr_static"), reason, 0, p_cutoff)
    # Raised by 1, the toxic part has the shape that the engine fits.
    toxic = _growth_curves(points, pl.col("gr_toxic") + 1, reason, 0, p_cutoff, has_potency=False)
    toxic = toxic.with_columns(pl.col("gr_inf", "gr_max", "gr_top_dose", "mean_response") - 1)
    parts = (
        conform(part.with_columns(component=pl.lit(name)), STATIC_TOXIC_METRICS)
        for name, part in (("static", static), ("toxic", toxic))
    )
    return pl.concat(parts).sort(*CURVE, "component")


def _capped(name: str, cap: bool) -> pl.Expr:
    return pl.col(name).clip(None, 1.0) if cap else pl.col(name)


def _growth_curves(
    points: pl.DataFrame,
    response: pl.Expr,
    reason: pl.Expr,
    floor: float,
    p_cutoff: float,
    *,
    has_potency: bool = True,
) -> pl.DataFrame:
    curves = describe_curves(
        points,
        response,
        floor=floor,
        reason=reason,
        p_cutoff=p_cutoff,
        has_potency=has_potency,
        point_flags={
            "slow_growth": pl.col("control_doublings") < 1,
            "late_baseline": pl.col("gr_baseline") == "late first read",
            "below_blank": pl.col("relative_count") < 0,
        },
    )
    over_curve = curves.with_columns(area=1 - pl.col("area"))
    return over_curve.rename({**_GR_NAMES, "relation": "gr50_relation"})
