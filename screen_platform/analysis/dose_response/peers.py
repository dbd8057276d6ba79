"""What the curves of one readout and time tell each other, such as their noise."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screen_platform.analysis.fitting import Ints

SHARED_BY = ("readout", "time_h")
Estimate = TypeVar("Estimate")


@dataclass(frozen=True)
class Pool:
    """The fit of a whole screen leaves its pooled estimates here, and refits of some of its curves
    take them over. So a refit needs no other curve, and moves none."""

    estimates: dict[Hashable, Any] = field(default_factory=dict)
    is_closed: bool = False

    def closed(self) -> Self:
        return replace(self, is_closed=True)


@dataclass(frozen=True)
class Peers:
    """The curves of one stage of fitting. Beside a closed pool, each is a screen of its own."""

    screen: Ints
    """For each curve, the number of its screen and readout."""
    design: pl.DataFrame
    pool: Pool
    stage: str

    def __iter__(self) -> Iterator[NDArray[np.bool_]]:
        """The curves of each screen and readout."""
        return (self.screen == one for one in np.unique(self.screen))

    def agreed(self, name: str, curves: NDArray[np.bool_], own: Estimate) -> Estimate:
        """The estimate that holds for these curves: their `own`, unless a closed pool has one."""
        first = int(curves.argmax())
        key = (self.stage, name, *(self.design[column][first] for column in SHARED_BY))
        if not self.pool.is_closed:
            self.pool.estimates[key] = own
        agreed: Estimate = self.pool.estimates.get(key, own)
        return agreed

    def count(self) -> Ints:
        """For each curve, how many its screen has."""
        counts = np.empty(len(self.screen), np.int64)
        for curves in self:
            counts[curves] = self.agreed("count", curves, curves.sum())
        return counts
