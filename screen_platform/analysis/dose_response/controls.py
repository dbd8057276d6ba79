"""Give each well its vehicle count and its count at time 0."""

from collections.abc import Mapping

import polars as pl

from screen_platform.analysis.dose_response.reads import START_WINDOW_H, align_reads
from screen_platform.analysis.keys import PLATE_GROUP, READING

COURSE = [key for key in PLATE_GROUP if key != "time_h"]
CULTURE = ["cell_line", "batch", "readout"]


def trimmed_means(wells: pl.DataFrame, by: list[str], name: str) -> pl.DataFrame:
    """Mean signal without the lowest and highest (n + 1) // 4 values, as GRmetrics trims."""
    position, dropped = pl.int_range(pl.len()), (pl.len() + 1) // 4
    is_central = (position >= dropped) & (position < pl.len() - dropped)
    central = pl.col("signal").sort().filter(is_central)
    return wells.drop_nulls("signal").group_by(by).agg(central.mean().alias(name))


def with_controls(wells: pl.DataFrame) -> pl.DataFrame:
    """Add `control_count`, `time0_count`, `gr_baseline` and `read_h`; drop time-0 plates."""
    wells = wells.join(align_reads(wells), on=["plate", "time_h"], how="left")
    is_time0 = pl.col("time_h").eq_missing(0.0) & pl.col("read_h").is_null()
    time0, wells = wells.filter(is_time0), wells.filter(~is_time0)

    vehicles = wells.filter("is_reference")
    for source, by, name in (
        (vehicles, PLATE_GROUP, "control_count"),
        (vehicles.filter("is_first_read"), COURSE, "first_count"),
    ):
        wells = wells.join(trimmed_means(source, by, name), on=by, how="left", nulls_equal=True)
    wells = _with_time0_plates(wells, time0)

    first_h = pl.col("time_h").min().over("plate")
    return wells.with_columns(
        time0_count=pl.coalesce("plate_count", "first_count"),
        gr_baseline=pl.when(pl.col("plate_count").is_not_null())
        .then(pl.lit("time-0 plate"))
        .when(pl.col("first_count").is_not_null())
        .then(
            pl.when(first_h <= START_WINDOW_H)
            .then(pl.lit("first read"))
            .otherwise(pl.lit("late first read"))
        ),
    )


def _with_time0_plates(wells: pl.DataFrame, time0: pl.DataFrame) -> pl.DataFrame:
    by = [*CULTURE, "split"]
    has_vehicle = pl.col("is_reference").any().over("plate", *by)
    is_untreated = pl.col("role").is_in(["sample", "negative"])
    cells = time0.filter(pl.when(has_vehicle).then("is_reference").otherwise(is_untreated))
    counts = trimmed_means(cells, by, "plate_count")
    # One split never borrows another's baseline, but a lone plate that is in none serves all.
    shared = (
        counts.join(wells, on="split", how="anti", nulls_equal=True)
        .filter(pl.len().over(CULTURE) == 1)
        .select(*CULTURE, shared="plate_count")
    )
    return (
        wells.join(counts, on=by, how="left", nulls_equal=True)
        .join(shared, on=CULTURE, how="left", nulls_equal=True)
        .with_columns(pl.coalesce("plate_count", "shared"))
    )


def with_dead_counts(wells: pl.DataFrame, dead_readouts: Mapping[str, str]) -> pl.DataFrame:
    """Move each dead-cell readout onto the rows of the live-cell readout that names it."""
    pairs = pl.DataFrame(
        list(dead_readouts.items()), {"live": pl.String, "readout": pl.String}, orient="row"
    )
    dead = wells.join(pairs, on="readout").select(
        "plate",
        "well",
        "time_h",
        readout="live",
        dead_count="signal",
        control_dead_count="control_count",
        time0_dead_count="time0_count",
    )
    live = wells.join(pairs, on="readout", how="anti")
    return live.join(dead, on=READING, how="left", nulls_equal=True)
