"""The wiring of clusters and embeddings. The analysis is imported only when it is asked for."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from screen_platform.analysis.matrix.engineered import Components, principal_components
from screen_platform.analysis.matrix.model import FeatureSets, Matrix
from screen_platform.features.clustering import problems
from screen_platform.graph import result, shared
from screen_platform.settings.clustering import Clustering
from screen_platform.settings.matrix import MatrixSettings, recipe_for
from screen_platform.tables import clustering as schemas

if TYPE_CHECKING:
    from screen_platform.analysis.clustering.inputs import ClusterInputs
    from screen_platform.analysis.clustering.methods import Solution

Solutions = list["Solution"]
GROUP = "clustering"


@shared
def cluster_inputs(
    clustering: Clustering,
    matrix: MatrixSettings,
    profile_matrix: Matrix,
    sets_by_name: FeatureSets | None,
) -> "ClusterInputs":
    from screen_platform.analysis.clustering.inputs import prepare_inputs

    recipe = recipe_for(matrix, clustering)
    return prepare_inputs(profile_matrix, recipe, sets_by_name, clustering.distance)


def _methods(clustering: Clustering, inputs: "ClusterInputs") -> list[str]:
    is_modal = inputs.codes is not None and not (clustering.distance or clustering.linkage)
    return list(dict.fromkeys(clustering.method)) or ["kmodes" if is_modal else "hierarchical"]


@shared
def solutions(
    clustering: Clustering, cluster_inputs: "ClusterInputs", seed: int
) -> Solutions | None:
    """The main method's first. None with too few samples."""
    from screen_platform.analysis.clustering.methods import solve

    methods = _methods(clustering, cluster_inputs) if len(cluster_inputs.rows) else []
    return [solve(method, cluster_inputs, clustering, seed) for method in methods] or None


def _stacked(
    solutions: Solutions, rows_of: Callable[["Solution"], pl.DataFrame | None]
) -> pl.DataFrame | None:
    parts = [
        rows.with_columns(method=pl.lit(solution.method))
        for solution in solutions
        if (rows := rows_of(solution)) is not None
    ]
    return pl.concat(parts, how="vertical_relaxed") if parts else None


@result(
    schemas.CLUSTERS,
    group=GROUP,
    find_problems=problems.on_clusters,
    headline=("Clusters", problems.sum_up),
    pictured="silhouette",
)
def clusters(
    clustering: Clustering, cluster_inputs: "ClusterInputs", solutions: Solutions | None
) -> pl.DataFrame | None:
    from screen_platform.analysis.clustering.tables import member_rows

    main = _methods(clustering, cluster_inputs)[0]
    rows = _stacked(solutions or [], lambda solution: member_rows(solution, cluster_inputs))
    if rows is None:
        nothing = dict.fromkeys(
            ["cluster", "silhouette", "position", "merge_step", "merge_height", "note"]
        )
        rows = cluster_inputs.samples.with_columns(method=pl.lit(main), **nothing)
    return rows.with_columns(is_chosen=pl.col("method") == main)


@result(
    schemas.CLUSTERING_TRIALS, group=GROUP, find_problems=problems.on_trials, pictured="cophenetic"
)
def clustering_trials(solutions: Solutions) -> pl.DataFrame | None:
    return _stacked(solutions, lambda solution: solution.trials)


@result(schemas.CLUSTERING_INDICES, group=GROUP, pictured="silhouette")
def clustering_indices(solutions: Solutions) -> pl.DataFrame | None:
    return _stacked(solutions, lambda solution: solution.by_k)


@result(schemas.CLUSTER_SUMMARY, group=GROUP, pictured="stability")
def cluster_summary(solutions: Solutions, cluster_inputs: "ClusterInputs") -> pl.DataFrame | None:
    from screen_platform.analysis.clustering.tables import cluster_rows

    return _stacked(solutions, lambda solution: cluster_rows(solution, cluster_inputs))


@result(schemas.CLUSTER_AGREEMENT, group=GROUP, pictured="adjusted_rand")
def cluster_agreement(
    clustering: Clustering, solutions: Solutions, cluster_inputs: "ClusterInputs"
) -> pl.DataFrame | None:
    from screen_platform.analysis.clustering.tables import agreement_rows

    matrix = cluster_inputs.prepared
    return _stacked(solutions, lambda solution: agreement_rows(solution, matrix, clustering.labels))


@result(schemas.CLUSTER_SIGNATURES, group=GROUP, pictured="effect")
def cluster_signatures(solutions: Solutions, cluster_inputs: "ClusterInputs") -> pl.DataFrame:
    from screen_platform.analysis.clustering.tables import signature_rows

    return signature_rows(solutions[0], cluster_inputs)


@result(schemas.CLUSTER_HEAT_MAP, group=GROUP, pictured="value")
def cluster_heat_map(
    solutions: Solutions, cluster_inputs: "ClusterInputs", cluster_signatures: pl.DataFrame
) -> pl.DataFrame:
    from screen_platform.analysis.clustering.tables import heat_map_rows

    return heat_map_rows(solutions[0], cluster_inputs, cluster_signatures)


@shared
def principal_axes(clustering: Clustering, cluster_inputs: "ClusterInputs") -> Components | None:
    from screen_platform.analysis.clustering.embeddings import LOADED_COMPONENTS

    if "pca" not in clustering.embeddings or not len(cluster_inputs.rows):
        return None
    return principal_components(cluster_inputs.unreduced, LOADED_COMPONENTS)


@result(schemas.PCA_VARIANCE, group=GROUP, pictured="proportion")
def pca_variance(principal_axes: Components) -> pl.DataFrame:
    from screen_platform.analysis.clustering.embeddings import variance_rows

    return variance_rows(principal_axes)


@result(schemas.PCA_LOADINGS, group=GROUP, pictured="loading")
def pca_loadings(principal_axes: Components, cluster_inputs: "ClusterInputs") -> pl.DataFrame:
    from screen_platform.analysis.clustering.embeddings import loading_rows

    return loading_rows(principal_axes, cluster_inputs.unreduced_features)


@result(schemas.EMBEDDINGS, group=GROUP, find_problems=problems.on_embeddings, pictured="x")
def embeddings(
    clustering: Clustering,
    cluster_inputs: "ClusterInputs",
    solutions: Solutions | None,
    principal_axes: Components | None,
    seed: int,
) -> pl.DataFrame | None:
    from screen_platform.analysis.clustering.embeddings import embedding_rows

    if not clustering.embeddings:
        return None
    points = cluster_inputs.prepared.values
    if solutions and solutions[0].space.distance == "correlation":
        points = solutions[0].space.coordinates
    methods = clustering.embeddings
    return embedding_rows(methods, cluster_inputs, principal_axes, points, clustering, seed)
