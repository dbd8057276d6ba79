"""Maps of the samples in two dimensions, and the tables of their principal components."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl

from screen_platform.analysis.clustering import tsne, umap
from screen_platform.analysis.clustering.inputs import ClusterInputs, Options
from screen_platform.analysis.clustering.neighbours import neighbourhood
from screen_platform.analysis.matrix.engineered import Components, components_reaching
from screen_platform.analysis.robust import Floats

FEWEST_FOR_NEIGHBOURS = 10
MOST_FOR_NEIGHBOURS = 100_000
LOADED_COMPONENTS = 10


def embedding_rows(
    methods: Sequence[str],
    inputs: ClusterInputs,
    axes: Components | None,
    points: Floats,
    options: Options,
    seed: int,
) -> pl.DataFrame:
    """A row for each method and sample. `points` are those that were clustered."""
    n = len(points)
    layouts: dict[str, Floats] = {}
    if axes and "pca" in methods:
        layouts["pca"] = axes.apply(inputs.unreduced)[:, :2]
    if {"tsne", "umap"} & set(methods) and FEWEST_FOR_NEIGHBOURS <= n <= MOST_FOR_NEIGHBOURS:
        count = max(
            tsne.n_neighbours(n, options.perplexity), umap.n_neighbours(n, options.neighbours)
        )
        near = neighbourhood(points, count, seed)
        maps = {
            "tsne": partial(tsne.layout, near, options.perplexity),
            "umap": partial(umap.layout, near, options.neighbours, options.min_dist, seed),
        }
        with ThreadPoolExecutor() as threads:
            started = {name: threads.submit(draw) for name, draw in maps.items() if name in methods}
            layouts |= {name: drawn.result() for name, drawn in started.items()}
    limits = f"{FEWEST_FOR_NEIGHBOURS} to {MOST_FOR_NEIGHBOURS:,}"
    parts = []
    for method in dict.fromkeys(methods):
        # With a single component, the samples lie on a line.
        layout = np.zeros((n, 2)) if method in layouts else np.full((n, 2), np.nan)
        if method in layouts:
            layout[:, : layouts[method].shape[1]] = layouts[method]
        rows = inputs.spread(pl.DataFrame({"x": layout[:, 0], "y": layout[:, 1]}, nan_to_null=True))
        unmapped = pl.when(pl.col("x").is_null()).then(pl.lit(f"needs {limits} samples, not {n:,}"))
        parts.append(
            rows.with_columns(method=pl.lit(method), reason=pl.coalesce("reason", unmapped))
        )
    return pl.concat(parts)


def variance_rows(axes: Components) -> pl.DataFrame:
    numbers = np.arange(1, len(axes.variances) + 1)
    columns = {
        "component": numbers,
        "sd": np.sqrt(axes.variances),
        "proportion": axes.proportions,
        "cumulative": np.minimum(np.cumsum(axes.proportions), 1),
        "is_needed": numbers <= components_reaching(axes.variances),
    }
    return pl.DataFrame(columns)


def loading_rows(axes: Components, features: list[str]) -> pl.DataFrame:
    count = len(axes.names)
    columns = {
        "component": np.repeat(np.arange(1, count + 1), len(features)),
        "feature": features * count,
        "loading": axes.weights.T.ravel(),
    }
    return pl.DataFrame(columns)
