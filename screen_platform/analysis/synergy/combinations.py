"""A screen's blocks with their curves fitted, from which every synergy table is read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from screen_platform.analysis.fitting import Floats
from screen_platform.analysis.fitting.frames import (
    first_reason,
    from_arrays,
)
from screen_platform.analysis.synergy.agents import describe_agents
from screen_platform.analysis.synergy.blocks import (
    IS_COMBINATION,
    find_blocks,
)
from screen_platform.analysis.synergy.bounds import BOUNDED, extreme_responses, settled
from screen_platform.analysis.synergy.designs import Designs
from screen_platform.analysis.synergy.flags import (
    distorting_cells,
)
from screen_platform.analysis.synergy.indices import ray_indices
from screen_platform.analysis.synergy.layout import Layout
from screen_platform.analysis.synergy.models import MODELS, Surfaces, surfaces
from screen_platform.analysis.synergy.scale import (
    NO_SCALE,
    in_percent_effect,
)
from screen_platform.analysis.synergy.shifts import anchor_shifts


@dataclass(frozen=True)
class Combinations:
    blocks: pl.DataFrame
    measured: pl.DataFrame
    layout: Layout
    readings: list[Surfaces]
    """With bounds at their limits; and, if there are any, at each of their extremes."""
    correct_baseline: bool
    signals: pl.DataFrame
    """The points of readouts that have no 100%, and so no scores."""

    @classmethod
    def of(cls, points: pl.DataFrame, *, correct_baseline: bool = False) -> Self | None:
        """None if no row of `dose_points` holds two drugs."""
        if not points.select(IS_COMBINATION.any()).item():
            return None
        return cls.on_scale(in_percent_effect(points), correct_baseline=correct_baseline)

    @classmethod
    def on_scale(cls, points: pl.DataFrame, *, correct_baseline: bool = False) -> Self:
        blocks, measured = find_blocks(points)
        layout = Layout.of(blocks, measured)
        observed = layout.cells["inhibition_pct"].to_numpy()
        readings = [
            surfaces(layout, response, correct_baseline=correct_baseline)
            for response in (observed, *extreme_responses(layout.cells))
        ]
        return cls(
            blocks,
            measured,
            layout,
            readings,
            correct_baseline,
            points.filter(~pl.col("has_scale")),
        )

    @cached_property
    def cells(self) -> pl.DataFrame:
        fitted, readings = self.readings[0], self.readings
        values = {
            "inhibition_pct": fitted.response,
            "zip_fitted": settled([reading.zip_fitted for reading in readings]),
            "is_rescaled": ~np.isnan(fitted.baseline)[self.layout.block],
            "is_scored": ~np.isnan(fitted.excess("hsa")),
            **{m: settled([reading.excess(m) for reading in readings]) for m in MODELS},
            **{f"{m}_expected": settled([r.expected[m] for r in readings]) for m in MODELS},
        }
        scale = 100 / (100 - np.nan_to_num(fitted.baseline)[self.layout.block])
        cells = self.layout.cells.with_columns(
            *from_arrays(values), pl.col("inhibition_sd") * scale
        )
        is_more, is_less = pl.col("room_up") > 0, pl.col("room_down") > 0
        is_open = pl.col("is_scored") & pl.any_horizontal(pl.col(MODELS).is_null())
        unscaled = self.blocks.filter(~pl.col("has_scale"))["block"].implode()
        no_scale = first_reason((pl.col("block").is_in(unscaled), NO_SCALE))
        return cells.with_columns(
            is_distorting=pl.col("cell").is_in(distorting_cells(cells).implode()),
            inhibition_bound=first_reason((is_more, ">"), (is_less, "<")),
            reason=pl.coalesce(no_scale, "reason", first_reason((is_open, BOUNDED))),
        )

    @cached_property
    def agents(self) -> pl.DataFrame:
        return describe_agents(self.layout.agents, self.readings)

    @cached_property
    def designs(self) -> Designs | None:
        return Designs.of(self.layout.cells)

    @cached_property
    def indices(self) -> pl.DataFrame | None:
        if self.designs is None or self.designs.rays.is_empty():
            return None
        responses = [reading.response for reading in self.readings]
        return ray_indices(self.designs.rays, self.blocks, self.cells, responses)

    @cached_property
    def shifts(self) -> pl.DataFrame | None:
        if self.designs is None or self.designs.anchored.is_empty():
            return None
        responses = [reading.response for reading in self.readings]
        return anchor_shifts(self.designs.anchored, self.blocks, self.cells, responses)

    def scores(self, reading: Surfaces, without: Floats | float = 0.0) -> dict[str, Floats]:
        """Each model's score of each block, leaving out the cells where `without` is NaN."""
        return {m: self.layout.block_means(reading.excess(m) + without) for m in MODELS}
