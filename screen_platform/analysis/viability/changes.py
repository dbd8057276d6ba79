"""The hits that differ between two analyses."""

import polars as pl

from screen_platform.analysis.keys import CONDITION

COMPARED = ["status", "fold", "score"]


def changed_hits(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """A row per hit gained or lost. One that changed direction is both."""
    parts = []
    for change, has, lacks, (its, other) in (
        ("gained", after, before, ("after", "before")),
        ("lost", before, after, ("before", "after")),
    ):
        hits = has.filter("is_hit").select(
            *CONDITION, "gene", "direction", pl.col(COMPARED).name.suffix(f"_{its}")
        )
        theirs = lacks.select(
            *CONDITION, pl.col(COMPARED).name.suffix(f"_{other}"), _direction="direction"
        )
        parts.append(
            hits.join(theirs, on=CONDITION, how="left", nulls_equal=True, maintain_order="left")
            .filter(pl.col("direction").ne_missing(pl.col("_direction")))
            .with_columns(change=pl.lit(change))
            .drop("_direction")
        )
    return pl.concat(parts, how="diagonal")
