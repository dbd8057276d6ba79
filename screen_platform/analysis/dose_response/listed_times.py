"""Match the times of a responses table whose plates were each read by the clock."""

import polars as pl

from screen_platform.analysis.dose_response.reads import ENDPOINT_SLACK, near_times


def with_shared_times(points: pl.DataFrame, endpoint_h: float | None) -> pl.DataFrame:
    """Plates that were read in turn share a `time_h`, as do those read once near `endpoint_h`.

    Each row's own time stays in `clock_h`, for the rates.
    """
    time = pl.col("time_h")
    timed = points.select("plate", "time_h").drop_nulls().unique().filter(time > 0)
    if timed.is_empty():
        return points
    shared = near_times(timed)
    if endpoint_h:
        is_near = (time - endpoint_h).abs() <= ENDPOINT_SLACK * endpoint_h
        ends = timed.filter(is_near, pl.col("plate").is_unique())
        shared = pl.concat([ends.with_columns(shared_h=pl.lit(endpoint_h, pl.Float64)), shared])
    keys = ["plate", "time_h"]
    points = points.join(shared.unique(keys, keep="first"), keys, "left", maintain_order="left")
    return points.with_columns(time_h=pl.coalesce("shared_h", time)).drop("shared_h")
