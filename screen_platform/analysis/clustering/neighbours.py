"""The exact nearest neighbours, from which t-SNE and UMAP both start."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.matrix.engineered import principal_components
from screen_platform.analysis.robust import Floats

HALVINGS = 24
WIDEST_LOG_RATE = 32.0


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    neighbours: Labels
    """Of each sample, nearest first, and never itself."""
    distances: Floats
    start: Floats
    """The first two principal components, with a standard deviation of 1 along the first."""

    def graph(self, weights: Floats) -> csr_array:
        """Samples x samples, from each sample's weights of its nearest few."""
        n, count = weights.shape
        links = weights.ravel(), self.neighbours[:, :count].ravel(), np.arange(n + 1) * count
        return csr_array(links, (n, n))


def decay_rates(gaps: Floats, spread: Callable[[Floats], Floats], target: float) -> Floats:
    """For each row, by bisection: the rate at which `spread(rate * gaps)` falls to `target`."""
    narrow = gaps.astype(np.float32)
    log_rates, step = np.zeros((len(gaps), 1), np.float32), WIDEST_LOG_RATE / 2
    for _ in range(HALVINGS):
        is_too_wide = spread(np.minimum(np.exp(log_rates) * narrow, 50)) > target
        log_rates += np.where(is_too_wide, step, -step)[:, None]
        step /= 2
    return np.exp(log_rates, dtype=np.float64)


def neighbourhood(points: Floats, count: int, seed: int) -> Neighbourhood:
    n = len(points)
    centred = points - np.median(points[:: n // 100 + 1], axis=0)
    lengths = np.einsum("ij,ij->i", centred, centred)
    neighbours, squares = np.empty((n, count), np.intp), np.full((n, count), np.inf)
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
        for j in range(len(lengths)):
            squared = lengths[first + i] + lengths[j] - 2 * products[i, j]
            if squared < kept[-1] and j != first + i:
                at = len(kept) - 1
                while at > 0 and kept[at - 1] > squared:
                    kept[at], found[at] = kept[at - 1], found[at - 1]
                    at -= 1
                kept[at], found[at] = squared, j
