"""Hits: a score and the size of an effect, both on the mean of the sound replicates."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.groups import Indices, group_ids, informative, looked_up, numbered
from screen_platform.analysis.keys import CONDITION, CONTEXT, PLATE_GROUP
from screen_platform.analysis.plates.findings import VERDICTS
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.analysis.robust import mad
from screen_platform.analysis.viability.rules import (
    CALLS,
    Rules,
    bound_summaries,
    with_calls,
    with_rules,
)

SCORES = ["z_samples", "z_negative", "b_score"]
AVERAGED = ["fold", "inhibition_pct", "effect_pct", "_relative", *SCORES]
WITHOUT_CALL = {
    FAILED_QC: "every well is on a plate that failed QC",
    "undecided": "a reading beyond the instrument's range leaves the call open",
    "unreliable": "too few cells were left to measure",
    "not scored": "the score or the effect is undefined",
    "not tested": "no usable well",
}
"""The statuses of a row that is neither a hit, weak nor inactive, and why."""
MOST_WELLS_LISTED = 12
SHIFTED_LIBRARY = 0.2
"""Samples whose median fold is this far from the negatives' are mostly active."""
SPREAD_LIBRARY = 0.15
"""So are those with this MAD, if it is also twice the negatives'."""


def call_hits(
    scored_wells: pl.DataFrame,
    untested_wells: pl.DataFrame,
    plate_qc: pl.DataFrame,
    rules: Rules,
    *,
    annotation: Sequence[str] = (),
) -> pl.DataFrame:
    """A row for every sample treatment. `is_hit` is null where `status` says why there is no call.

    Wells of failed plates are left out; a treatment that has no others keeps only their fold
    and effect.
    `auto` scores a library against its samples while those look like the negatives, and anything
    else against the negatives. An annotation is kept where the replicates agree on it. The
    columns that `with_calls` reads stay, for trying other limits.
    """
    severity = pl.col("verdict").cast(pl.Enum(VERDICTS)).to_physical()
    keys = informative(scored_wells, PLATE_GROUP)
    verdicts = plate_qc.select(*keys, _severity=severity, _is_failed=~pl.col("is_used"))
    wells = scored_wells.with_columns(looked_up(scored_wells, verdicts, keys))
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
    measured = [*AVERAGED, "bound", "normalised_to", "_severity", "_is_failed"]
    samples = wells.select(*kept, *measured).filter(wells["role"] == "sample")
    if untested_wells.height:
        samples = pl.concat([samples, untested_wells[kept]], how="diagonal_relaxed")
    ids = group_ids(samples, condition)
    _, firsts = numbered(ids.to_numpy())
    # Most annotation follows from the treatment, and so needs no pooling.
    agreed = [name for name in described if samples[name].equals(samples[name].gather(ids))]
    described = [name for name in described if name not in agreed]
    samples = _set_failed_aside(samples)
    negatives = wells.select(*CONTEXT, "_relative").filter(
        wells["is_reference"] & ~wells["_is_failed"]
    )
    named = samples[*condition, *agreed][firsts].with_columns(
        score_name=_score_name(samples, negatives, firsts, rules)
    )
    # A large screen's texts are let go before its wells are pooled.
    spent = {"plate", "well", "normalised_to", *condition, *agreed} - set(CONTEXT)
    samples = samples.with_columns(wells=pl.concat_str("plate", "well", separator=" ")).drop(spent)
    pooled = samples.group_by(ids, maintain_order=True).agg(
        pl.col(*AVERAGED, "_failed_fold", "_failed_effect").mean(),
        pl.col("_severity").max(),
        pl.col(described).min(),
        pl.col(described).max().name.prefix("_last_"),
        "wells",
        *bound_summaries(samples),
        n_replicates=pl.col("_relative").count(),
        n_failed=pl.col("_is_failed").sum(),
    )
    has_only_failed = (pl.col("n_replicates") == 0) & (pl.col("n_failed") > 0)
    hits = named.hstack(pooled).with_columns(
        *(
            pl.when(pl.col(name) == pl.col(f"_last_{name}")).then(name).alias(name)
            for name in described
        ),
        *(pl.lit(None, scored_wells.schema[name]).alias(name) for name in unused),
        wells=pl.col("wells").list.head(MOST_WELLS_LISTED).list.join(", "),
        score=named_score(),
        qc_verdict=pl.when(has_only_failed)
        .then(pl.lit("fail"))
        .otherwise(pl.lit(pl.Series(VERDICTS)).gather("_severity")),
    )
    hits = hits.with_columns(_pooled_noise(hits, samples, negatives))
    del samples, wells
    called = with_calls(with_rules(hits, rules))
    return called.with_columns(
        fold=pl.when(has_only_failed).then("_failed_fold").otherwise("fold"),
        effect_pct=pl.when(has_only_failed).then("_failed_effect").otherwise("effect_pct"),
        status=pl.when(has_only_failed).then(pl.lit(FAILED_QC)).otherwise("status"),
    )


def _set_failed_aside(samples: pl.DataFrame) -> pl.DataFrame:
    """Without a baseline a well may still have a B-score, but it is not a replicate."""
    is_failed = pl.col("_is_failed")
    is_sound = ~is_failed & pl.col("_relative").is_not_null()
    return samples.with_columns(
        pl.when(is_sound).then(pl.col(*AVERAGED, "bound", "_severity")),
        _failed_fold=pl.when(is_failed).then("fold"),
        _failed_effect=pl.when(is_failed).then("effect_pct"),
        _is_failed=is_failed.fill_null(False),
    )


def _pooled_noise(hits: pl.DataFrame, samples: pl.DataFrame, negatives: pl.DataFrame) -> pl.Series:
    """The MAD of one plate's few negatives is now and then far too small, and its scores too large.

    This is a mean's standard error, from the negatives' SD or the samples' MAD over all plates:
    the lesser, as outliers inflate the one and actives the other. It is 0 for the other scores.
    """
    if not (hits["score_name"] == "z_negative").any():
        return pl.zeros(hits.height, eager=True).alias("_noise")
    relative, keys = pl.col("_relative"), [name for name in CONTEXT if name in samples.columns]
    noises = pl.concat(
        [
            negatives.group_by(keys).agg(_noise=relative.std()),
            samples.group_by(keys).agg(_noise=mad(relative)),
        ]
    )
    least = looked_up(hits, noises.group_by(keys).min(), keys)["_noise"].fill_null(0)
    return least * (hits["score_name"] == "z_negative") / hits["n_replicates"].clip(1).sqrt()


def named_score() -> pl.Expr:
    return pl.coalesce(pl.when(pl.col("score_name") == name).then(name) for name in SCORES)


def without_unreliable_calls(hits: pl.DataFrame) -> pl.DataFrame:
    """A second readout says nothing where the cells are gone. Its fold and score stay."""
    is_void = pl.col("is_unreliable") & pl.col("status").is_in([*CALLS, "undecided"])
    return hits.with_columns(
        pl.when(~is_void).then(pl.col("direction", "is_hit")),
        status=pl.when(is_void).then(pl.lit("unreliable")).otherwise("status"),
    )


def _score_name(
    samples: pl.DataFrame, negatives: pl.DataFrame, firsts: Indices, rules: Rules
) -> pl.Expr:
    fold, keys = pl.col("_relative"), [name for name in CONTEXT if name in samples.columns]
    context = group_ids(samples, keys)
    choices = samples.group_by(context).agg(
        pl.col(keys).first(),
        pl.col("is_library").any(),
        centre=fold.median(),
        spread=mad(fold),
        is_by_samples=(pl.col("normalised_to") == "samples").any(),
        has_z_negative=pl.col("z_negative").count() > fold.count() / 2,
        lacks_z_negative=pl.col("z_negative").count() == 0,
    )
    levels = negatives.group_by(keys).agg(negative=fold.median(), noise=mad(fold))
    shift, spread = (pl.col("centre") / pl.col("negative") - 1).abs(), pl.col("spread")
    is_active = (
        pl.when("has_z_negative")
        .then((shift > SHIFTED_LIBRARY) | (spread > (2 * pl.col("noise")).clip(SPREAD_LIBRARY)))
        # Against lone negatives nothing can be scored, so it takes more to give up the samples.
        .otherwise((shift > 2 * SHIFTED_LIBRARY) & ~pl.col("is_by_samples"))
        .fill_null(False)
    )
    # Whoever normalises to the samples, with no negatives to score against, holds most inactive.
    by_samples = choices.hstack(looked_up(choices, levels, keys)).filter(
        (pl.col("is_library") & ~is_active) | pl.all_horizontal("is_by_samples", "lacks_z_negative")
    )
    is_by_samples = context[firsts].is_in(by_samples["_id"].implode())
    return (
        pl.when(rules["score"] != "auto")
        .then(rules["score"])
        .when(is_by_samples)
        .then(pl.lit("z_samples"))
        .otherwise(pl.lit("z_negative"))
    )
