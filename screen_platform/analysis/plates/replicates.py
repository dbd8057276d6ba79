"""Agreement between replicates."""

import polars as pl

from screen_platform.analysis.groups import group_ids, has_repeats, numbered, places_in_groups
from screen_platform.analysis.keys import CONDITION, CONTEXT, TREATMENT

ALL_PAIRS_UP_TO = 6
"""Beyond this many replicates, each is compared with the next only."""


def replicate_folds(wells: pl.DataFrame) -> pl.DataFrame:
    """The sample wells with `_condition`, a `replicate` label, and its `_order` in their context.

    Where the labels do not tell a condition's wells apart, its wells count as #1, #2 and so on.
    """
    is_sample = wells["role"] == "sample"
    samples = wells["plate", "well", *CONDITION, "replicate", "fold"].filter(is_sample)
    samples = samples.with_columns(
        _condition=group_ids(samples, CONDITION), _context=group_ids(samples, CONTEXT)
    )
    label = pl.col("replicate")
    is_labelled = (label.drop_nulls().n_unique() > 1).over("_context")
    samples = samples.with_columns(
        _is_labelled=is_labelled if samples["replicate"].count() else False
    )
    ordinals = pl.Series(places_in_groups(samples["_condition"].to_numpy()) + 1)
    samples = samples.with_columns(
        replicate=pl.when("_is_labelled").then(label.fill_null("unlabelled")),
        _ordinal=pl.when(~pl.col("_is_labelled")).then(ordinals),
    )
    # Each label is spelled and sorted once, and not once per well.
    kinds, firsts = numbered(group_ids(samples, ["_context", "replicate", "_ordinal"]).to_numpy())
    labels = (
        samples["_context", "replicate", "_ordinal"][firsts]
        .with_columns(label.fill_null(pl.format("#{}", "_ordinal")))
        .with_row_index("_kind")
        .sort(label.str.len_chars(), label)
        .with_columns(
            _order=pl.int_range(pl.len()).over("_context"), _n_replicates=pl.len().over("_context")
        )
        .sort("_kind")
    )
    return samples.drop("_is_labelled", "_ordinal").with_columns(
        labels["replicate", "_order", "_n_replicates"][kinds]
    )


def replicate_pairs(wells: pl.DataFrame) -> pl.DataFrame:
    """A row per condition and pair of replicates, with `fold` and `fold_2`."""
    samples = replicate_folds(wells)
    keys, described = ["_condition", "_order"], ["replicate", "_context", "_n_replicates"]
    folds = samples[*keys, *described, "fold"].drop_nulls("fold")
    if has_repeats(folds, keys):
        folds = folds.group_by(keys, maintain_order=True).agg(
            pl.col(described).first(), pl.col("fold").mean()
        )
    order = pl.col("_order")
    last = (
        pl.when(pl.col("_n_replicates") <= ALL_PAIRS_UP_TO)
        .then("_n_replicates")
        .otherwise(order + 2)
    )
    partners = folds.select("_condition", _order_2="_order", replicate_2="replicate", fold_2="fold")
    pairs = (
        folds.with_columns(_order_2=pl.int_ranges(order + 1, last))
        .explode("_order_2")
        .join(partners, on=["_condition", "_order_2"], maintain_order="left")
        .sort("_context", "_order", "_order_2", maintain_order=True)
    )
    return samples[CONDITION][pairs["_condition"]].hstack(pairs.drop("^_.*$"))


def replicate_agreement(wells: pl.DataFrame) -> pl.DataFrame:
    """Correlations of fold over the treatments that two replicates share."""

    def correlation(name: str) -> pl.Expr:
        return pl.when(pl.col("n") >= 3).then(pl.col(name).fill_nan(None).round(12))

    return (
        replicate_pairs(wells)
        .drop(TREATMENT)
        .group_by(*CONTEXT, "replicate", "replicate_2", maintain_order=True)
        .agg(
            n=pl.len(),
            pearson_r=pl.corr("fold", "fold_2"),
            spearman_rho=pl.corr("fold", "fold_2", method="spearman"),
            median_difference=(pl.col("fold") - pl.col("fold_2")).abs().median(),
        )
        .with_columns(correlation("pearson_r"), correlation("spearman_rho"))
        .with_columns(
            note=pl.when(pl.col("pearson_r").is_null()).then(
                pl.lit("fewer than three treatments, or no spread")
            )
        )
    )
