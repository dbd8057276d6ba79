"""The ways of choosing some rows among all: every one if they are few, and else a seeded sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations
from math import comb

import numpy as np

from screen_platform.analysis.morphology.kernels import random_subsets
from screen_platform.analysis.morphology.profiles import Indices

TIED = 1e-9
"""Statistics this close, relative to their size, are equal."""
DRAWN_AT_ONCE = 2**18


@dataclass(frozen=True)
class Subsets:
    rows: Indices
    """One ascending subset a row. When they are all there, the first is 0, 1, 2..."""
    is_exact: bool


@lru_cache(maxsize=8)
def subsets(total: int, size: int, *, draws: int, exact_up_to: int, seed: int) -> Subsets:
    if comb(total, size) <= exact_up_to:
        return Subsets(every_subset(total, size), True)
    parts = drawn_subsets(total, size, draws, seed)
    return Subsets(np.concatenate([np.empty((0, size), np.intp), *parts]), False)


def every_subset(total: int, size: int) -> Indices:
    every = chain.from_iterable(combinations(range(total), size))
    return np.fromiter(every, np.intp).reshape(-1, size)


def drawn_subsets(total: int, size: int, draws: int, seed: int) -> Iterator[Indices]:
    """A block of ascending rows at a time, as all may not fit in memory."""
    rng, step = np.random.default_rng([seed, total, size]), DRAWN_AT_ONCE // size + 1
    for start in range(0, draws, step):
        rows = np.empty((min(step, draws - start), size), np.intp)
        random_subsets(rng.random(rows.shape), np.full(total, -1), rows)
        rows.sort(axis=1)
        yield rows
