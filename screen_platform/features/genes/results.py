"""The wiring of the scores of genes."""

from typing import TYPE_CHECKING

import polars as pl

from screen_platform.analysis.genes.libraries import has_several_reagents
from screen_platform.features.genes import problems
from screen_platform.graph import result, shared
from screen_platform.settings.genes import Genes
from screen_platform.tables import genes as schemas
from screen_platform.tables.columns import annotation_columns
from screen_platform.tables.viability import HITS

if TYPE_CHECKING:
    from screen_platform.analysis.genes.scores import GeneTables


@shared
def gene_tables(hits: pl.DataFrame, genes: Genes) -> "GeneTables | None":
    if not has_several_reagents(hits):
        return None

    from screen_platform.analysis.genes.reagents import reagents_of
    from screen_platform.analysis.genes.scores import score_genes

    annotation = annotation_columns(hits, HITS)
    return score_genes(reagents_of(hits, annotation, genes.reagents), fdr=genes.fdr)


@result(
    schemas.GENE_SCORES, group="genes", headline=("Genes", problems.sum_up_genes), pictured="effect"
)
def gene_scores(gene_tables: "GeneTables") -> pl.DataFrame:
    return gene_tables.genes


@result(
    schemas.GENE_REAGENTS,
    group="genes",
    find_problems=problems.on_reagents,
    pictured="corrected_score",
)
def gene_reagents(gene_tables: "GeneTables") -> pl.DataFrame:
    return gene_tables.reagents


@result(schemas.SEED_EFFECTS, group="genes", pictured="effect")
def seed_effects(gene_tables: "GeneTables") -> pl.DataFrame:
    return gene_tables.seeds
