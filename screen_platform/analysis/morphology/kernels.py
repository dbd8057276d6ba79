"""The compiled loops of the permutation tests."""

import numpy as np

from screen_platform.analysis.compiling import compiled, inner
from screen_platform.analysis.morphology.profiles import Indices
from screen_platform.analysis.robust import Floats

SINGULAR = 1e-11


@compiled
def random_subsets(uniforms: Floats, taken_in: Indices, subsets: Indices) -> None:
    """For each row of uniform numbers, as many different places of `taken_in` (Floyd).

    That starts as -1, and notes the last row in which each place was taken.
    """
    count, size = uniforms.shape
    for row in range(count):
        for i in range(size):
            last = len(taken_in) - size + i
            pick = int(uniforms[row, i] * (last + 1))
            if taken_in[pick] == row:
                pick = last
            taken_in[pick], subsets[row, i] = row, pick


@compiled
def squared_distances(
    hats: Floats, subsets: Indices, a: float, b: float, system: Floats, squares: Floats
) -> None:
    """M-dist squared for each hat matrix and each subset of treated rows; infinite if singular.

    With G the subset's block of the hat matrix, it is u'G(aI + AG)^-1 u, a system as small as the
    subset. `a` and `b` weigh the scatter of the controls and of the treated. `system` is room for
    it, with a further column for its right side and a further row for the column sums of G.
    """
    n, (count, nt) = hats.shape[1], subsets.shape
    u = n / (nt * (n - nt))
    of_sum = (b - a) / nt + a * u
    for stack in range(len(hats)):
        for row in range(count):
            for j in range(nt):
                total = 0.0
                for i in range(nt):
                    system[i, j] = hats[stack, subsets[row, i], subsets[row, j]]
                    total += system[i, j]
                system[nt, j] = total
                for i in range(nt):
                    system[i, j] = (b - a) * system[i, j] - of_sum * total
                system[j, j] += a
                system[j, nt] = u
            squares[stack, row] = np.inf
            if _solve(system, nt, SINGULAR * a):
                total = 0.0
                for j in range(nt):
                    total += system[nt, j] * system[j, nt]
                squares[stack, row] = u * total if total > 0 else 0.0


@inner
def _solve(system: Floats, n: int, least_pivot: float) -> bool:
    """Gaussian elimination of the first n rows, in place; the last column becomes the solution."""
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
