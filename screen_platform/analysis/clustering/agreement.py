"""How far two partitions of the same samples agree."""

import numpy as np
from numpy.typing import ArrayLike

from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.robust import Floats


def adjusted_rand(first: ArrayLike, second: ArrayLike) -> float | None:
    """1 for equal partitions, 0 for chance. None if both are one class, or all singletons."""
    a, b = (np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (first, second))
    both, in_a, in_b = (_pairs_together(labels) for labels in (a * len(a) + b, a, b))
    expected = in_a * in_b / max(len(a) * (len(a) - 1) // 2, 1)
    room = (in_a + in_b) / 2 - expected
    return (both - expected) / room if room > 1e-9 else None


def _pairs_together(labels: Labels) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1)).sum()) // 2


def best_jaccard(original: Labels, found: Labels, k: int) -> Floats:
    """Each of k original clusters' Jaccard similarity to the likest found; NaN if absent."""
    width = found.max() + 1
    shared = np.bincount(original * width + found, minlength=k * width).reshape(k, width)
    sizes = shared.sum(axis=1)
    either = sizes[:, None] + shared.sum(axis=0) - shared
    return np.where(sizes > 0, (shared / np.maximum(either, 1)).max(axis=1), np.nan)
