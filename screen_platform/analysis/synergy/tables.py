"""The tables of what lies within blocks: dose combinations, single agents and series."""

import polars as pl

from screen_platform.analysis.fitting.frames import (
    without_nan,
)
from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.analysis.synergy.calls import (
    with_disputes,
)
from screen_platform.analysis.synergy.combinations import Combinations
from screen_platform.analysis.synergy.scale import (
    NO_SCALE,
    in_percent_of_largest,
)
from screen_platform.analysis.synergy.shifts import with_anchor_second


def synergy_cells(analysis: Combinations, *, threshold: float = 10.0) -> pl.DataFrame:
    """One row per block and dose combination, with the margins at dose 0.

    Only rows of `kind` "combination" have scores: observed minus expected percent inhibition.
    """
    cells = analysis.cells.join(analysis.blocks, on="block", maintain_order="left")
    cells = with_disputes(cells, threshold).with_columns(
        dose_3=pl.when(pl.col("n_drugs") == 3).then("dose_3")
    )
    if analysis.designs is None:
        return without_nan(cells.with_columns(ratio=pl.lit(None, pl.Float64)))
    ratios = analysis.designs.rays.select("cell", "ratio")
    return without_nan(cells.join(ratios, on="cell", how="left", maintain_order="left"))


def synergy_single_agents(analysis: Combinations) -> pl.DataFrame:
    """The curve of each drug of each block, where it has at least three doses alone."""
    agents = analysis.agents.join(analysis.blocks, on="block", maintain_order="left")
    drug = pl.concat_list(drug for drug, _, _ in DRUG_SLOTS).list.get(pl.col("slot") - 1)
    return without_nan(agents.with_columns(drug=drug))


def combination_indices(analysis: Combinations) -> pl.DataFrame | None:
    """A row per ray and effect. None without a fixed-ratio design."""
    if analysis.indices is None:
        return None
    indices = analysis.indices.join(analysis.blocks, on="block", maintain_order="left")
    reason = pl.when("has_scale").then("reason").otherwise(pl.lit(NO_SCALE))
    return without_nan(indices.with_columns(reason=reason))


def potency_shifts(analysis: Combinations) -> pl.DataFrame | None:
    """A row per series beside an anchor dose. None without such a series."""
    if analysis.shifts is None:
        return None
    shifts = analysis.shifts.join(analysis.blocks, on="block", maintain_order="left")
    if not shifts["has_scale"].all():
        signals = Combinations.on_scale(in_percent_of_largest(analysis.signals))
        assert signals.shifts is not None  # they have the same doses
        of_signals = signals.shifts.drop("anchor_effect_pct").join(
            signals.blocks, on="block", maintain_order="left"
        )
        shifts = pl.concat([shifts.filter("has_scale"), of_signals], how="diagonal")
    return without_nan(with_anchor_second(shifts))
