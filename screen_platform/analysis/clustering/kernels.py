"""What the compiled loops share."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Labels = NDArray[np.intp]
"""A cluster for each sample, from 0."""

# Sums may be reordered, so that they vectorise; NaN keeps its meaning.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@compiled
def row_start(row: int, n: int) -> int:
    """Where the distances from `row` to the later samples begin in a condensed matrix."""
    return row * (2 * n - row - 1) // 2
