"""t-SNE and UMAP, both from one exact search for nearest neighbours."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from screen_platform.analysis.clustering.kernels import Labels, compiled
from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.matrix.engineered import principal_components
from screen_platform.analysis.robust import Floats

MOST_FOR_EXACT_FORCES = 12_000
"""Up to here, summing over all pairs is faster than openTSNE's interpolation."""


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    neighbours: Labels
    """Of each sample, nearest first, and never itself."""
    distances: Floats
    start: Floats
    """The first two principal components, with a standard deviation of 1 along the first."""


def neighbourhood(points: Floats, count: int, seed: int) -> Neighbourhood:
    n = len(points)
    centred = points - np.median(points[:: n // 100 + 1], axis=0)
    lengths = np.einsum("ij,ij->i", centred, centred)
    neighbours, squares = np.empty((n, count), np.intp), np.empty((n, count))
    step = max(1, 2**23 // n)
    for first in range(0, n, step):
        rows = slice(first, first + step)
        block = centred[rows] @ centred.T
        found = (lengths, first, neighbours[rows], squares[rows])
        run_in_chunks(_keep_nearest, len(block), 64, block, *found)
    # The jitter parts equal samples, and gives a single feature its second axis.
    start = np.random.default_rng(seed).normal(scale=1e-2, size=(n, 2))
    scores = principal_components(points, 2).apply(points)
    start[:, : scores.shape[1]] += scores / scores[:, 0].std()
    distances = np.sqrt(np.maximum(squares, 0))
    return Neighbourhood(neighbours, distances / (distances.mean() or 1), start)


@compiled
def _keep_nearest(
    start: int,
    stop: int,
    products: Floats,
    lengths: Floats,
    first: int,
    neighbours: Labels,
    squares: Floats,
) -> None:
    """By insertion, as few candidates beat the furthest that is kept."""
    for i in range(start, stop):
        found, kept = neighbours[i], squares[i]
        kept[:] = np.inf
        for j in range(len(lengths)):
            squared = lengths[first + i] + lengths[j] - 2 * products[i, j]
            if squared < kept[-1] and j != first + i:
                at = len(kept) - 1
                while at > 0 and kept[at - 1] > squared:
                    kept[at], found[at] = kept[at - 1], found[at - 1]
                    at -= 1
                kept[at], found[at] = squared, j


def tsne_neighbours(n: int, perplexity: float) -> int:
    return min(n - 1, int(3 * perplexity))


def tsne(near: Neighbourhood, perplexity: float, seed: int) -> Floats:
    from openTSNE import TSNE
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    n = len(near.start)
    count = tsne_neighbours(n, perplexity)
    index = PrecomputedNeighbors(
        near.neighbours[:, :count].copy(), near.distances[:, :count].copy()
    )
    affinities = PerplexityBasedNN(knn_index=index, perplexity=min(perplexity, count / 3))
    is_exact = n <= MOST_FOR_EXACT_FORCES
    layout = TSNE(
        negative_gradient_method=_exact_gradient if is_exact else "fft",
        n_jobs=-1,
        random_state=seed % 2**32,
    )
    return np.array(layout.fit(affinities=affinities, initialization=near.start * 1e-4))


def _exact_gradient(layout: Floats, affinities: Any, **_: object) -> tuple[float, Floats]:
    """For openTSNE, which also takes the cost; nothing here reads that."""
    x, y = np.array((layout - layout.mean(axis=0)).T, np.float32, order="C")
    forces = np.empty((len(x), 5))
    links = (affinities.indptr, affinities.indices, affinities.data)
    run_in_chunks(_forces, len(x), 512, x, y, *links, forces)
    return 0.0, forces[:, :2] - forces[:, 2:4] / forces[:, 4].sum()


@compiled
def _forces(
    start: int,
    stop: int,
    x: np.ndarray,
    y: np.ndarray,
    ends: np.ndarray,
    linked: np.ndarray,
    affinities: Floats,
    forces: Floats,
) -> None:
    """For each sample: the pull of its neighbours, the push of all, and its total similarity."""
    one = np.float32(1)
    for i in range(start, stop):
        pull_x = pull_y = 0.0
        for link in range(ends[i], ends[i + 1]):
            dx, dy = x[i] - x[linked[link]], y[i] - y[linked[link]]
            pull = affinities[link] / (one + dx * dx + dy * dy)
            pull_x, pull_y = pull_x + pull * dx, pull_y + pull * dy
        push_x = push_y = total = np.float32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            similarity = one / (one + dx * dx + dy * dy)
            total += similarity
            push_x += similarity * similarity * dx
            push_y += similarity * similarity * dy
        forces[i, 0], forces[i, 1] = pull_x, pull_y
        forces[i, 2], forces[i, 3], forces[i, 4] = push_x, push_y, total - one


def umap_neighbours(n: int, neighbours: int) -> int:
    """UMAP counts each sample among its own."""
    return min(neighbours, n // 2)


def umap(near: Neighbourhood, neighbours: int, min_dist: float, seed: int) -> Floats:
    from umap import UMAP

    n = len(near.start)
    count = umap_neighbours(n, neighbours)
    known = (
        np.column_stack([np.arange(n), near.neighbours[:, : count - 1]]).astype(np.int32),
        np.column_stack([np.zeros(n), near.distances[:, : count - 1]]).astype(np.float32),
    )
    start = near.start.astype(np.float32)
    layout = UMAP(
        n_neighbors=count,
        min_dist=min_dist,
        precomputed_knn=known,
        init=start,
        random_state=seed % 2**32,
        n_jobs=1,
        compatibility_layout=True,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn.2.")
        # Given the neighbours and a start, it needs no more of the data than their number.
        return layout.fit_transform(start).astype(np.float64)
