"""Genes: ranked by what their reagents say together, and the seeds that mislead."""

from dataclasses import replace

import polars as pl

from screen_platform.analysis.genes.libraries import are_mostly_tested
from screen_platform.analysis.groups import matching_rows
from screen_platform.analysis.keys import CONTEXT
from screen_platform.common.problems import counted
from screen_platform.features.genes.methods import gene_methods
from screen_platform.features.genes.problems import sum_up_genes
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile
from screen_platform.report.listings import Abridgement, Listing, where_the_rest_is
from screen_platform.report.section import Content, Section, lightened, table

MOST_RANKED = 40_000
"""Genes on the page, over all its rankings, beside every hit."""
MOST_SEEDS = 300
"""On the page, of each context."""
RANKING = [*CONTEXT, "direction"]
HEADINGS = {
    "p_value": "p",
    "p_adjusted": "Adjusted p",
    "rsa_log10_p": "RSA log10 p",
    "n_reagents": "Reagents",
    "n_left_out": "Left out",
    "n_genes": "Genes",
    "n_seed_driven": "Explained by seed",
    "is_seed_driven": "Explained by seed",
    "treatment": "Reagent",
}
OF_SEEDS = ["seed_effect", "corrected_score", "is_seed_driven", "n_seed_driven"]


def _with_seeds_if_any(rows: pl.DataFrame, delivery: Delivery) -> pl.DataFrame:
    return rows if delivery.has("seed_effects") else rows.drop(OF_SEEDS, strict=False)


def _genes(delivery: Delivery) -> pl.DataFrame:
    several = delivery.rows("gene_scores").filter(pl.col("n_reagents") + pl.col("n_left_out") > 1)
    return _with_seeds_if_any(several, delivery)


def _reagents_of(genes: pl.DataFrame, delivery: Delivery) -> pl.DataFrame:
    rows = delivery.rows("gene_reagents")
    rows = rows.filter(matching_rows(rows, genes, [*CONTEXT, "gene"]).is_not_null())
    return _with_seeds_if_any(rows, delivery).drop("sequence_column")


GENES = Listing(
    "Genes",
    ("gene_scores",),
    _genes,
    first=("rank", "gene"),
    about="Each gene that has several reagents, ranked in both directions.",
    if_huge=Abridgement(pl.col("is_hit"), "the hits"),
    headings=HEADINGS,
)
REAGENTS = Listing(
    "Reagents of genes",
    ("gene_reagents",),
    lambda delivery: _reagents_of(_genes(delivery), delivery),
    first=("gene", "treatment"),
    about="The reagents of each gene that has several: their scores, and their seeds' part.",
    if_huge=Abridgement(pl.col("status") != "inactive", "the reagents that are not inactive"),
    headings=HEADINGS,
)
SEEDS = Listing("Seeds", ("seed_effects",), first=("seed",), headings=HEADINGS)


def _gene_section(delivery: Delivery) -> Content | None:
    genes = _genes(delivery)
    if genes.is_empty():
        return None
    most = max(100, MOST_RANKED // genes.n_unique(RANKING))
    is_shown = (pl.int_range(pl.len()).over(_named(genes, RANKING)) < most) | pl.col("is_hit")
    shown = genes.filter(is_shown)
    reagents = replace(REAGENTS, build=lambda _: _reagents_of(shown, delivery).drop("guide"))
    details = ["mean_score", "n_left_out", "note"]
    tables = lightened(table(delivery, GENES, details=details, where=is_shown), by=RANKING)
    data = {}
    if (first := tables[GENES.name].first) is not None:
        keys = [key for key in (*CONTEXT, "gene") if key in first.columns]
        leading = shown.filter(matching_rows(shown, first, keys).is_not_null())
        data["leading_reagents"] = _reagents_of(leading, delivery).drop("screen", "guide")
    return Content(
        {
            "fdr": delivery.settings.genes.fdr,
            "has_seeds": delivery.has("seed_effects"),
            "n_single": delivery.rows("gene_scores")["gene"].n_unique() - genes["gene"].n_unique(),
        },
        data,
        tables | lightened(table(delivery, reagents, details=["seed_status"])),
        left_out=(
            f"Each ranking has its first {most:,} genes and all its hits here. "
            f"{where_the_rest_is(delivery, GENES)}"
            if shown.height < genes.height
            else ""
        ),
    )


def _named(rows: pl.DataFrame, keys: list[str]) -> list[str]:
    """A listing lacks the labels that no row has."""
    return [key for key in keys if rows[key].count()]


def _seed_section(delivery: Delivery) -> Content | None:
    seeds = delivery.rows("seed_effects")
    if seeds.is_empty():
        return None
    is_shown = pl.int_range(pl.len()).over(_named(seeds, CONTEXT)) < MOST_SEEDS
    text = {"most": MOST_SEEDS, "has_effects": (seeds["effect"] != 0).any()}
    return Content(text, tables=table(delivery, SEEDS, where=is_shown))


def _overview(delivery: Delivery) -> Overview:
    scores = delivery.rows("gene_scores")
    counts = [("Genes", sum_up_genes(scores))]
    findings = []
    hits = delivery.rows("gene_reagents").filter(status="hit")
    if n := hits.filter("is_seed_driven")["treatment"].n_unique():
        text = f"Seeds explain {n:,} of the {counted(hits['treatment'].n_unique(), 'hit reagent')}."
        findings.append(Finding("info", text, "seeds"))
    if not are_mostly_tested(scores):
        return Overview(findings=findings, counts=counts)
    n = scores.filter("is_hit")["gene"].n_unique()
    headline = (
        f"{counted(n, 'gene')} borne out by several reagents."
        if n
        else "No gene stands out from the library."
    )
    return Overview(headline, findings, [Tile("Hit genes", n)], counts)


FEATURE = Feature(
    ("gene_scores",),
    [Section("genes", "Genes", _gene_section), Section("seeds", "Seeds", _seed_section)],
    [GENES, REAGENTS, SEEDS],
    gene_methods,
    _overview,
)
