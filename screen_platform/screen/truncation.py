"""Text files that stop early, which must not pass for a smaller plate."""

from collections.abc import Collection

import polars as pl

from screen_platform.problems import Problem
from screen_platform.screen.findings import Findings
from screen_platform.screen.wells import ROW_NUMBERS

READ = ["plate", "readout", "time_h"]
TRUNCATED = (
    "the file looks truncated: it stops in this line, and the plate lacks its last wells. "
    "Copy it again, or set partial_plates: true in screen.yaml if it is whole."
)


def reject_truncated(wells: pl.DataFrame, findings: Findings) -> None:
    """Compares the read that ends a file with its plate map, or else with the other reads."""
    if not wells["_ends_file"].any():
        return
    is_read = pl.col("_is_read")
    keys = [name for name in READ[1:] if not wells[name].eq_missing(wells[name].first()).all()]
    runs = wells.select(pl.struct("plate", *keys) if keys else pl.col("plate")).to_series().rle()
    sizes = runs.struct.field("len")
    if wells["_is_read"].all() and sizes.min() == sizes.max() != 1:
        return
    ends, is_sample = pl.col("_ends_file"), pl.col("role") == "sample"
    reads = wells.group_by(READ, maintain_order=True).agg(
        pl.col("_file", "_line").filter(ends).first(),
        is_mid_line=pl.col("_ends_mid_line").any(),
        has_samples_mapped=(pl.col("_is_mapped") & is_sample).any(),
        is_described=(~pl.col("treatment").str.ends_with(":" + pl.col("well")) & is_sample).any(),
        read=pl.col("well").filter(is_read),
        unread=pl.col("well").filter(~is_read & (pl.col("role") != "empty")),
    )
    by_size = reads["read"].list.len().arg_sort()
    usual = set(reads["read"][by_size[reads.height // 2]])
    for read in reads.drop_nulls("_line").iter_rows(named=True):
        own, is_mid_line = set(read["read"]), read["is_mid_line"]
        if read["has_samples_mapped"]:
            lacking = set(read["unread"])
        elif read["is_described"] and not is_mid_line:
            # A table that describes its own wells may well end in a plate that is half used.
            continue
        else:
            lacking = set(read["unread"]) | (usual - own if len(own) < len(usual) else set())
        # An outer ring that no plate has read is no sign of a cut.
        if len(own) < len(usual):
            lacking &= usual
        is_ragged = len({w[:-2] for w in own}) * len({w[-2:] for w in own}) > len(own)
        is_odd = len(own) < len(usual) or is_ragged
        if lacking and (_all_follow(lacking, own) or (is_mid_line and is_odd)):
            findings.add(Problem(TRUNCATED, read["_file"], read["_line"], read["plate"]))


def _all_follow(lacking: Collection[str], read: Collection[str]) -> bool:
    """Whether the wells that are missing all come last, row by row or column by column."""
    later, earlier = (
        [(ROW_NUMBERS[well[:-2]], int(well[-2:])) for well in wells] for wells in (lacking, read)
    )
    return any(min(p[::way] for p in later) > max(p[::way] for p in earlier) for way in (1, -1))
