"""Wells or a responses table, as the points that curves and synergy are computed from."""

from collections.abc import Mapping

import polars as pl

from screen_platform.analysis.dose_response.controls import (
    pair_dead_readout,
    with_controls,
    with_dead_counts,
)
from screen_platform.analysis.dose_response.growth import with_growth_rates
from screen_platform.analysis.dose_response.listed_times import with_shared_times
from screen_platform.analysis.dose_response.scales import (
    RELATIVE,
    with_plate_responses,
    with_shared_vehicle,
    with_table_responses,
)
from screen_platform.analysis.fitting.frames import (
    Schema,
    columns,
    conform,
    first_reason,
    key_columns,
    without_nan,
)
from screen_platform.analysis.keys import CONDITION, DRUG_SLOTS
from screen_platform.analysis.plates.soundness import FAILED_QC

_MEASURED: Schema = {
    **key_columns(CONDITION),
    **columns(pl.String, "combination plate well replicate batch"),
    **columns(pl.Float64, "cell_count control_count time0_count"),
    **columns(pl.Float64, "dead_count control_dead_count time0_dead_count"),
    **columns(pl.Float64, "relative_count inhibition_pct"),
    **columns(pl.String, "assay response_scale effect_direction"),
    **columns(pl.Float64, "response vehicle_response vehicle_se positive_se positive_fold"),
    "n_vehicle": pl.Int64,
    **columns(pl.String, "bound reason gr_baseline qc_verdict failed_baseline failed_dead_count"),
    **columns(pl.Float64, "clock_h doubling_time_h start_relative_count"),
    **columns(pl.Boolean, "is_first_read is_endpoint has_time0_plates"),
    **columns(pl.Boolean, "is_failed is_baseline_bound is_dead_bound"),
}

LARGEST_RESPONSE = 1e20
NO_DOSE = "a dose is missing or negative"
DOSES = [dose for _, dose, _ in DRUG_SLOTS]
IS_FULLY_DOSED = pl.all_horizontal(
    pl.col(drug).is_null() | (pl.col(dose) > 0).fill_null(False) for drug, dose, _ in DRUG_SLOTS
)


def dose_points(
    wells: pl.DataFrame | None = None,
    responses: pl.DataFrame | None = None,
    *,
    doubling_time_h: float | Mapping[str, float] | None = None,
    dead_readouts: Mapping[str, str] | None = None,
    min_doublings: float = 0.2,
    endpoint_h: float | None = None,
    assays: Mapping[str, str] | None = None,
) -> pl.DataFrame | None:
    """One row per row of `responses`, and per reading of a titrated or combined drug in `wells`.

    A row that cannot be used stays, with `reason` (no response) or `gr_reason` (no GR).
    One that `is_failed` keeps its values, but has both reasons and enters nothing.
    `doubling_time_h` is one value or one per cell line; a column of that name overrides it.
    `dead_readouts` maps live to dead readouts, and `assays` the readouts of `responses` to their
    kinds. None if there is no such row.
    """
    parts = []
    if wells is not None and (drugs := _titrated_or_combined(wells)).len():
        if dead_readouts is None:
            dead_readouts = pair_dead_readout(wells["readout"].unique().to_list())
        parts.append(_from_wells(wells, drugs, dead_readouts, endpoint_h))
    if responses is not None and not responses.is_empty():
        parts.append(with_shared_times(_from_responses(responses, assays or {}), endpoint_h))
    if not any(map(len, parts)):
        return None

    is_plausible = (pl.col("relative_count").abs() <= 1e6).fill_null(False)
    is_relative = pl.col("response_scale") == RELATIVE
    reason = pl.coalesce(
        first_reason((~IS_FULLY_DOSED, NO_DOSE)),
        "reason",
        first_reason(
            (~is_plausible & is_relative, "over a million times the control"),
            (pl.col("response").abs() > LARGEST_RESPONSE, "too large to be a measurement"),
        ),
    )
    relative = pl.when(reason.is_null(), is_plausible).then("relative_count")
    points = pl.concat(parts).with_columns(
        # Converting nM leaves 0.30000000000000004 uM, which is not another dose than 0.3.
        pl.col(DOSES).round_sig_figs(12),
        is_endpoint=pl.col("is_endpoint").fill_null(True),
        is_failed=pl.col("is_failed").fill_null(False),
        reason=reason,
        relative_count=relative,
        inhibition_pct=100 * (1 - relative),
        response=pl.when(reason.is_null()).then("response"),
    )
    points = with_shared_vehicle(points)
    points = with_growth_rates(points, doubling_time_h=doubling_time_h, min_doublings=min_doublings)
    failed = pl.when("is_failed").then(pl.lit(FAILED_QC))
    points = without_nan(points).with_columns(
        reason=pl.coalesce(failed, "reason"), gr_reason=pl.coalesce(failed, "gr_reason")
    )
    return points.sort([column.name for column in points if column.count()])


_IS_TREATED = pl.col("role").is_in(["sample", "positive"]) & pl.any_horizontal(pl.col(DOSES) > 0)


def _titrated_or_combined(wells: pl.DataFrame) -> pl.Series:
    """The drugs that are given at several doses, or together with another dosed drug."""
    treated = wells.lazy().filter(_IS_TREATED)
    is_combined = pl.sum_horizontal(pl.col(DOSES).is_not_null()) > 1
    slots = pl.concat(
        treated.select(drug=drug, dose=pl.col(dose).round_sig_figs(12), is_combined=is_combined)
        for drug, dose, _ in DRUG_SLOTS
    )
    drugs = slots.drop_nulls().group_by("drug")
    chosen = drugs.agg(is_chosen=(pl.col("dose").n_unique() > 1) | pl.col("is_combined").any())
    return chosen.filter("is_chosen").collect()["drug"]


def _from_wells(
    wells: pl.DataFrame,
    drugs: pl.Series,
    dead_readouts: Mapping[str, str],
    endpoint_h: float | None,
) -> pl.DataFrame:
    if wells.schema.get("doubling_time_h") == pl.String:
        wells = wells.with_columns(_hours(pl.col("doubling_time_h")))
    # Selecting first keeps annotation columns from shadowing the ones computed here.
    wells = conform(
        wells,
        {
            **key_columns(CONDITION),
            **columns(
                pl.String,
                "combination plate well replicate batch role plate_split qc_verdict bound",
            ),
            "assay_kind": pl.String,
            **columns(pl.Float64, "signal doubling_time_h effect_pct positive_fold"),
            **columns(pl.Boolean, "is_reference is_masked is_failed"),
        },
    ).with_columns(pl.col("is_failed").fill_null(False))
    wells = with_dead_counts(with_controls(wells, endpoint_h), dead_readouts)
    has_drug = pl.any_horizontal(pl.col(drug).is_in(drugs.implode()) for drug, _, _ in DRUG_SLOTS)
    signal, control = pl.col("signal"), pl.col("control_count")
    is_relative = pl.col("response_scale") == RELATIVE
    points = with_plate_responses(wells, _IS_TREATED & has_drug).with_columns(
        clock_h="time_h",
        time_h=pl.coalesce("read_h", "time_h"),
        is_failed=pl.col("is_failed") & ~pl.col("is_masked"),
        cell_count=signal,
        relative_count=pl.when(control > 0).then(signal / control),
        reason=first_reason(
            (pl.col("is_masked"), "masked"),
            (signal.is_null(), "no value"),
            (pl.col("is_control_bound"), "the vehicle wells are beyond the instrument's range"),
            (control.is_null(), "no vehicle wells on the plate"),
            (is_relative & (control <= 0), "the control is not above zero"),
            (pl.col("response").is_null(), "no positive control gives the plate a window"),
        ),
    )
    return conform(points, _MEASURED)


def _hours(text: pl.Expr) -> pl.Expr:
    """From an annotation such as `24,5 h`. Other text becomes 0, which GR refuses with a reason."""
    number = text.str.extract(r"(?i)^(\d+(?:[.,]\d+)?)\s*(?:h|hrs?|hours?)?$").str.replace(",", ".")
    return pl.when(text != "").then(number.cast(pl.Float64).fill_null(0.0))


def _from_responses(responses: pl.DataFrame, assays: Mapping[str, str]) -> pl.DataFrame:
    count, control = pl.col("cell_count"), pl.col("control_count")
    percent = pl.coalesce("viability_pct", 100 - pl.col("inhibition_pct"))
    is_counted = count.is_not_null() & control.is_not_null()
    is_other = pl.col("response").is_null()
    is_untreated = pl.col("dose").eq_missing(0) & pl.col("treatment_2").is_null()
    points = conform(
        responses, {**_MEASURED, "viability_pct": pl.Float64, "is_masked": pl.Boolean}
    ).with_columns(
        pl.when(~is_untreated).then(pl.col(DRUG_SLOTS[0])),
        clock_h="time_h",
        relative_count=pl.when(is_counted).then(count / control).otherwise(percent / 100),
        reason=first_reason(
            (pl.col("is_masked"), "masked"),
            (count < 0, "a negative count"),
            (is_counted & (control <= 0), "the control is not above zero"),
            (is_other & percent.is_null() & count.is_null(), "no value"),
            (is_other & percent.is_null() & control.is_null(), "no control count"),
        ),
    )
    return conform(with_table_responses(points, assays), _MEASURED)
