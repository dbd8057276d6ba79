"""Plate QC as it would be without the masks, so that masking cannot hide a bad plate."""

import polars as pl

from screen_platform.analysis.keys import PLATE_GROUP
from screen_platform.analysis.viability.controls import Thresholds
from screen_platform.analysis.viability.findings import VERDICTS
from screen_platform.analysis.viability.normalise import normalise
from screen_platform.analysis.viability.verdicts import judge_plates

COMPARED = ["verdict", "z_prime", "negative_cv_pct", "reasons"]


def masking_effects(
    wells: pl.DataFrame,
    plate_qc: pl.DataFrame,
    method: str,
    limits: Thresholds,
    endpoint_h: float | None,
) -> pl.DataFrame:
    """The whole screen is judged again, as some faults show only across plates."""
    unmasked = normalise(wells.with_columns(is_masked=False), method)
    before = judge_plates(unmasked, limits, endpoint_h).select(
        *PLATE_GROUP, pl.col(COMPARED).name.suffix("_before")
    )
    after = plate_qc.filter(pl.col("n_masked") > 0).select(
        *PLATE_GROUP, "n_masked", pl.col(COMPARED).name.suffix("_after")
    )
    was, stands = (
        pl.col(f"verdict_{when}").cast(pl.Enum(VERDICTS)) for when in ("before", "after")
    )
    return after.join(before, on=PLATE_GROUP, nulls_equal=True, maintain_order="left").with_columns(
        is_improved=stands < was
    )
