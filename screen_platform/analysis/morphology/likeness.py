"""Compiled loops that rank by cosine similarity.

The `rough` similarities are in single precision, which halves the time of all pairs. Any that is
too near another to tell is computed again in double precision, so every rank is exact.
"""

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.compiling import compiled, inner
from screen_platform.analysis.morphology.profiles import Indices, Mask
from screen_platform.analysis.robust import Floats

Rough = NDArray[np.float32]


def rough_error(n_features: int) -> float:
    """Twice the most by which rounding can move the product of two vectors of length 1."""
    return (n_features + 4) * float(np.finfo(np.float32).eps)


@compiled
def count_as_similar(
    rough: Rough, asked: Floats, others: Floats, least: Floats, error: float, counts: Indices
) -> None:
    """For each row of `asked` and each of its `least`, how many `others` are that similar."""
    for row in range(len(asked)):
        for k in range(least.shape[1]):
            low, high = np.float32(least[row, k] - error), np.float32(least[row, k] + error)
            sure = possible = 0
            for other in range(len(others)):
                sure += rough[row, other] >= high
                possible += rough[row, other] >= low
            if possible > sure:
                for other in range(len(others)):
                    if (rough[row, other] >= low) & (rough[row, other] < high):
                        sure += _product(asked, row, others, other) >= least[row, k]
            counts[row, k] = sure


@compiled
def offer_neighbours(
    rough: Rough,
    first_row: int,
    first_column: int,
    unit: Floats,
    compounds: Indices,
    is_eligible: Mask,
    error: float,
    best: Floats,
    nearest: Indices,
) -> None:
    """Updates `best` and `nearest` of both sides of a tile of all pairs. Of equals, the first."""
    for i in range(rough.shape[0]):
        row = first_row + i
        for j in range(rough.shape[1]):
            column, most = first_column + j, rough[i, j] + error
            for_row = (most >= best[row]) & is_eligible[column]
            for_column = (most >= best[column]) & is_eligible[row]
            if (for_row | for_column) and compounds[row] != compounds[column]:
                exact = _product(unit, row, unit, column)
                if for_row:
                    _offer(row, column, exact, best, nearest)
                if for_column:
                    _offer(column, row, exact, best, nearest)


@inner
def _offer(to: int, offered: int, similarity: float, best: Floats, nearest: Indices) -> None:
    if similarity > best[to] or (similarity == best[to] and offered < nearest[to]):
        best[to], nearest[to] = similarity, offered


@inner
def _product(first: Floats, i: int, second: Floats, j: int) -> float:
    total = 0.0
    for feature in range(first.shape[1]):
        total += first[i, feature] * second[j, feature]
    return total
