"""A solution as the rows of its tables."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from screen_platform.analysis.clustering.agreement import adjusted_rand
from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.inputs import ClusterInputs
from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.clustering.methods import Solution
from screen_platform.analysis.clustering.trees import grow
from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.matrix.spelling import name_keys
from screen_platform.analysis.robust import Floats

HEAT_MAP_SAMPLES = 500
HEAT_MAP_FEATURES = 80


def drawing_order(solution: Solution) -> Labels:
    """Of the core samples: along the tree, or else by cluster and falling silhouette."""
    if solution.tree:
        return solution.core[solution.tree.order]
    labels = solution.labels[solution.core]
    return solution.core[np.lexsort((-solution.separation.silhouettes, labels))]


def member_rows(solution: Solution, inputs: ClusterInputs) -> pl.DataFrame:
    order = drawing_order(solution)
    silhouette, position, step, height = np.full((4, len(solution.labels)), np.nan)
    silhouette[solution.core] = _silhouettes(solution)
    position[order] = np.arange(1, len(order) + 1)
    if tree := solution.tree:
        step[order[:-1]], height[order[:-1]] = tree.steps + 1, tree.heights[tree.steps]
    columns = {
        "cluster": solution.labels + 1,
        "silhouette": silhouette,
        "position": position,
        "merge_step": step,
        "merge_height": height,
    }
    cause = (
        pl.when(pl.col("position").is_null())
        .then(pl.lit("outside the subset of tree_samples"))
        .when(pl.col("cluster").n_unique() == 1)
        .then(pl.lit("there is one cluster"))
        .otherwise(pl.lit("alone in its cluster"))
    )
    rows = pl.DataFrame(columns, nan_to_null=True)
    return inputs.spread(
        rows.with_columns(note=pl.when(pl.col("silhouette").is_null()).then(cause))
    )


def _silhouettes(solution: Solution) -> Floats:
    """A sample that is alone has none. It counts as 0 only in a partition's mean, as in R."""
    labels = solution.labels[solution.core]
    return np.where(np.bincount(labels)[labels] > 1, solution.separation.silhouettes, np.nan)


def cluster_rows(solution: Solution, inputs: ClusterInputs) -> pl.DataFrame:
    sizes = np.bincount(solution.labels)
    clusters = {
        "cluster": np.arange(1, len(sizes) + 1),
        "n_samples": sizes,
        "stability": solution.stability,
    }
    members = {
        "cluster": solution.labels[solution.core] + 1,
        "sample": inputs.prepared.samples["sample"].gather(solution.core),
        "silhouette": _silhouettes(solution),
        "to_own": solution.separation.to_own,
    }
    measured = (
        pl.DataFrame(members, nan_to_null=True)
        .group_by("cluster")
        .agg(pl.col("silhouette").mean(), medoid=pl.col("sample").get(pl.col("to_own").arg_min()))
    )
    return pl.DataFrame(clusters, nan_to_null=True).join(
        measured, on="cluster", how="left", maintain_order="left"
    )


def class_columns(samples: pl.DataFrame) -> list[str]:
    """The annotation that sorts samples into classes, unlike names and measurements."""

    def is_classes(values: pl.Series) -> bool:
        numbers = values.cast(pl.Float64, strict=False)
        most = len(values) / 2 if numbers.has_nulls() else min(len(values) / 2, 12)
        return 2 <= values.n_unique() <= most

    return [name for name in samples.columns[1:] if is_classes(samples[name].drop_nulls())]


def agreement_rows(solution: Solution, matrix: Matrix, labels: Sequence[str]) -> pl.DataFrame:
    """Samples without a label are left out."""
    rows = []
    for name in dict.fromkeys(labels or class_columns(matrix.samples)):
        known = name_keys(matrix.annotation(name))
        classes, is_known = known.drop_nulls().rank("dense"), known.is_not_null().to_numpy()
        rand = adjusted_rand(solution.labels[is_known], classes.to_numpy())
        rows.append((name, len(classes), classes.n_unique(), rand))
    schema = {"annotation": str, "n_samples": int, "n_classes": int, "adjusted_rand": float}
    return pl.DataFrame(rows, schema, orient="row").sort(
        "adjusted_rand", descending=True, nulls_last=True, maintain_order=True
    )


def signature_rows(solution: Solution, inputs: ClusterInputs) -> pl.DataFrame:
    """Each cluster's mean of each feature, past gaps, beside that of the other samples."""
    values, labels = inputs.measured, solution.labels
    k, p = labels.max() + 1, values.shape[1]
    sums = np.array([np.nansum(values[labels == cluster], axis=0) for cluster in range(k)])
    counts = np.array([(~np.isnan(values[labels == cluster])).sum(axis=0) for cluster in range(k)])
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums / counts
        others = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts)
        effects = (means - others) / np.nanstd(values, axis=0, ddof=1)
    columns = {
        "cluster": np.repeat(np.arange(1, k + 1), p),
        "feature": inputs.prepared.features * k,
        "mean": means.ravel(),
        "mean_elsewhere": np.where(np.isfinite(others), others, np.nan).ravel(),
        "effect": np.where(np.isfinite(effects), effects, np.nan).ravel(),
    }
    rank = pl.col("effect").abs().rank("ordinal", descending=True).over("cluster")
    rows = pl.DataFrame(columns, nan_to_null=True).with_columns(rank=rank)
    return rows.sort("cluster", "rank", nulls_last=True, maintain_order=True)


def heat_map_rows(
    solution: Solution, inputs: ClusterInputs, signatures: pl.DataFrame
) -> pl.DataFrame:
    """The features that lead the signatures, themselves clustered, in evenly spaced samples."""
    leading = signatures.sort("rank", nulls_last=True, maintain_order=True)["feature"]
    names = leading.unique(maintain_order=True).head(HEAT_MAP_FEATURES)
    columns = names.cast(pl.Enum(inputs.prepared.features)).to_physical().to_numpy()
    order = drawing_order(solution)
    shown = np.linspace(0, len(order) - 1, min(len(order), HEAT_MAP_SAMPLES)).round().astype(int)
    rows = order[shown]
    if len(columns) > 2:
        profiles = inputs.prepared.values[np.ix_(rows, columns)].T
        columns = columns[grow(Space(profiles, profiles, "correlation"), "average").order]
    cells = {
        "sample": inputs.prepared.samples["sample"].gather(rows.repeat(len(columns))),
        "position": shown.repeat(len(columns)) + 1,
        "feature": [inputs.prepared.features[column] for column in columns] * len(rows),
        "feature_position": np.tile(np.arange(1, len(columns) + 1), len(rows)),
        "value": inputs.measured[np.ix_(rows, columns)].ravel(),
    }
    return pl.DataFrame(cells, nan_to_null=True)
