"""Results of any kind in one shape, for enrichment and for comparisons across screens.

A ranking has a row per `feature` of a `contrast`: its signed `effect`, the `statistic` to order by,
a `p_value` if there is one, and `call`, which is up or down for a hit, marker or significant
feature. Rankings can be compared if they share `source` and, for plate results, `readout`.

A screen's contrasts of one `stratum` share a reference group. The errors of two of them correlate
by the product of their `overlap`, which is 0 for a contrast that shares nothing.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from screen_platform.analysis.genes.libraries import are_mostly_tested
from screen_platform.analysis.keys import CONTEXT, DRUG_SLOTS
from screen_platform.analysis.labels import joined, plain
from screen_platform.analysis.matrix.model import UnsuitableDataError
from screen_platform.analysis.matrix.spelling import name_key
from screen_platform.common.problems import listing

SCHEMA = {
    "source": pl.String,
    "readout": pl.String,
    "contrast": pl.String,
    "feature": pl.String,
    "effect": pl.Float64,
    "statistic": pl.Float64,
    "p_value": pl.Float64,
    "call": pl.String,
    "stratum": pl.String,
    "overlap": pl.Float64,
}
TO_LOG2 = {"log10": math.log2(10), "ln": math.log2(math.e)}


def _ranking(rows: pl.DataFrame, source: str, /, **columns: pl.Expr | str | None) -> pl.DataFrame:
    defaults = {"source": pl.lit(source)} | ({} if "readout" in rows.columns else {"readout": None})
    defaults |= {"stratum": None, "overlap": pl.lit(0.0)}
    named = rows.with_columns(**defaults | columns)
    return named.select(pl.col(name).cast(dtype) for name, dtype in SCHEMA.items()).drop_nulls(
        ["effect", "feature"]
    )


def of_differential(rows: pl.DataFrame) -> pl.DataFrame:
    """Fold changes are put on one base, so that screens logged differently can be combined."""
    effect = pl.col("log_fc") * pl.col("unit").replace_strict(TO_LOG2, default=1.0)
    tested = rows.drop_nulls("p_value")
    return _ranking(
        tested,
        "differential",
        effect=effect,
        statistic="t",
        call="direction",
        stratum="within",
        overlap=(pl.col("n") / (pl.col("n") + pl.col("n_reference"))).sqrt(),
    )


def of_correlations(rows: pl.DataFrame) -> pl.DataFrame:
    r = pl.when(pl.col("method") == "spearman").then("spearman").otherwise("r")
    return _ranking(
        rows, "correlation", contrast="outcome", effect=r, statistic=r, call="direction"
    )


def of_markers(rows: pl.DataFrame) -> pl.DataFrame:
    return _ranking(
        rows.drop_nulls("t"),
        "markers",
        contrast=pl.format("cluster {}", "cluster"),
        effect="difference",
        statistic="t",
        call=pl.when("is_marker").then("direction"),
    )


def of_enrichment(rows: pl.DataFrame) -> pl.DataFrame:
    """Sets become the features, and normalised enrichment scores their effects."""
    return _ranking(
        rows.filter(pl.col("method") == "ranking", pl.col("source") != "markers"),
        "enrichment",
        source=pl.format("enrichment of {}", "source"),
        feature=pl.when(pl.col("collection").n_unique().over("set_name") > 1)
        .then(pl.format("{} ({})", "set_name", "collection"))
        .otherwise("set_name"),
        effect="nes",
        statistic="nes",
        call=pl.when("is_significant").then("direction"),
    )


def reagent() -> pl.Expr:
    """A treatment or combination, whatever its doses."""
    return joined(*(pl.col(name) for name, _, _ in DRUG_SLOTS), separator=" + ")


def _plate_contrast() -> pl.Expr:
    hours = pl.format("{} h", plain(pl.col("time_h")))
    return joined(pl.col("cell_line"), hours, pl.col("split"), separator=", ").fill_null(
        "all wells"
    )


def of_genes(gene_scores: pl.DataFrame | None, source: str = "genes") -> pl.DataFrame:
    """The tested genes, with two-sided p-values; none, if most genes have only one reagent."""
    if gene_scores is None or not are_mostly_tested(gene_scores):
        return pl.DataFrame(schema=SCHEMA)
    genes = (
        gene_scores.drop_nulls("is_hit")
        .group_by(*CONTEXT, feature="gene", maintain_order=True)
        .agg(
            pl.col("effect").first(),
            p_value=(2 * pl.col("p_value").min()).clip(None, 1),
            call=pl.when("is_hit").then("direction").max(),
        )
    )
    return _ranking(genes, source, contrast=_plate_contrast(), statistic="effect")


def are_of_different_libraries(screens: Sequence[Mapping[str, pl.DataFrame | None]]) -> bool:
    """Whether most of the genes that the first screen shares with another have no reagent in both.

    Compounds that only share a target are not one thing, so this takes scores of genes, or no
    treatment in common at all.
    """
    own, *others = (
        hits.select(reagent=name_key(reagent()), gene=name_key(pl.col("gene"))).unique()
        for tables in screens
        if (hits := tables.get("hits")) is not None
    )
    has_scores = any(of_genes(tables.get("genes")).height for tables in screens)
    for other in others:
        n_shared = own.join(other, on="gene", how="semi")["gene"].n_unique()
        n_alike = own.join(other, on=["gene", "reagent"])["gene"].n_unique()
        if n_shared > 2 * n_alike and (has_scores or not n_alike):
            return True
    return False


def of_hits(hits: pl.DataFrame, *, by_gene: bool = False) -> pl.DataFrame:
    """Each treatment at its highest scored dose; or each gene, as the median of its treatments.

    Only calls that stand take part: no failed, undecided or unreliable row. A gene is called if its
    hits all lie on the side of that median.
    """
    doses = [dose for _, dose, _ in DRUG_SLOTS]
    strongest = (
        hits.drop_nulls(["score", "is_hit"])
        .filter(pl.col("is_unreliable").ne_missing(True))
        .with_columns(feature=reagent())
        .sort(doses, descending=True, nulls_last=True, maintain_order=True)
        .unique([*CONTEXT, "feature"], keep="first", maintain_order=True)
    )
    if by_gene:
        score, direction = pl.col("score").median(), pl.col("direction")
        side = pl.when(score > 0).then(pl.lit("up")).otherwise(pl.lit("down"))
        strongest = (
            several_values(strongest, "gene")
            .group_by(*CONTEXT, feature="gene", maintain_order=True)
            .agg(score, direction=pl.when((direction == side).all()).then(direction.max()))
        )
    return _ranking(
        strongest,
        "hits",
        contrast=_plate_contrast(),
        effect="score",
        statistic="score",
        p_value=None,
        call="direction",
    )


def of_tables(tables: Mapping[str, pl.DataFrame | None], *, by_gene: bool = False) -> pl.DataFrame:
    """The rankings of results, each given under its kind.

    By gene, the scores of genes stand for the hits of a screen that has them.
    """
    shapes: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
        "markers": of_markers,
        "differential": of_differential,
        "correlation": of_correlations,
        "enrichment": of_enrichment,
    }
    genes = of_genes(tables.get("genes") if by_gene else None, "hits")
    shapes["hits"] = lambda rows: genes if genes.height else of_hits(rows, by_gene=by_gene)
    parts = [
        shapes[kind](rows) for kind, rows in tables.items() if rows is not None and kind in shapes
    ]
    return pl.concat([pl.DataFrame(schema=SCHEMA), *parts])


def several_values(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """A row for each of the values that a cell lists with `;` or `|` between them."""
    parts = pl.col(column).str.extract_all(r"[^;|\s]([^;|]*[^;|\s])?")
    return rows.with_columns(parts).explode(column).drop_nulls(column)


def comparable(
    screens: Sequence[tuple[str, pl.DataFrame]], *, contrasts: Sequence[str], is_required: bool
) -> list[pl.DataFrame]:
    """Groups of two or more rankings of one kind. `contrasts`, if any, are the only ones to use."""
    rows = side_by_side(screens)
    if contrasts:
        # A cell line's name leads that of its contrast, before any time.
        names = (pl.col("contrast"), pl.col("contrast").str.split(", ").list.first())
        known = {name for column in names for name in rows.select(column).to_series().unique()}
        if unknown := [name for name in contrasts if name not in known]:
            choices = listing(rows["contrast"].unique(maintain_order=True).to_list())
            raise UnsuitableDataError(
                f"There is no contrast {listing(unknown)}. Choose from {choices}."
            )
        is_named = pl.any_horizontal(name.is_in(contrasts) for name in names)
        rows = rows.filter(is_named | (pl.col("source") == "markers"))
    kinds = rows.partition_by("source", "readout", maintain_order=True)
    groups = [kind for kind in kinds if kind.n_unique(["of_screen", "contrast"]) > 1]
    if is_required and not groups:
        raise UnsuitableDataError(
            "There are no two contrasts of one kind to combine. That takes several groups, "
            "outcomes or cell lines, or other_screens with the same analysis and readout."
        )
    return groups


def side_by_side(screens: Sequence[tuple[str, pl.DataFrame]]) -> pl.DataFrame:
    """The rankings of several screens, under `of_screen`, with names spelt as the first has them.

    Screens with a single readout each are compared whatever they call it.
    """
    rows = pl.concat(ranking.with_columns(of_screen=pl.lit(name)) for name, ranking in screens)
    feature, readout = pl.col("feature"), pl.col("readout")
    rows = rows.with_columns(_lower=name_key(feature)).with_columns(
        _spellings=feature.n_unique().over("source", "of_screen", "_lower"),
        _readouts=readout.n_unique().over("source", "of_screen"),
    )
    return rows.with_columns(
        feature=pl.when(pl.col("_spellings").max().over("source", "_lower") == 1)
        .then(feature.first().over("source", "_lower"))
        .otherwise(feature),
        readout=pl.when(pl.col("_readouts").max().over("source") == 1)
        .then(readout.first().over("source"))
        .otherwise(readout),
    ).select("of_screen", *SCHEMA)
