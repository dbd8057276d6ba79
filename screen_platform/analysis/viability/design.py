"""What kind of experiment the wells make up, judged from their treatments and doses."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.groups import informative
from screen_platform.analysis.keys import DRUG_SLOTS

LIBRARY_TREATMENTS = 100
SERIES_DOSES = 3


def is_dose_series(wells: pl.DataFrame, within: Sequence[str]) -> pl.Series:
    """For each well: do most samples of its group hold a treatment given at three doses or more?"""
    if wells["dose"].null_count() == wells.height:
        return pl.repeat(False, wells.height, eager=True)
    names, doses, _ = zip(*DRUG_SLOTS, strict=True)
    is_sample = pl.col("role") == "sample"
    n_doses = (
        pl.struct(doses)
        .hash()
        .filter(is_sample)
        .n_unique()
        .over(informative(wells, [*within, *names]))
    )
    in_series = wells.with_columns(_in_series=n_doses >= SERIES_DOSES)
    share = pl.col("_in_series").filter(is_sample).mean().over(informative(wells, within))
    return in_series.select((share > 0.5).fill_null(False)).to_series()


def is_library(wells: pl.DataFrame) -> pl.Series:
    """For each well: may most samples of its cell line and time be presumed inactive?"""
    within = ["cell_line", "time_h", "split"]
    names = informative(wells, [name for name, *_ in DRUG_SLOTS])
    treatments = pl.struct(names).hash().filter(pl.col("role") == "sample").n_unique()
    is_large = wells.select(treatments.over(informative(wells, within)) >= LIBRARY_TREATMENTS)
    return is_large.to_series() & ~is_dose_series(wells, within)
