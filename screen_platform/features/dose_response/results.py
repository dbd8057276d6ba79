"""The wiring of dose-response and GR curves."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from screen_platform.analysis import dose_response as curves
from screen_platform.analysis.dose_response.decisions.names import GR, RESPONSE, CurveIndex
from screen_platform.analysis.dose_response.decisions.rulings import OF_GROWTH, Rulings
from screen_platform.analysis.dose_response.fits import NO_RULINGS, Fits
from screen_platform.analysis.groups import looked_up
from screen_platform.analysis.keys import PLATE_GROUP
from screen_platform.analysis.plates.assays import VIABILITY
from screen_platform.analysis.plates.soundness import is_failed
from screen_platform.features.dose_response import problems
from screen_platform.graph import result, shared
from screen_platform.settings.doses import DoseResponse, Growth
from screen_platform.tables import dose_response as schemas
from screen_platform.tables.columns import empty

GROUP = "dose_response"


@result(
    schemas.DOSE_POINTS, group=GROUP, find_problems=problems.on_points, pictured="relative_count"
)
def dose_points(
    assay_wells: pl.DataFrame | None,
    plate_qc: pl.DataFrame | None,
    response_rows: pl.DataFrame | None,
    readout_assays: pl.DataFrame | None,
    gr: Growth,
    endpoint_h: float | None,
) -> pl.DataFrame | None:
    wells = _dosed_wells(assay_wells, plate_qc)
    return _points(wells, response_rows, readout_assays, gr, endpoint_h)


@shared
def points_if_accepted(
    assay_wells: pl.DataFrame,
    plate_qc: pl.DataFrame,
    response_rows: pl.DataFrame | None,
    readout_assays: pl.DataFrame,
    gr: Growth,
    endpoint_h: float | None,
) -> pl.DataFrame | None:
    """`dose_points` with the failed plates in; None if there is no such plate."""
    if plate_qc["is_used"].all() or (wells := _dosed_wells(assay_wells, plate_qc)) is None:
        return None
    wells = wells.with_columns(is_failed=False)
    return _points(wells, response_rows, readout_assays, gr, endpoint_h)


def _dosed_wells(wells: pl.DataFrame | None, plate_qc: pl.DataFrame | None) -> pl.DataFrame | None:
    if wells is None or plate_qc is None or not wells["dose"].count():
        return None
    fold = pl.when(positive_direction="down").then("positive_fold")
    verdicts = plate_qc.select(*PLATE_GROUP, qc_verdict="verdict", positive_fold=fold)
    wells = wells.with_columns(looked_up(wells, verdicts, PLATE_GROUP))
    return wells.with_columns(is_failed(wells, plate_qc))


def _points(
    wells: pl.DataFrame | None,
    responses: pl.DataFrame | None,
    readout_assays: pl.DataFrame | None,
    gr: Growth,
    endpoint_h: float | None,
) -> pl.DataFrame | None:
    assays = {} if readout_assays is None else dict(readout_assays["readout", "assay"].rows())
    return curves.dose_points(wells, responses, endpoint_h=endpoint_h, assays=assays, **dict(gr))


@shared
def response_fits(dose_points: pl.DataFrame, dose_response: DoseResponse) -> Fits | None:
    if dose_points.is_empty():
        return None
    return curves.response_fits(dose_points, **dose_response.model_dump())


@shared
def growth_fits(dose_points: pl.DataFrame, dose_response: DoseResponse) -> Fits | None:
    if VIABILITY not in dose_points["assay"] and not dose_points["gr_baseline"].count():
        return None
    return curves.growth_fits(dose_points, **dose_response.model_dump(include=OF_GROWTH))


def rulings_under(
    settings: DoseResponse,
    decisions: Iterable[Mapping[str, Any]],
    index: CurveIndex,
    absent: CurveIndex | None = None,
) -> Rulings:
    return Rulings(decisions, index, settings.model_dump(exclude_defaults=True), absent)


@shared
def curve_rulings(
    curve_decision_rows: pl.DataFrame,
    dose_points: pl.DataFrame | None,
    untested_wells: pl.DataFrame | None,
    dose_response: DoseResponse,
) -> Rulings:
    no_points, absent = empty(schemas.DOSE_POINTS), None
    if untested_wells is not None:
        absent = CurveIndex(pl.concat([no_points, untested_wells], how="diagonal_relaxed"))
    index = CurveIndex(no_points if dose_points is None else dose_points)
    return rulings_under(dose_response, curve_decision_rows.to_dicts(), index, absent)


def rulings_on(fit: str, rulings: Rulings | None) -> pl.DataFrame:
    return NO_RULINGS if rulings is None else rulings.of(fit)


@shared
def response_curves(response_fits: Fits, curve_rulings: Rulings | None) -> pl.DataFrame:
    return response_fits.table(rulings_on(RESPONSE, curve_rulings))


@shared
def growth_curves(growth_fits: Fits, curve_rulings: Rulings | None) -> pl.DataFrame:
    return growth_fits.table(rulings_on(GR, curve_rulings))


@result(
    schemas.DOSE_RESPONSE_METRICS,
    group=GROUP,
    find_problems=problems.on_curves,
    headline=("Dose-response", problems.sum_up_responses),
    pictured="auc",
)
def dose_response_metrics(response_curves: pl.DataFrame) -> pl.DataFrame:
    return response_curves


@result(
    schemas.GR_METRICS,
    group=GROUP,
    find_problems=problems.on_growth,
    headline=("Growth rate", lambda metrics: problems.sum_up(metrics, "gr50")),
    pictured="gr_aoc",
)
def gr_metrics(growth_curves: pl.DataFrame) -> pl.DataFrame:
    return growth_curves


@result(schemas.SET_ASIDE_WELLS, group=GROUP)
def set_aside_wells(
    dose_points: pl.DataFrame,
    response_curves: pl.DataFrame,
    growth_curves: pl.DataFrame | None,
    curve_rulings: Rulings | None,
) -> pl.DataFrame:
    fitted = {RESPONSE: response_curves, GR: growth_curves}
    return pl.concat(
        curves.set_aside_wells(dose_points, fits, of, rulings_on(of, curve_rulings))
        for of, fits in fitted.items()
        if fits is not None
    )


@result(schemas.CURVE_DECISIONS, group=GROUP, find_problems=problems.on_decisions)
def curve_decisions(
    curve_rulings: Rulings, response_curves: pl.DataFrame | None, growth_curves: pl.DataFrame | None
) -> pl.DataFrame:
    return curve_rulings.outcomes({RESPONSE: response_curves, GR: growth_curves})


@result(schemas.STATIC_TOXIC_METRICS, group=GROUP, pictured="gr_max")
def static_toxic_metrics(
    dose_points: pl.DataFrame, dose_response: DoseResponse, curve_rulings: Rulings | None
) -> pl.DataFrame | None:
    if not dose_points["dead_count"].count():
        return None
    return curves.static_toxic_metrics(
        dose_points,
        rulings_on(GR, curve_rulings),
        p_cutoff=dose_response.p_cutoff,
        outliers=dose_response.outliers,
    )


@result(schemas.WITHHELD_POTENCIES, group=GROUP)
def withheld_potencies(
    points_if_accepted: pl.DataFrame,
    dose_response_metrics: pl.DataFrame,
    gr_metrics: pl.DataFrame | None,
    dose_response: DoseResponse,
) -> pl.DataFrame:
    relative = curves.dose_response_metrics(points_if_accepted, **dose_response.model_dump())
    parts = [
        curves.withheld_potencies(dose_response_metrics, relative, name)
        for name in ("ic50", "ec50")
    ]
    if gr_metrics is not None:
        growth = curves.gr_metrics(
            points_if_accepted, **dose_response.model_dump(include=OF_GROWTH)
        )
        parts.append(
            curves.withheld_potencies(gr_metrics, growth.filter(pl.col("n_wells") > 0), "gr50")
        )
    return pl.concat(parts)
