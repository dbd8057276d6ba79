"""The ways of choosing some rows among all: every one if they are few, and else a seeded sample."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations
from math import comb

import numpy as np

from screen_platform.analysis.morphology.profiles import Indices

TIED = 1e-9
"""Statistics this close, relative to their size, are equal."""


@dataclass(frozen=True)
class Subsets:
    rows: Indices
    """One ascending subset a row. When they are all there, the first is 0, 1, 2..."""
    is_exact: bool


@lru_cache(maxsize=8)
def subsets(total: int, size: int, *, draws: int, exact_up_to: int, seed: int) -> Subsets:
    if comb(total, size) <= exact_up_to:
        every = chain.from_iterable(combinations(range(total), size))
        return Subsets(np.fromiter(every, np.intp).reshape(-1, size), True)
    from screen_platform.analysis.morphology.kernels import random_subsets

    uniforms = np.random.default_rng([seed, total, size]).random((draws, size))
    return Subsets(random_subsets(uniforms, total), False)
