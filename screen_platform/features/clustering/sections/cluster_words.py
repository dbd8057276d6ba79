"""What the report says about clusters."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from screen_platform.analysis.clustering.cautions import tree_warnings
from screen_platform.common.problems import counted, listing
from screen_platform.report.delivery import Delivery
from screen_platform.settings.clustering import Clustering

UNSTABLE = 0.6
WEAK_SILHOUETTE = 0.1
METHODS = {
    "hierarchical": "hierarchical clustering",
    "diana": "divisive clustering (DIANA)",
    "kmeans": "k-means",
    "pam": "partitioning around medoids (PAM)",
    "clara": "CLARA",
    "kmodes": "k-modes",
    "mixture": "a Gaussian mixture",
}
CRITERIA = {
    "setting": "set in screen.yaml",
    "elbow": "chosen at the elbow",
    "silhouette": "chosen by silhouette",
    "gap": "chosen by the gap statistic",
    "calinski_harabasz": "chosen by Calinski-Harabasz",
    "davies_bouldin": "chosen by Davies-Bouldin",
    "bic": "chosen by BIC",
    "vote": "chosen by the vote of the indices",
}
MAPS = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}


def of_main(delivery: Delivery, name: str) -> pl.DataFrame:
    main = delivery.rows("clusters").filter("is_chosen")["method"][0]
    return delivery.rows(name).filter(method=main)


def _choice(row: dict[str, Any]) -> str:
    details = [f"{row['distance']} distance", row["linkage"] and f"{row['linkage']} linkage"]
    details = [f"model {row['model']}"] if row["model"] else details
    return f"{METHODS[row['method']]} ({', '.join(filter(None, details))})"


def outcome(delivery: Delivery) -> str:
    chosen = of_main(delivery, "clustering_indices").filter("is_chosen").row(0, named=True)
    sizes = of_main(delivery, "cluster_summary")["n_samples"]
    words = (
        f"{counted(int(sizes.sum()), 'sample')} fall into {counted(len(sizes), 'cluster')} by "
        f"{_choice(chosen)}; that number was {CRITERIA[chosen['chosen_by']]}."
    )
    for best in of_main(delivery, "cluster_agreement").drop_nulls().head(1).rows(named=True):
        words += (
            f" Their agreement with {best['annotation']} is {best['adjusted_rand']:.2f} "
            "(adjusted Rand: 1 is perfect, 0 is chance)."
        )
    return words


def cautions(delivery: Delivery) -> Iterator[str]:
    options = delivery.settings.clustering or Clustering()
    yield from tree_warnings(of_main(delivery, "clustering_trials"), options.min_cophenetic)
    silhouette = of_main(delivery, "clustering_indices").filter("is_chosen")["silhouette"][0]
    if silhouette is not None and silhouette < WEAK_SILHOUETTE:
        yield f"The clusters are hardly separated: their mean silhouette is {silhouette:.2f}."
    unstable = of_main(delivery, "cluster_summary").filter(pl.col("stability") < UNSTABLE)
    if unstable.height:
        yield (
            f"{counted(unstable.height, 'cluster')} did not hold together when the samples were "
            f"redrawn (stability below {UNSTABLE}): {listing(unstable['cluster'].to_list())}."
        )


def pca_features(delivery: Delivery) -> str:
    """PCA comes before any reduction, so it may have more features than were clustered."""
    n = delivery.rows("pca_loadings")["feature"].n_unique()
    dropped = n - delivery.rows("matrix_features")["is_used"].sum()
    among = f", of which {dropped:,} were then dropped as redundant" if dropped > 0 else ""
    return f"the {counted(n, 'cleaned feature')}{among}"


def methods(delivery: Delivery) -> dict[str, str]:
    options = delivery.settings.clustering or Clustering()
    chosen = delivery.rows("clustering_indices").filter("is_chosen").rows(named=True)
    if not chosen:
        return {}
    sentences = [f"Features were prepared as follows: {chosen[0]['preparation']}."]
    sentences += [
        f"Samples were grouped by {_choice(row)}, with k = {row['k']} {CRITERIA[row['chosen_by']]}."
        for row in chosen
    ]
    if (n_trees := delivery.rows("clustering_trials").height) > 1:
        sentences.append(
            f"Of {n_trees} trees, those with a cophenetic correlation above "
            f"{options.min_cophenetic:g} that do not merely peel off outliers came first, and were "
            "ranked by mean silhouette times the evenness of their cluster sizes."
        )
    if chosen[0]["n_samples"] < of_main(delivery, "clusters")["cluster"].count():
        sentences.append(
            f"Trees, the choice of k and silhouettes rest on {chosen[0]['n_samples']:,} random "
            "samples."
        )
        if n_trees:
            sentences.append("The others joined the cluster of their nearest in the tree.")
    if options.bootstraps:
        sentences.append(
            f"Stability is the mean Jaccard similarity over {options.bootstraps:,} bootstraps."
        )
    sentences.append("Annotation played no part in finding the clusters.")
    maps = {
        "pca": f"PCA is of {pca_features(delivery)}.",
        "tsne": f"t-SNE (perplexity up to {options.perplexity:g}) is of the clustered features.",
        "umap": f"UMAP (up to {options.neighbours} neighbours, minimum distance "
        f"{options.min_dist:g}) is of the clustered features.",
    }
    drawn = delivery.rows("embeddings").drop_nulls("x")["method"].unique(maintain_order=True)
    paragraphs = {"Clusters": sentences, "Embeddings": [maps[name] for name in drawn]}
    return {title: " ".join(parts) for title, parts in paragraphs.items() if parts}
