"""The compiled loops of the permutation tests."""

import numpy as np
from numba import njit

from screen_platform.analysis.morphology.profiles import Indices
from screen_platform.analysis.robust import Floats

compiled = njit(cache=True, nogil=True, error_model="numpy")

SINGULAR = 1e-11


@compiled
def random_subsets(uniforms: Floats, total: int) -> Indices:
    """For each row of uniform numbers, as many different ascending numbers below `total`
    (Floyd)."""
    count, size = uniforms.shape
    subsets = np.empty((count, size), np.intp)
    taken_in = np.full(total, -1, np.intp)
    for row in range(count):
        for i in range(size):
            last = total - size + i
            pick = int(uniforms[row, i] * (last + 1))
            if taken_in[pick] == row:
                pick = last
            taken_in[pick] = row
            at = i
            while at > 0 and subsets[row, at - 1] > pick:
                subsets[row, at] = subsets[row, at - 1]
                at -= 1
            subsets[row, at] = pick
    return subsets


@compiled
def squared_distances(hat: Floats, subsets: Indices, a: float, b: float) -> Floats:
    """M-dist squared with each subset of rows as the treated ones; infinite if that is singular.

    With G the subset's block of the hat matrix, it is u'G(aI + AG)^-1 u, a system as small as the
    subset. `a` and `b` weigh the scatter of the controls and of the treated.
    """
    count, nt = subsets.shape
    u = len(hat) / (nt * (len(hat) - nt))
    of_sum = (b - a) / nt + a * u
    squares = np.empty(count)
    system, sums = np.empty((nt, nt + 1)), np.empty(nt)
    for row in range(count):
        for j in range(nt):
            total = 0.0
            for i in range(nt):
                system[i, j] = hat[subsets[row, i], subsets[row, j]]
                total += system[i, j]
            sums[j] = total
            for i in range(nt):
                system[i, j] = (b - a) * system[i, j] - of_sum * total
            system[j, j] += a
            system[j, nt] = u
        squares[row] = np.inf
        if _solve(system, SINGULAR * a):
            total = 0.0
            for j in range(nt):
                total += sums[j] * system[j, nt]
            squares[row] = max(u * total, 0.0)
    return squares


@compiled
def _solve(system: Floats, least_pivot: float) -> bool:
    """Gaussian elimination in place; the last column becomes the solution."""
    n = len(system)
    for column in range(n):
        pivot = column
        for i in range(column + 1, n):
            if abs(system[i, column]) > abs(system[pivot, column]):
                pivot = i
        if abs(system[pivot, column]) <= least_pivot:
            return False
        for j in range(column, n + 1):
            system[column, j], system[pivot, j] = system[pivot, j], system[column, j]
        for i in range(column + 1, n):
            factor = system[i, column] / system[column, column]
            for j in range(column + 1, n + 1):
                system[i, j] -= factor * system[column, j]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            system[i, n] -= system[i, j] * system[j, n]
        system[i, n] /= system[i, i]
    return True
