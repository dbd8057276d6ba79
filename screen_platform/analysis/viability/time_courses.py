"""Which reads of a time course count for hits, and for a plate's verdict."""

import polars as pl

from screen_platform.analysis.dose_response.reads import align_reads

MOST_SEPARATE_READS = 5
"""With more, a plate was followed continuously, and nobody wants a hit list for every read."""


def compared_reads(wells: pl.DataFrame, endpoint_h: float | None) -> pl.DataFrame:
    """`align_reads`, with `is_endpoint` on each read that is compared across plates."""
    reads = align_reads(wells, endpoint_h=endpoint_h)
    if endpoint_h is not None or reads.is_empty():
        return reads
    is_separate = (pl.len().over("plate").max() <= MOST_SEPARATE_READS) & (pl.col("time_h") > 0)
    return reads.with_columns(pl.col("is_endpoint") | is_separate)


def other_reads(groups: pl.DataFrame, reads: pl.DataFrame) -> dict[int, tuple[float, str]]:
    """By `_group`: the shared time and readout of each read that is not its plate's endpoint."""
    if reads.is_empty():
        return {}
    others = groups.join(reads.filter(~pl.col("is_endpoint")), on=["plate", "time_h"])
    return {
        group: (time, readout)
        for group, time, readout in others["_group", "read_h", "readout"].rows()
    }
