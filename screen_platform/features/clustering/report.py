"""Clusters of samples, what speaks for them, what sets them apart, and maps of the samples."""

import polars as pl

from screen_platform.common.problems import counted
from screen_platform.features.clustering.sections import cluster_words as words
from screen_platform.features.clustering.sections.cluster_words import of_main
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, Section, table

LISTED_PER_SIGNATURE = 50
DRAWN_SIGNATURE_FEATURES = 40
FEWEST_IN_SCREE = 20


def _annotation(delivery: Delivery) -> pl.DataFrame:
    """The columns that vary, led by the one that the clusters match best."""
    samples = delivery.rows("matrix_samples").drop("screen")
    names = ["sample", *of_main(delivery, "cluster_agreement")["annotation"], *samples.columns]
    varying = [n for n in dict.fromkeys(names) if n == "sample" or samples[n].n_unique() > 1]
    return samples.select(varying)


def _members(delivery: Delivery) -> pl.DataFrame:
    members = delivery.rows("clusters").sort(
        ~pl.col("is_chosen"), "method", "cluster", -pl.col("silhouette"), nulls_last=True
    )
    return members.drop("position", "merge_step", "merge_height", "is_chosen").join(
        _annotation(delivery), on="sample", suffix="_annotation", maintain_order="left"
    )


def _signatures(delivery: Delivery) -> pl.DataFrame:
    return delivery.rows("cluster_signatures").filter(pl.col("rank") <= LISTED_PER_SIGNATURE)


def _trials(delivery: Delivery) -> pl.DataFrame:
    return delivery.rows("clustering_trials").sort("is_chosen", "cophenetic", descending=True)


def _loadings(delivery: Delivery) -> pl.DataFrame:
    named = delivery.rows("pca_loadings").with_columns(component=pl.format("PC{}", "component"))
    return named.pivot("component", index="feature", values="loading")


SUMMARY = Listing("Clusters", ("cluster_summary",))
MEMBERS = Listing("Cluster members", ("clusters",), _members, about="The cluster of each sample.")
AGREEMENT = Listing(
    "Agreement with labels", ("cluster_agreement",), headings={"adjusted_rand": "Adjusted Rand"}
)
SIGNATURES = Listing(
    "Cluster signatures",
    ("cluster_signatures",),
    _signatures,
    about=f"The {LISTED_PER_SIGNATURE} features that most set each cluster apart.",
)
TRIALS = Listing("Trees tried", ("clustering_trials",), _trials)
INDICES = Listing(
    "Number of clusters",
    ("clustering_indices",),
    headings={
        "k": "k",
        "within_ss": "Within SS",
        "gap_se": "Gap SE",
        "calinski_harabasz": "Calinski-Harabasz",
        "davies_bouldin": "Davies-Bouldin",
        "bic": "BIC",
    },
)
EMBEDDINGS = Listing("Embeddings", ("embeddings",))
VARIANCE = Listing("PCA variance", ("pca_variance",), headings={"sd": "SD"})
COMPONENTS = [f"PC{number}" for number in range(1, 11)]
LOADINGS = Listing(
    "PCA loadings",
    ("pca_loadings",),
    _loadings,
    about="The weight of each feature in the first principal components.",
    headings={name: name for name in COMPONENTS},
    descriptions=dict.fromkeys(COMPONENTS, "Weight of the feature in this component."),
)


def _clusters(delivery: Delivery) -> Content | None:
    if not delivery.has("cluster_heat_map"):
        return None
    leaves = of_main(delivery, "clusters").drop_nulls("position").sort("position")
    cells = (
        delivery.rows("cluster_heat_map")
        .sort("feature_position", "position")
        .group_by("feature", maintain_order=True)
        .agg("position", pl.col("value").round_sig_figs(3))
    )
    text = {
        "outcome": words.outcome(delivery),
        "cautions": list(words.cautions(delivery)),
        "has_tree": leaves["merge_step"].count() > 0,
        "is_thinned": len(cells["position"][0]) < leaves.height,
    }
    data = {
        "cluster_leaves": leaves.select("sample", "cluster", "merge_step", "merge_height"),
        "cluster_cells": cells,
        "sample_annotation": _annotation(delivery),
    }
    tables = table(delivery, SUMMARY) | table(delivery, AGREEMENT) | table(delivery, MEMBERS)
    return Content(text, data, tables)


def _embeddings(delivery: Delivery) -> Content | None:
    """Every list is in the order of `sample_annotation`, which the clusters' section ships."""
    points = delivery.rows("embeddings")
    if not points["x"].count() or not delivery.has("cluster_heat_map"):
        return None
    maps = points.group_by("method", maintain_order=True).agg(
        pl.col("x", "y").round_sig_figs(5),
        pl.col("reason").first(),
        title=pl.col("method").first().replace(words.MAPS),
        is_drawn=pl.col("x").count() > 0,
    )
    variance = delivery.rows("pca_variance").drop("screen")
    needed = int(variance["is_needed"].sum())
    text = {
        "unmapped": maps.filter(~pl.col("is_drawn")).select("title", "reason").rows(),
        "needed": needed
        and f"It takes {counted(needed, 'component')} to reach 80% of the variance of "
        f"{words.pca_features(delivery)}.",
    }
    partitions = delivery.rows("clusters").group_by("method", maintain_order=True).agg("cluster")
    data = {
        "embedding_maps": maps.filter("is_drawn").select("method", "title", "x", "y"),
        "sample_clusters": partitions,
        "scree": variance.head(max(FEWEST_IN_SCREE, needed + needed // 4)),
    }
    return Content(text, data)


def _signature_map(delivery: Delivery) -> Content | None:
    signatures = delivery.rows("cluster_signatures")
    leading = signatures.drop_nulls("rank").sort("rank", "cluster")
    if leading.is_empty():
        return None
    leading = leading.unique("feature", keep="first", maintain_order=True)
    shown = leading.head(DRAWN_SIGNATURE_FEATURES).sort("cluster", -pl.col("effect"))
    by_feature = signatures.sort("cluster").group_by("feature").agg("cluster", "effect")
    cells = shown.select("feature").join(by_feature, on="feature", maintain_order="left")
    return Content(data={"signature_cells": cells}, tables=table(delivery, SIGNATURES))


def _choice(delivery: Delivery) -> Content | None:
    if not delivery.has("clustering_indices"):
        return None
    widths = (
        delivery.rows("clusters")
        .drop_nulls("silhouette")
        .sort("cluster", -pl.col("silhouette"))
        .group_by("method", "cluster", maintain_order=True)
        .agg(pl.col("silhouette").round(4))
    )
    context = ["distance", "linkage", "n_samples", "preparation", "chosen_by", "gap_se"]
    if not delivery.rows("clustering_indices")["model"].count():
        context.append("bic")
    tables = table(delivery, TRIALS, details=["method", "compared_at_k"])
    tables |= table(delivery, INDICES, details=context)
    return Content(data={"silhouette_widths": widths}, tables=tables)


def _overview(delivery: Delivery) -> Overview:
    if not delivery.has("cluster_summary"):
        return Overview("")
    sizes = of_main(delivery, "cluster_summary")["n_samples"]
    headline = f"{counted(int(sizes.sum()), 'sample')} in {counted(len(sizes), 'cluster')}."
    findings = [Finding("info", caution, "clusters") for caution in words.cautions(delivery)]
    is_supplied = bool(delivery.settings.matrix and delivery.settings.matrix.file)
    return Overview(headline, findings, [Tile("Clusters", len(sizes))], leads=is_supplied)


FEATURE = Feature(
    ("clusters",),
    [
        Section("clusters", "Clusters", _clusters),
        Section("embeddings", "Embeddings", _embeddings),
        Section("cluster_signatures", "Cluster signatures", _signature_map),
        Section("cluster_choice", "Choice of clusters", _choice),
    ],
    [SUMMARY, MEMBERS, AGREEMENT, SIGNATURES, TRIALS, INDICES, EMBEDDINGS, VARIANCE, LOADINGS],
    words.methods,
    _overview,
)
