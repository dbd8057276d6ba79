"""How well a partition separates its samples, and which number of clusters each measure prefers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.kernels import Labels, row_start
from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.robust import Floats

MOST_CELLS = 128


@dataclass(frozen=True, eq=False)
class Separation:
    sizes: Labels
    within: float
    """The sum of squares within the clusters, from the distances alone."""
    silhouettes: Floats
    """Of each sample: 0 if it is alone, as in R's cluster package. NaN with only one cluster."""
    to_own: Floats
    """Each sample's total distance to its cluster; the least is the medoid's."""

    @property
    def evenness(self) -> float:
        """The entropy of the sizes, over that of equal sizes."""
        shares = self.sizes / self.sizes.sum()
        return float(-(shares * np.log(shares)).sum() / np.log(max(len(shares), 2)))


def renumbered(labels: Labels) -> Labels:
    """Without unused numbers, from the largest cluster down."""
    _, firsts, dense, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((firsts, -sizes)))[dense]


def separations(space: Space, partitions: Sequence[Labels]) -> list[Separation]:
    """Partitions that nest, as the cuts of a tree do, share one pass over the distances."""
    cells = np.zeros(len(space), np.intp)
    for labels in partitions:
        _, firsts, cells = np.unique(cells * len(space) + labels, True, True)
    if len(firsts) > MOST_CELLS and len(partitions) > 1:
        half = len(partitions) // 2
        return separations(space, partitions[:half]) + separations(space, partitions[half:])
    sums, squares = _sums_by_cell(space.condensed, cells, len(firsts), space.is_squared)
    return [_separation(renumbered(labels), firsts, sums, squares) for labels in partitions]


def _separation(labels: Labels, firsts: Labels, sums: Floats, squares: Floats) -> Separation:
    sizes, everyone = np.bincount(labels), np.arange(len(labels))
    joins = np.eye(len(sizes))[labels[firsts]].T
    within = (np.einsum("ci,ij,cj->c", joins, squares, joins) / sizes).sum()
    to_clusters = np.zeros((len(sizes), len(labels)))
    for cell, cluster in enumerate(labels[firsts]):
        to_clusters[cluster] += sums[cell]
    to_own = to_clusters[labels, everyone]
    if len(sizes) == 1:
        return Separation(sizes, within, np.full(len(labels), np.nan), to_own)
    to_clusters /= sizes[:, None]
    to_clusters[labels, everyone] = np.inf
    near, far = to_own / np.maximum(sizes[labels] - 1, 1), to_clusters.min(axis=0)
    larger = np.maximum(near, far)
    is_defined = (sizes[labels] > 1) & (larger > 0)
    widths = np.divide(far - near, larger, out=np.zeros(len(labels)), where=is_defined)
    return Separation(sizes, within, widths, to_own)


def _sums_by_cell(
    distances: Floats, cells: Labels, count: int, is_squared: bool
) -> tuple[Floats, Floats]:
    """Cells x samples of distances, and cells x cells of their squares with each pair once."""
    sums, squares = np.zeros((2, count, len(cells)))
    _add_by_cell(distances, cells, is_squared, sums, squares, np.zeros(count))
    return sums, np.array([np.bincount(cells, row, count) for row in squares])


@compiled
def _add_by_cell(
    distances: Floats,
    cells: Labels,
    is_squared: bool,
    sums: Floats,
    squares: Floats,
    onward: Floats,
) -> None:
    count, n = sums.shape
    for i in range(n - 1):
        row = distances[row_start(i, n) : row_start(i + 1, n)]
        to_cell, squared, later = (
            sums[cells[i], i + 1 :],
            squares[cells[i], i + 1 :],
            cells[i + 1 :],
        )
        for j in range(len(row)):
            to_cell[j] += row[j]
            squared[j] += row[j] if is_squared else row[j] * row[j]
        for j in range(len(row)):
            onward[later[j]] += row[j]
        for cell in range(count):
            sums[cell, i] += onward[cell]
            onward[cell] = 0


def elbow(within: Sequence[float], most: int) -> int:
    """The k, from 2, at which the curve lies furthest below the chord from k = 1 to `most`.

    A curve that ends early has reached zero, as no more samples differ.
    """
    curve = np.pad(np.array(within[:most], float), (0, max(most - len(within), 0)))
    below = np.linspace(curve[0], curve[-1], most) - curve
    return 2 + int(below[1 : len(within)].argmax())


def centroid_indices(points: Floats, labels: Labels) -> tuple[float, float]:
    """Calinski-Harabasz, and Davies-Bouldin with NbClust's root-mean-square spread; else NaN."""
    labels = renumbered(labels)
    sizes = np.bincount(labels)
    n, k = len(labels), len(sizes)
    if not 1 < k < n:
        return np.nan, np.nan
    centres = np.array([points[labels == cluster].mean(axis=0) for cluster in range(k)])
    offsets = points - centres[labels]
    squares = np.bincount(labels, np.einsum("ij,ij->i", offsets, offsets))
    between = sizes @ ((centres - points.mean(axis=0)) ** 2).sum(axis=1)
    spreads, apart = np.sqrt(squares / sizes), Space(centres, centres).square
    with np.errstate(divide="ignore", invalid="ignore"):
        overlaps = (spreads[:, None] + spreads) / (apart + np.diag(np.full(k, np.inf)))
        return between / (k - 1) / (squares.sum() / (n - k)), overlaps.max(axis=1).mean()


def first_gap_peak(gaps: Floats, errors: Floats) -> int | None:
    """Tibshirani's rule: the least k whose gap is within a standard error of the next one's."""
    known = np.flatnonzero(np.isfinite(gaps))
    enough = np.flatnonzero(gaps[:-1] >= gaps[1:] - errors[1:])
    return int(enough[0] if len(enough) else known[-1]) + 1 if len(known) else None


def vote(choices: Mapping[str, int]) -> int:
    """The commonest choice. A tie goes to the one nearest the elbow's."""
    votes = Counter(choices.values())
    return min(votes, key=lambda k: (-votes[k], abs(k - choices["elbow"]), k))
