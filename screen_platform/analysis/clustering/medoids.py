"""Partitioning around medoids (PAM), and CLARA, which runs it on small draws."""

import numpy as np

from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.kernels import Labels, compiled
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


@compiled
def build(square: Floats, k: int) -> Labels:
    n = len(square)
    medoids, nearest = np.empty(k, np.intp), np.full(n, np.inf)
    for slot in range(k):
        least = np.inf
        for candidate in range(n):
            row, cost = square[candidate], 0.0
            for j in range(n):
                cost += row[j] if row[j] < nearest[j] else nearest[j]
            if cost <= least and nearest[candidate] != -1:
                least, medoids[slot] = cost, candidate
        for j in range(n):
            nearest[j] = min(nearest[j], square[medoids[slot], j])
        # Marks it as taken, and lowers every later cost alike.
        nearest[medoids[slot]] = -1
    return medoids


@compiled
def swap(square: Floats, medoids: Labels) -> Labels:
    """One pass over the distances prices every swap (Schubert and Rousseeuw's FastPAM1)."""
    n, k = len(square), len(medoids)
    medoids = medoids.copy()
    while k > 1:
        gain, loss, cost = np.zeros(n), np.zeros((k, n)), 0.0
        for j in range(n):
            row, own, first, second = square[j], 0, np.inf, np.inf
            for slot in range(k):
                if row[medoids[slot]] < first:
                    own, first, second = slot, row[medoids[slot]], first
                elif row[medoids[slot]] < second:
                    second = row[medoids[slot]]
            cost += first
            without_own = loss[own]
            for candidate in range(n):
                to_it = row[candidate]
                kept = to_it if to_it < first else first
                gain[candidate] += first - kept
                without_own[candidate] += (to_it if to_it < second else second) - kept
        leaving, entering, change = -1, -1, -1e-12 * cost
        for candidate in range(n):
            for slot in range(k):
                if loss[slot, candidate] - gain[candidate] < change:
                    change = loss[slot, candidate] - gain[candidate]
                    leaving, entering = slot, candidate
        if leaving < 0:
            break
        medoids[leaving] = entering
    return medoids
