"""What the compiled loops share.

They are given their arrays, as each way of making one takes a tenth of a second to compile.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Labels = NDArray[np.intp]
"""A cluster for each sample, from 0."""

# Sums may be reordered, so that they vectorise; NaN keeps its meaning.
OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
compiled = njit(cache=True, nogil=True, **OPTIONS)
inner = njit(no_cpython_wrapper=True, **OPTIONS)
"""For what only compiled code calls."""


@inner
def row_start(row: int, n: int) -> int:
    """Where the distances from `row` to the later samples begin in a condensed matrix."""
    return row * (2 * n - row - 1) // 2
