"""Relief: a feature is good if it differs between near neighbours whose targets differ."""

import numpy as np
from scipy.spatial.distance import cdist

from screen_platform.analysis.robust import Floats

MOST_PROBES = 500


def relief(
    values: Floats,
    target: Floats,
    groups: np.ndarray,
    *,
    has_classes: bool,
    neighbours: int = 10,
    seed: int,
) -> Floats:
    """ReliefF for classes and RReliefF for numbers (Robnik-Šikonja and Kononenko 2003).

    Differences are shares of a feature's range, and weights lie between -1 and 1. A sample's own
    replicates are never its neighbours.
    """
    span = np.ptp(values, axis=0)
    x = values / np.where(span > 0, span, 1)
    probes = np.random.default_rng(seed).permutation(len(x))[:MOST_PROBES]
    # Weighted sums of differences between neighbours whose targets differ (0) and agree (1).
    sums, totals = np.zeros((2, x.shape[1])), np.zeros(2)
    for probe, distances in zip(probes, cdist(x[probes], x, "cityblock"), strict=True):
        order = np.argsort(distances, kind="stable")
        order = order[groups[order] != groups[probe]]
        if has_classes:
            near, weights = _nearest_of_each_class(order, target, target[probe], neighbours)
        else:
            near = order[:neighbours]
            unlike = np.abs(target[near] - target[probe]) / (np.ptp(target) or 1)
            weights = np.array([unlike, 1 - unlike])
        sums += weights @ np.abs(x[near] - x[probe])
        totals += weights.sum(axis=1)
    unlike, alike = sums / np.where(totals > 0, totals, 1)[:, None]
    return unlike - alike


def _nearest_of_each_class(
    order: np.ndarray, target: Floats, own: float, neighbours: int
) -> tuple[np.ndarray, Floats]:
    """The hits share a weight of 1, as do the misses, each class by its frequency."""
    classes = target[order].astype(np.intp)
    by_class = np.argsort(classes, kind="stable")
    sizes = np.bincount(classes)
    place = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[classes[by_class]]
    chosen = by_class[place < neighbours]
    classes = classes[chosen]
    is_hit, each = classes == own, 1 / np.minimum(sizes, neighbours)[classes]
    frequency = np.bincount(target.astype(np.intp))[classes] / max((target != own).sum(), 1)
    return order[chosen], np.array([~is_hit * each * frequency, is_hit * each])
