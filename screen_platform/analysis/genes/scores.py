"""The tables of genes, reagents and seeds. Each context is scored on its own."""

from typing import NamedTuple

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.multiple_testing import adjust_p
from screen_platform.analysis.genes.evidence import gene_effects, gene_p_values
from screen_platform.analysis.genes.rsa import rsa_log10_p
from screen_platform.analysis.genes.seeds import (
    Seeds,
    estimate_variances,
    fit_seeds,
    gene_penalty,
    reagent_weights,
)
from screen_platform.analysis.genes.skew import SkewScale
from screen_platform.analysis.groups import Indices, looked_up, partitioned, varying
from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.robust import MAD_TO_SD, Floats

SIGNS = {"down": 1, "up": -1}
"""What makes the scores of each direction the low ones."""
STANDS_OUT = 1.5
"""In SDs from the library's median."""
EXPLAINED = 0.5
"""The share of a reagent's score for which its seed must account."""
SEED, LONG_SEED = (pl.col("guide").str.slice(1, length) for length in (6, 7))
OF_REAGENTS = {
    "seed_effect": pl.Float64,
    "corrected_score": pl.Float64,
    "is_seed_driven": pl.Boolean,
}


class GeneTables(NamedTuple):
    genes: pl.DataFrame
    reagents: pl.DataFrame
    seeds: pl.DataFrame


def score_genes(reagents: pl.DataFrame, *, fdr: float) -> GeneTables:
    """From `reagents_of`. A gene none of whose reagents has a score keeps its rows, all null."""
    reagents = reagents.sort(*varying(reagents, CONTEXT), "gene", "treatment")
    parts = [_of_context(rows, fdr) for rows in partitioned(reagents, CONTEXT)]
    return GeneTables(*(pl.concat(tables, how="diagonal") for tables in zip(*parts, strict=True)))


def _of_context(reagents: pl.DataFrame, fdr: float) -> GeneTables:
    # One sequence under two names is one piece of evidence.
    reagents = reagents.with_columns(_same=pl.coalesce("sequence", "treatment"), seed=SEED)
    keys = ["gene", "_same"]
    counted = reagents.drop_nulls("score")
    if counted["_same"].n_unique() < counted.height:
        counted = counted.with_columns(pl.col("score").mean().over(keys)).unique(
            keys, keep="first", maintain_order=True
        )
    corrected, genes = _correct_and_test(counted) if counted.height else _unscored(counted)
    is_scored = pl.col("score").is_not_null()
    reagents = reagents.hstack(
        looked_up(reagents, corrected.select(*keys, *OF_REAGENTS), keys)
    ).with_columns(pl.when(is_scored).then(pl.col(*OF_REAGENTS)))
    counts = reagents.group_by("gene", maintain_order=True).agg(
        n_left_out=(~is_scored).sum(),
        n_seed_driven=pl.when(pl.col("is_seed_driven").count() > 0).then(
            pl.col("is_seed_driven").sum()
        ),
    )
    counts = counts.hstack(looked_up(counts, genes, ["gene"]))
    seeds = (
        corrected.drop_nulls("seed")
        .group_by("seed")
        .agg(
            n_reagents=pl.len(),
            n_genes=pl.col("gene").n_unique(),
            effect=pl.col("_fitted").mean(),
            mean_score=pl.col("score").mean(),
            n_seed_driven=pl.col("is_seed_driven").sum(),
        )
        .sort(-pl.col("effect").abs(), "seed")
    )
    context = [pl.lit(reagents[key][0], reagents.schema[key]).alias(key) for key in CONTEXT]
    called = pl.concat(_called(counts, direction, fdr) for direction in SIGNS)
    return GeneTables(called.with_columns(context), reagents, seeds.with_columns(context))


def _numbered(rows: pl.DataFrame, name: pl.Expr) -> Indices:
    return rows.select(name.rank("dense").fill_null(0)).to_series().to_numpy().astype(np.intp) - 1


def _middle_and_sd(values: Floats) -> tuple[float, float]:
    """Robust, unless most values are the same; 1 if all are, when any SD would do."""
    middle = float(np.median(values))
    spread = MAD_TO_SD * np.median(np.abs(values - middle))
    return middle, float(spread or values.std() or 1)


def _for_fitting(scores: Floats) -> Floats:
    """Centred, and with the very few wildest drawn in, which would otherwise set the variances."""
    middle, sd = _middle_and_sd(scores)
    ascending, n_wild = np.sort(scores), min(max(2, len(scores) // 1000), len(scores) - 1)
    low, high = (
        min(ascending[n_wild], middle - 3 * sd),
        max(ascending[-1 - n_wild], middle + 3 * sd),
    )
    tamed = np.clip(scores, low, high)
    return tamed - tamed.mean()


def _correct_and_test(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reagents with what their seeds do, and a row per gene. `rows` are in order of gene."""
    scores, genes = rows["score"].to_numpy(), rows["gene"].rle_id().to_numpy().astype(np.intp)
    scale = SkewScale.of(scores)
    straight = scale.straighten(scores)
    seeds = Seeds(_numbered(rows, SEED), _numbered(rows, LONG_SEED))
    centred = _for_fitting(straight)
    fit = fit_seeds(centred, genes, seeds, estimate_variances(centred, genes, seeds))
    corrected = straight - fit.from_others
    middle, sd = _middle_and_sd(corrected)
    deviations, sizes = corrected - middle, np.bincount(genes)
    weights, penalty = (
        reagent_weights(deviations, fit.doubt),
        gene_penalty(_for_fitting(corrected), genes),
    )
    effects = gene_effects(deviations, genes, weights, sd=sd, penalty=penalty)
    columns = {
        "gene": rows["gene"].unique(maintain_order=True),
        "n_reagents": sizes,
        "effect": scale.to_scores(middle + effects),
        "mean_score": np.bincount(genes, scores) / sizes,
    }
    for direction, sign in SIGNS.items():
        library = sign * deviations / sd
        # Where most of a library goes one way, doing nothing is no effect in the other.
        observed = library + max(sign * middle, 0) / sd
        columns[f"_p_{direction}"] = gene_p_values(observed, library, genes)
        columns[f"_rsa_{direction}"] = rsa_log10_p(sign * scores, genes)
    usual, spread = _middle_and_sd(straight)
    away = straight - usual
    is_driven = (np.abs(away) >= STANDS_OUT * spread) & (
        fit.from_others * away >= EXPLAINED * away**2
    )
    corrected_scores = np.where(fit.from_others == 0, scores, scale.to_scores(corrected))
    has_seed = pl.col("seed").is_not_null()
    reagents = rows.with_columns(
        seed_effect=pl.when(has_seed).then(pl.Series(scores - corrected_scores)),
        corrected_score=corrected_scores,
        is_seed_driven=pl.when(has_seed).then(pl.Series(is_driven)),
        _fitted=scale.to_scores(scale.median + fit.fitted) - scale.median,
    )
    return reagents, pl.DataFrame(columns, nan_to_null=True)


def _unscored(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """As `_correct_and_test` gives them, without rows."""
    figures = ["effect", "mean_score", *(f"_{of}_{side}" for of in ("p", "rsa") for side in SIGNS)]
    genes = {"gene": pl.String, "n_reagents": pl.Int64} | dict.fromkeys(figures, pl.Float64)
    reagents = pl.DataFrame(schema={**rows.schema, **OF_REAGENTS, "_fitted": pl.Float64})
    return reagents, pl.DataFrame(schema=genes)


def _called(genes: pl.DataFrame, direction: str, fdr: float) -> pl.DataFrame:
    """In order of rank. Genes with one reagent come after all that could be tested."""
    n, toward = pl.col("n_reagents"), SIGNS[direction] * pl.col("effect")
    p_values = genes[f"_p_{direction}"]
    return (
        genes.with_columns(
            n.fill_null(0),
            direction=pl.lit(direction),
            rsa_log10_p=f"_rsa_{direction}",
            p_value=p_values,
            p_adjusted=pl.Series(adjust_p(p_values.to_numpy()), nan_to_null=True),
        )
        .sort(-n.clip(0, 2), toward, maintain_order=True)
        .with_columns(
            rank=pl.when(n > 0).then(pl.int_range(1, pl.len() + 1)),
            is_hit=pl.when(n > 1).then((pl.col("p_adjusted") < fdr) & (toward < 0)),
            note=pl.when(n == 0)
            .then(pl.lit("no reagent has a score that stands"))
            .when(n == 1)
            .then(pl.lit("one reagent cannot tell its gene from its other targets")),
        )
        .drop("^_.*$")
    )
