"""Replicates are no independent evidence, so a test takes each set of them as one sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.comparison.univariate import ratio
from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.robust import Floats


@dataclass(frozen=True)
class Units:
    first: NDArray[np.intp]
    """The first sample of each unit, rising."""
    of_sample: NDArray[np.intp]

    def sums(self, values: Floats) -> Floats:
        order = np.argsort(self.of_sample, kind="stable")
        starts = np.searchsorted(self.of_sample[order], np.arange(len(self.first)))
        return np.add.reduceat(values[order], starts)

    def means(self, values: Floats) -> Floats:
        """Past any gaps."""
        if len(self.first) == len(values):
            return values
        return ratio(self.sums(np.nan_to_num(values)), self.sums(1.0 - np.isnan(values)))


def independent_units(matrix: Matrix, terms: Sequence[Floats], *, fewest: int) -> Units:
    """Replicates that agree in all the terms, which have no gaps.

    If that leaves fewer than `fewest`, the replicates are themselves what is compared, and each
    sample stands alone.
    """
    keys = np.column_stack([matrix.replicate_groups(), *terms])
    _, first, of_sample = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    if len(first) < fewest:
        first = of_sample = np.arange(len(keys))
    return Units(np.sort(first), np.argsort(np.argsort(first))[of_sample])
