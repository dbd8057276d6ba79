"""The wiring of tests, markers, enrichment, and comparisons across contrasts and screens."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from screen_platform.analysis.matrix.model import FeatureSets, Matrix
from screen_platform.analysis.matrix.preparation import prepare
from screen_platform.common.problems import InputError, Problem
from screen_platform.features.comparison import problems
from screen_platform.features.prediction.results import errors_of_setting, stacked
from screen_platform.graph import Tables, result, shared
from screen_platform.settings.clustering import Clustering
from screen_platform.settings.comparison import (
    Correlation,
    Differential,
    Enrichment,
    Markers,
    MetaAnalysis,
    ProteinFamilies,
)
from screen_platform.settings.matrix import MatrixSettings, recipe_for
from screen_platform.tables import comparison as schemas

if TYPE_CHECKING:
    from screen_platform.analysis.comparison.correlation import Pairing

TRENDS_DRAWN = 12
Comparable = list[tuple[dict[str, pl.Expr], pl.DataFrame]]
"""Rankings that can be compared, each beside its `source` and `readout`."""


def _for_tests(samples: Matrix, matrix: MatrixSettings) -> Matrix:
    """A file's samples of one treatment are independent repeats, unless `replicates` is stated."""
    return (
        replace(samples, replicate_columns=()) if matrix.file and not matrix.replicates else samples
    )


@result(
    schemas.DIFFERENTIAL_FEATURES,
    group="comparison",
    find_problems=problems.on_differential,
    headline=("Differential", problems.sum_up_differential),
    pictured="log_fc",
)
def differential_features(
    differential: Differential,
    matrix: MatrixSettings,
    profile_matrix: Matrix,
    sets_by_name: FeatureSets | None,
) -> pl.DataFrame:
    from screen_platform.analysis.comparison.differential import compare_groups

    recipe = recipe_for(matrix, differential)
    keys = {"group", "reference", "within", "method", "adjust", "fdr", "min_log_fc"}
    with errors_of_setting("differential"):
        return compare_groups(
            _for_tests(profile_matrix, matrix),
            replace(recipe, impute=recipe.impute or "none"),
            sets_by_name,
            covariates={term.column: term.kind for term in differential.covariates},
            keep_scaling=differential.scaling is not None,
            **differential.model_dump(include=keys),
        )


@shared
def outcome_pairings(
    correlation: Correlation,
    matrix: MatrixSettings,
    profile_matrix: Matrix,
    drug_sensitivities: Matrix | None,
    sets_by_name: FeatureSets | None,
) -> "dict[str, Pairing]":
    from screen_platform.analysis.comparison.correlation import pair
    from screen_platform.analysis.comparison.variables import with_outcome

    recipe = recipe_for(matrix, correlation)
    with errors_of_setting("correlation"):
        pairings = [
            pair(
                with_outcome(_for_tests(profile_matrix, matrix), outcome, drug_sensitivities),
                replace(recipe, impute=recipe.impute or "none"),
                sets_by_name,
                outcome=outcome,
                prepare_outcome=correlation.prepare_outcome,
            )
            for outcome in correlation.outcome
        ]
    return {pairing.name: pairing for pairing in pairings}


@result(
    schemas.FEATURE_CORRELATIONS,
    group="comparison",
    headline=("Correlation", problems.sum_up_correlations),
    pictured="r",
)
def feature_correlations(
    outcome_pairings: "dict[str, Pairing]", correlation: Correlation
) -> pl.DataFrame:
    from screen_platform.analysis.comparison.correlation import screen_features

    keys = correlation.model_dump(include={"method", "adjust", "fdr"})
    return pl.concat(screen_features(pairing, **keys) for pairing in outcome_pairings.values())


@result(schemas.FEATURE_TRENDS, group="comparison")
def feature_trends(
    outcome_pairings: "dict[str, Pairing]",
    feature_correlations: pl.DataFrame,
    correlation: Correlation,
    seed: int,
) -> pl.DataFrame:
    from screen_platform.analysis.comparison.correlation import trends

    leading = feature_correlations.filter(pl.col("rank") <= TRENDS_DRAWN)
    keys = correlation.trend.model_dump(exclude={"features"})
    with errors_of_setting("correlation.trend"):
        curves = [
            trends(pairing, features, seed=seed, **keys)
            for name, pairing in outcome_pairings.items()
            if (
                features := correlation.trend.features or [*leading.filter(outcome=name)["feature"]]
            )
        ]
    return stacked(curves, schemas.FEATURE_TRENDS)


@shared
def main_clusters(clusters: pl.DataFrame, profile_matrix: Matrix) -> pl.Series | None:
    """The cluster of each sample of the matrix, in its order."""
    chosen = clusters.filter("is_chosen").select("sample", "cluster")
    samples = profile_matrix.samples.select("sample")
    found = samples.join(chosen, on="sample", how="left", validate="1:1", maintain_order="left")
    return found["cluster"] if found["cluster"].drop_nulls().n_unique() > 1 else None


@result(schemas.CLUSTER_MARKERS, group="comparison", pictured="t")
def cluster_markers(
    main_clusters: pl.Series,
    profile_matrix: Matrix,
    matrix: MatrixSettings,
    clustering: Clustering,
    markers: Markers,
    sets_by_name: FeatureSets | None,
) -> pl.DataFrame | None:
    from screen_platform.analysis.comparison.markers import find_markers

    recipe = recipe_for(matrix, clustering)
    # A component means nothing to a reader, and nothing in another screen.
    features = "measured" if recipe.features == "components" else recipe.features
    recipe = replace(recipe, impute=recipe.impute or "none", features=features)
    labels = main_clusters.cast(pl.Float64).to_numpy()
    return find_markers(prepare(profile_matrix, recipe, sets_by_name), labels, **dict(markers))


@result(schemas.PROTEIN_FAMILIES, group="comparison", pictured="bit_score")
def protein_families(
    proteins: pl.DataFrame, family_models: pl.DataFrame, protein_families: ProteinFamilies
) -> pl.DataFrame:
    from screen_platform.analysis.comparison.families import find_families

    return find_families(proteins, family_models, e_value=protein_families.e_value)


@result(
    schemas.ENRICHMENT,
    group="comparison",
    find_problems=problems.on_enrichment,
    headline=("Enrichment", problems.sum_up_enrichment),
    pictured="nes",
)
def enrichment(
    enrichment: Enrichment,
    set_members: pl.DataFrame | None,
    protein_families: pl.DataFrame | None,
    hits: pl.DataFrame | None,
    gene_scores: pl.DataFrame | None,
    profile_matrix: Matrix | None,
    main_clusters: pl.Series | None,
    cluster_markers: pl.DataFrame | None,
    differential_features: pl.DataFrame | None,
    feature_correlations: pl.DataFrame | None,
    seed: int,
) -> pl.DataFrame:
    from screen_platform.analysis.comparison import enrichment_tables, rankings

    tables = {
        "markers": cluster_markers,
        "differential": differential_features,
        "correlation": feature_correlations,
    }
    with errors_of_setting("enrichment"):
        found = enrichment_tables.enrich(
            enrichment_tables.collections(set_members, protein_families),
            enrichment.annotation,
            hits=hits,
            gene_scores=gene_scores,
            samples=profile_matrix,
            clusters=main_clusters,
            ranked=rankings.of_tables(tables),
            unit=enrichment.unit,
            tests=enrichment_tables.Tests(
                enrichment.min_size, enrichment.max_size, enrichment.permutations, seed
            ),
        )
    return (
        stacked(found, schemas.ENRICHMENT)
        .with_columns(is_significant=pl.col("p_adjusted") < enrichment.fdr)
        .sort("p_adjusted", "p_value", -pl.col("nes").abs(), nulls_last=True, maintain_order=True)
    )


@shared
def compared_screens(
    other_screen_folders: pl.DataFrame, analyse_folder: Callable[[str], Tables]
) -> Mapping[str, Tables]:
    """By name. Each is analysed from its own files, so it is never out of date."""
    return {name: analyse_folder(folder) for name, folder, _ in other_screen_folders.rows()}


@shared
def comparable_rankings(
    meta_analysis: MetaAnalysis | None,
    compared_screens: Mapping[str, Tables] | None,
    hits: pl.DataFrame | None,
    gene_scores: pl.DataFrame | None,
    cluster_markers: pl.DataFrame | None,
    differential_features: pl.DataFrame | None,
    feature_correlations: pl.DataFrame | None,
    enrichment: pl.DataFrame | None,
) -> Comparable | None:
    """Markers are always compared; the other kinds only for a meta-analysis."""
    own = {"markers": cluster_markers}
    if meta_analysis:
        offered = {
            "hits": hits,
            "differential": differential_features,
            "correlation": feature_correlations,
            "enrichment": enrichment,
        }
        own |= {kind: offered[kind] for kind in meta_analysis.of}
    own = {kind: rows for kind, rows in own.items() if rows is not None and rows.height}
    if not own and not meta_analysis:
        return None

    from screen_platform.analysis.comparison import rankings

    name = next((rows["screen"][0] for rows in own.values() if rows is not None), "")
    if "hits" in own and meta_analysis and meta_analysis.unit != "treatment":
        own["genes"] = gene_scores
    screens = [(name, own), *_of_other_screens(compared_screens or {}, name, list(own))]
    options = meta_analysis or MetaAnalysis()
    by_gene = options.unit == "gene" or (
        "genes" in own and rankings.are_of_different_libraries([tables for _, tables in screens])
    )
    with errors_of_setting("meta_analysis"):
        groups = rankings.comparable(
            [(of, rankings.of_tables(t, by_gene=by_gene)) for of, t in screens],
            contrasts=options.contrasts,
            is_required=meta_analysis is not None,
        )
    return [
        ({key: pl.lit(rows[key][0], pl.String) for key in schemas.KIND}, rows) for rows in groups
    ]


def _of_other_screens(
    screens: Mapping[str, Tables], own_name: str, kinds: list[str]
) -> Iterator[tuple[str, dict[str, pl.DataFrame | None]]]:
    tables = {
        "genes": "gene_scores",
        "markers": "cluster_markers",
        "differential": "differential_features",
        "correlation": "feature_correlations",
    }
    for name, screen in screens.items():
        if name == own_name:
            message = f"other_screens: {name} is this screen's own name. Remove or rename it."
            raise InputError(Problem(message))
        try:
            yield name, {kind: screen[tables.get(kind, kind)] for kind in kinds}
        except InputError as error:
            raise InputError(Problem(f"other_screens: {name} has a problem. {error}")) from None


@result(schemas.MARKER_SIMILARITY, group="comparison", pictured="jaccard")
def marker_similarity(comparable_rankings: Comparable) -> pl.DataFrame:
    from screen_platform.analysis.comparison.congruence import jaccard

    pairs = (jaccard(rows).with_columns(**kind) for kind, rows in comparable_rankings)
    return stacked(pairs, schemas.MARKER_SIMILARITY)


@result(schemas.MARKER_MAP, group="comparison", find_problems=problems.on_lists)
def marker_map(comparable_rankings: Comparable, marker_similarity: pl.DataFrame) -> pl.DataFrame:
    from screen_platform.analysis.comparison.congruence import similarity_map

    maps = []
    for kind, _ in comparable_rankings:
        pairs = marker_similarity.filter(pl.col(key).eq_missing(kind[key]) for key in kind)
        maps.append(similarity_map(pairs).with_columns(**kind))
    return stacked(maps, schemas.MARKER_MAP)


@result(schemas.CONGRUENT_FEATURES, group="comparison", pictured="occurrence")
def congruent_features(comparable_rankings: Comparable) -> pl.DataFrame:
    from screen_platform.analysis.comparison import congruence

    features = (
        congruence.congruent_features(rows).with_columns(**kind)
        for kind, rows in comparable_rankings
    )
    return stacked(features, schemas.CONGRUENT_FEATURES)


@result(
    schemas.META_ANALYSIS,
    group="comparison",
    find_problems=problems.on_meta_analysis,
    headline=("Meta-analysis", problems.sum_up_meta_analysis),
    pictured="mean_effect",
)
def meta_analysis(meta_analysis: MetaAnalysis, comparable_rankings: Comparable) -> pl.DataFrame:
    from screen_platform.analysis.comparison.congruence import list_name
    from screen_platform.analysis.comparison.meta_analysis import combine

    sides = ["down", "up"] if meta_analysis.direction == "both" else [meta_analysis.direction]
    scores = []
    for kind, rows in comparable_rankings:
        effects = rows.with_columns(
            contrast=list_name(rows), stratum=pl.struct("of_screen", "stratum")
        )
        for side in sides if rows["source"][0] != "markers" else ():
            combined = combine(effects, direction=side, method=meta_analysis.method)
            scores.append(combined.with_columns(**kind, direction=pl.lit(side)))
    return stacked(scores, schemas.META_ANALYSIS)
