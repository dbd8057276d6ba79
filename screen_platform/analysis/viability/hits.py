"""Hits: a score and a fold change, both on the mean of replicates."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.groups import Indices, group_ids, informative, looked_up, numbered
from screen_platform.analysis.keys import CONDITION, CONTEXT, PLATE_GROUP
from screen_platform.analysis.viability.findings import VERDICTS

SCORES = ["z_samples", "z_negative", "b_score"]
MOST_WELLS_LISTED = 12


def call_hits(
    scored_wells: pl.DataFrame,
    untested_wells: pl.DataFrame,
    plate_qc: pl.DataFrame,
    *,
    annotation: Sequence[str] = (),
    score: str = "auto",
    z: float = 2,
    fold_below: float = 0.5,
    fold_above: float = 1.5,
) -> pl.DataFrame:
    """A row for every sample treatment. `is_hit` is null where it was not tested or not scored.

    `auto` scores a library against its samples, and anything else against the negatives, as there
    most samples may be active. An annotation is kept where the replicates agree on it.
    """
    fold = pl.col("fold")
    severity = pl.col("verdict").cast(pl.Enum(VERDICTS)).to_physical()
    keys = informative(scored_wells, PLATE_GROUP)
    wells = scored_wells.with_columns(
        looked_up(scored_wells, plate_qc.select(*keys, _severity=severity), keys)
    )
    # Most screens leave most keys empty, and each such column would be copied at every step.
    both = (scored_wells, untested_wells)
    unused = [
        name
        for name in (*CONDITION, *annotation)
        if name != "readout" and not any(w[name].count() for w in both)
    ]
    condition = [name for name in CONDITION if name not in unused]
    described = [name for name in annotation if name not in unused]
    kept = ["plate", "well", *condition, "is_library", *described]
    samples = wells.select(
        *kept, "fold", "inhibition_pct", "normalised_to", "_severity", *SCORES
    ).filter(wells["role"] == "sample")
    if untested_wells.height:
        samples = pl.concat([samples, untested_wells[kept]], how="diagonal_relaxed")
    ids = group_ids(samples, condition)
    _, firsts = numbered(ids.to_numpy())
    pooled = (
        samples.with_columns(
            # Without a fold a well may still have a B-score, but it is not a replicate.
            pl.when(fold.is_not_null()).then(pl.col("b_score", "_severity")),
            wells=pl.concat_str("plate", "well", separator=" "),
        )
        .group_by(ids, maintain_order=True)
        .agg(
            pl.col("fold", "inhibition_pct", *SCORES).mean(),
            pl.col("_severity").max(),
            pl.col(described).min(),
            pl.col(described).max().name.prefix("_last_"),
            "wells",
            n_replicates=fold.count(),
        )
    )
    hits = (
        samples[condition][firsts]
        .with_columns(score_name=_score_name(samples, firsts, score))
        .hstack(pooled)
        .with_columns(
            *(
                pl.when(pl.col(name) == pl.col(f"_last_{name}")).then(name).alias(name)
                for name in described
            ),
            *(pl.lit(None, scored_wells.schema[name]).alias(name) for name in unused),
            wells=pl.col("wells").list.head(MOST_WELLS_LISTED).list.join(", "),
            score=pl.coalesce(pl.when(pl.col("score_name") == name).then(name) for name in SCORES),
            qc_verdict=pl.lit(pl.Series(VERDICTS)).gather("_severity"),
        )
    )
    mean_score, direction = pl.col("score"), pl.col("direction")
    return (
        hits.with_columns(
            direction=pl.when((mean_score <= -z) & (fold <= fold_below))
            .then(pl.lit("down"))
            .when((mean_score >= z) & (fold >= fold_above))
            .then(pl.lit("up"))
        )
        .with_columns(
            is_hit=pl.when(mean_score.is_not_null()).then(direction.is_not_null()),
            status=pl.when(pl.col("n_replicates") == 0)
            .then(pl.lit("not tested"))
            .when(mean_score.is_null())
            .then(pl.lit("not scored"))
            .when(direction.is_null())
            .then(pl.lit("inactive"))
            .otherwise(pl.lit("hit")),
        )
        .drop("^_.*$")
    )


def _score_name(samples: pl.DataFrame, firsts: Indices, score: str) -> pl.Expr:
    if score != "auto":
        return pl.lit(score)
    # Whoever normalises to the samples, with no negatives to score against, holds most inactive.
    has_only_samples = (pl.col("normalised_to") == "samples").any() & (
        pl.col("z_negative").count() == 0
    )
    context = group_ids(samples, [name for name in CONTEXT if name in samples.columns])
    choices = samples.group_by(context).agg(
        is_by_samples=pl.col("is_library").any() | has_only_samples
    )
    is_by_samples = context[firsts].is_in(choices.filter("is_by_samples")["_id"].implode())
    return pl.when(is_by_samples).then(pl.lit("z_samples")).otherwise(pl.lit("z_negative"))
