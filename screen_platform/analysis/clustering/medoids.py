"""Partitioning around medoids (PAM), and CLARA, which runs it on small draws."""

import numpy as np

from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.robust import Floats

CLARA_DRAWS = 50


def pam(square: Floats, k: int) -> Labels:
    """The medoids that R's `pam` finds: a greedy start, then the best swap while one helps."""
    return swap(square, build(square, k))


def clara(space: Space, k: int, rng: np.random.Generator, draws: int = CLARA_DRAWS) -> Labels:
    """The medoids of the draw that serve all samples best. Each draw includes the best so far."""
    size = 80 + 4 * k
    if len(space) <= size:
        return pam(space.square, k)
    best, least = np.empty(0, np.intp), np.inf
    for _ in range(draws):
        rows = np.union1d(best, rng.choice(len(space), size - len(best), replace=False))
        medoids = rows[pam(space.take(rows).square, k)]
        cost = space.between(medoids, slice(None)).min(axis=0).sum()
        if cost < least:
            best, least = medoids, cost
    return best


def build(square: Floats, k: int) -> Labels:
    medoids, nearest = np.empty(k, np.intp), np.full(len(square), np.inf)
    for slot in range(k):
        medoids[slot] = _best_addition(square, nearest)
        np.minimum(nearest, square[medoids[slot]], out=nearest)
        # Marks it as taken, and lowers every later cost alike.
        nearest[medoids[slot]] = -1
    return medoids


@compiled
def _best_addition(square: Floats, nearest: Floats) -> int:
    best, least = 0, np.inf
    for candidate in range(len(square)):
        cost = 0.0
        for j in range(len(square)):
            cost += square[candidate, j] if square[candidate, j] < nearest[j] else nearest[j]
        if cost <= least and nearest[candidate] != -1:
            best, least = candidate, cost
    return best


def swap(square: Floats, medoids: Labels) -> Labels:
    """One pass over the distances prices every swap (Schubert and Rousseeuw's FastPAM1)."""
    n, k = len(square), len(medoids)
    medoids = medoids.copy()
    while k > 1:
        gain, loss = np.zeros(n), np.zeros((k, n))
        cost = _price_swaps(square, medoids, gain, loss)
        changes = (loss - gain).T
        entering, leaving = divmod(changes.argmin(), k)
        if not changes[entering, leaving] < -1e-12 * cost:
            break
        medoids[leaving] = entering
    return medoids


@compiled
def _price_swaps(square: Floats, medoids: Labels, gain: Floats, loss: Floats) -> float:
    """Adds up each candidate's gain, and its loss in place of each medoid. Returns today's cost."""
    cost = 0.0
    for j in range(len(square)):
        own, first, second = 0, np.inf, np.inf
        for slot in range(len(medoids)):
            if square[j, medoids[slot]] < first:
                own, first, second = slot, square[j, medoids[slot]], first
            elif square[j, medoids[slot]] < second:
                second = square[j, medoids[slot]]
        cost += first
        for candidate in range(len(square)):
            to_it = square[j, candidate]
            kept = to_it if to_it < first else first
            gain[candidate] += first - kept
            loss[own, candidate] += (to_it if to_it < second else second) - kept
    return cost
