"""The wiring of potency across runs."""

from functools import partial

import polars as pl

from screen_platform.analysis import potency as across_runs
from screen_platform.analysis.dose_response import dose_response_metrics as fit_curves
from screen_platform.analysis.dose_response.decisions.names import RESPONSE
from screen_platform.analysis.dose_response.decisions.rulings import Rulings
from screen_platform.features.potency import problems
from screen_platform.graph import result
from screen_platform.settings.doses import DoseResponse
from screen_platform.settings.plates import Controls
from screen_platform.tables import potency as schemas

GROUP = "potency"


@result(schemas.POTENCY_RUNS, group=GROUP, find_problems=problems.on_runs, pictured="ec50")
def potency_runs(
    dose_points: pl.DataFrame,
    dose_response_metrics: pl.DataFrame,
    normalised_wells: pl.DataFrame | None,
    plate_dates: pl.DataFrame | None,
    curve_rulings: Rulings | None,
    dose_response: DoseResponse,
    controls: Controls,
) -> pl.DataFrame | None:
    named = [control.treatment.lower() for control in controls.positive]
    drugs = dose_response_metrics["treatment"].unique()
    positives = set(drugs.filter(drugs.str.to_lowercase().is_in(named)))
    if normalised_wells is not None:
        wells = normalised_wells["role", "treatment", "treatment_2"].filter(role="positive")
        positives |= set(wells.filter(pl.col("treatment_2").is_null())["treatment"].drop_nulls())
    rulings = across_runs.for_single_runs(curve_rulings.of(RESPONSE)) if curve_rulings else None
    return across_runs.potency_runs(
        dose_points,
        dose_response_metrics,
        partial(fit_curves, rulings=rulings, **dose_response.model_dump()),
        plate_dates=plate_dates,
        positives=positives,
    )


@result(schemas.POTENCY_SUMMARY, group=GROUP, pictured="msr")
def potency_summary(potency_runs: pl.DataFrame) -> pl.DataFrame | None:
    return across_runs.potency_summary(potency_runs) if potency_runs.height else None


@result(schemas.RUN_AGREEMENT, group=GROUP, pictured="msr")
def run_agreement(potency_runs: pl.DataFrame) -> pl.DataFrame | None:
    return across_runs.run_agreement(potency_runs)
