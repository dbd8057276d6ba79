"""What takes clustering many times over: the gap statistic, and each cluster's stability."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from screen_platform.analysis.clustering.agreement import best_jaccard
from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.indices import separations
from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.matrix.engineered import principal_components
from screen_platform.analysis.robust import Floats

Partitioner = Callable[[Space, Sequence[int]], list[Labels]]
"""A partition for each of several k."""

GAP_SAMPLES = 300
GAP_REFERENCES = 20
BOOTSTRAP_SAMPLES = 1000


def random_rows(n: int, most: int, rng: np.random.Generator) -> Labels:
    return np.arange(n) if n <= most else np.sort(rng.choice(n, most, replace=False))


def gap_statistic(
    space: Space, partitions: Partitioner, most: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """For k from 1, with standard errors: how much tighter the clusters are than those of noise."""
    space = space.take(random_rows(len(space), GAP_SAMPLES, rng))
    ks = range(1, most + 1)

    def log_within(points: Space) -> Floats:
        within = np.array([cut.within for cut in separations(points, partitions(points, ks))])
        return np.log(np.where(within > 0, within, np.nan))

    draw = _structureless(space, rng)
    references = np.array([log_within(draw()) for _ in range(GAP_REFERENCES)])
    errors = references.std(axis=0, ddof=1) * np.sqrt(1 + 1 / GAP_REFERENCES)
    return references.mean(axis=0) - log_within(space), errors


def _structureless(space: Space, rng: np.random.Generator) -> Callable[[], Space]:
    """Uniform along the principal axes, or shuffled by feature if zeros or categories matter."""
    is_flat = not np.ptp(space.coordinates, axis=0).any()
    if is_flat or space.distance in ("binary", "canberra", "mismatch"):

        def points() -> Floats:
            is_coded = space.distance == "mismatch"
            return rng.permuted(space.values if is_coded else space.filled, axis=0)

    else:
        axes = principal_components(space.coordinates, len(space))
        scores = axes.apply(space.coordinates)
        lowest, highest = scores.min(axis=0), scores.max(axis=0)

        def points() -> Floats:
            return rng.uniform(lowest, highest, scores.shape) @ axes.weights.T + axes.centre

    return lambda: replace(space, values=(drawn := points()), filled=np.nan_to_num(drawn))


def stability(
    space: Space,
    labels: Labels,
    k: int,
    partitions: Partitioner,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """Each cluster's mean Jaccard similarity to its likest in a bootstrap sample (Hennig)."""
    totals, counts = np.zeros((2, k))
    for _ in range(draws):
        rows = np.unique(rng.integers(len(space), size=min(len(space), BOOTSTRAP_SAMPLES)))
        if len(rows) < 2:
            continue
        (found,) = partitions(space.take(rows), [len(np.unique(labels[rows]))])
        similarity = best_jaccard(labels[rows], found, k)
        totals += np.nan_to_num(similarity)
        counts += ~np.isnan(similarity)
    return totals / np.where(counts > 0, counts, np.nan)
