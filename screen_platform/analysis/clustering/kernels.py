"""What the compiled loops share."""

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.compiling import inner

Labels = NDArray[np.intp]
"""A cluster for each sample, from 0."""


@inner
def row_start(row: int, n: int) -> int:
    """Where the distances from `row` to the later samples begin in a condensed matrix."""
    return row * (2 * n - row - 1) // 2
