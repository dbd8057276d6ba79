"""The synergy tables: per dose combination, per single agent and per block."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from screen_platform.analysis.fitting.frames import (
    first_reason,
    flag_list,
    from_arrays,
    without_nan,
)
from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.analysis.synergy.blocks import AXES, IS_COMBINATION, find_blocks
from screen_platform.analysis.synergy.bootstrap import bootstrap_margins
from screen_platform.analysis.synergy.flags import (
    ENOUGH_DOSES,
    FLAGS,
    distorting_cells,
    flags_from_cells,
)
from screen_platform.analysis.synergy.layout import Layout, dose_rank
from screen_platform.analysis.synergy.models import MODELS, Surfaces, surfaces
from screen_platform.analysis.synergy.summaries import (
    best_windows,
    combination_sensitivity,
)


@dataclass(frozen=True)
class Combinations:
    """A screen's blocks with their curves fitted, which all three tables are read from."""

    blocks: pl.DataFrame
    measured: pl.DataFrame
    layout: Layout
    surfaces: Surfaces
    correct_baseline: bool

    @classmethod
    def of(cls, points: pl.DataFrame, *, correct_baseline: bool = False) -> Self | None:
        """None if no row of `dose_points` holds two drugs."""
        if not points.select(IS_COMBINATION.any()).item():
            return None
        blocks, measured = find_blocks(points)
        layout = Layout.of(blocks, measured)
        observed = layout.cells["inhibition_pct"].to_numpy()
        fitted = surfaces(layout, observed, correct_baseline=correct_baseline)
        return cls(blocks, measured, layout, fitted, correct_baseline)

    @cached_property
    def cells(self) -> pl.DataFrame:
        fitted = self.surfaces
        values = {
            "inhibition_pct": fitted.response,
            "zip_fitted": fitted.zip_fitted,
            "is_rescaled": ~np.isnan(fitted.baseline)[self.layout.block],
            **{model: fitted.excess(model) for model in MODELS},
            **{f"{model}_expected": fitted.expected[model] for model in MODELS},
        }
        scale = 100 / (100 - np.nan_to_num(fitted.baseline)[self.layout.block])
        cells = self.layout.cells.with_columns(
            *from_arrays(values), pl.col("inhibition_sd") * scale
        )
        return cells.with_columns(
            is_distorting=pl.col("cell").is_in(distorting_cells(cells).implode())
        )

    @cached_property
    def agents(self) -> pl.DataFrame:
        lines, fits = self.layout.agents, self.surfaces.agents
        low, high = lines.log_dose[lines.points.first + 1], lines.log_dose[lines.points.last]
        return from_arrays(
            {
                "block": lines.block,
                "slot": lines.axis + 1,
                "start_pct": fits.start,
                "end_pct": fits.end,
                "ec50": np.exp(fits.log_ec50),
                "hill": fits.hill,
                "rss": fits.rss,
                "dose_min": np.exp(low),
                "dose_max": np.exp(high),
                "mean_inhibition_pct": fits.area(low, high) / (high - low),
                "n_doses": lines.points.size - 1,
                "is_active": self.surfaces.is_active,
            }
        ).with_columns(pl.col("dose_min", "dose_max").round_sig_figs(12))


def synergy_cells(analysis: Combinations, *, threshold: float = 10.0) -> pl.DataFrame:
    """One row per block and dose combination, with the margins at dose 0.

    Only rows of `kind` "combination" have scores: observed minus expected percent inhibition.
    """
    cells = analysis.cells.join(analysis.blocks, on="block", maintain_order="left")
    cells = _with_calls(cells, threshold).with_columns(
        dose_3=pl.when(pl.col("n_drugs") == 3).then("dose_3")
    )
    return without_nan(cells)


def synergy_single_agents(analysis: Combinations) -> pl.DataFrame:
    """The curve of each drug of each block, where it has at least three doses alone."""
    agents = analysis.agents.join(analysis.blocks, on="block", maintain_order="left")
    drug = pl.concat_list(drug for drug, _, _ in DRUG_SLOTS).list.get(pl.col("slot") - 1)
    return without_nan(agents.with_columns(drug=drug))


def synergy_scores(
    analysis: Combinations,
    *,
    seed: int,
    threshold: float = 10.0,
    call_by: str = "majority",
    bootstrap_rounds: int = 100,
) -> pl.DataFrame:
    """One row per block: each model's mean excess over the cells that hold every drug.

    `call` follows the model named by `call_by`, or more than half of those that have a score.
    """
    layout, fitted, cells = analysis.layout, analysis.surfaces, analysis.cells
    scores = {
        **{model: layout.block_means(fitted.excess(model)) for model in MODELS},
        "css": combination_sensitivity(layout, fitted),
        "baseline_pct": fitted.baseline,
    }
    preferred = "zip" if call_by == "majority" else call_by
    blocks = analysis.blocks.with_columns(from_arrays(scores)).with_columns(
        window_model=first_reason(*((pl.col(m).is_not_null(), m) for m in (preferred, "bliss")))
    )
    has_preferred = pl.col(preferred).is_not_null().any().over("block")
    for part in (
        _cell_counts(cells),
        best_windows(
            cells.with_columns(score=pl.when(has_preferred).then(preferred).otherwise("bliss"))
        ),
        analysis.agents.group_by("block").agg(
            n_good_curves=(pl.col("n_doses") >= ENOUGH_DOSES).sum(),
            inactive_drug=~pl.col("is_active").all(),
            ec50_outside_range=(pl.col("is_active") & (pl.col("ec50") > pl.col("dose_max"))).any(),
        ),
        bootstrap_margins(
            analysis.blocks,
            analysis.measured,
            rounds=bootstrap_rounds,
            seed=seed,
            correct_baseline=analysis.correct_baseline,
        ),
    ):
        blocks = blocks.join(part, on="block", how="left", maintain_order="left")

    drugs = pl.concat_list(drug for drug, _, _ in DRUG_SLOTS).list.drop_nulls()
    blocks = _with_calls(blocks, threshold).with_columns(
        **{f"{model}_low": pl.col(model) - pl.col(f"{model}_margin") for model in MODELS},
        **{f"{model}_high": pl.col(model) + pl.col(f"{model}_margin") for model in MODELS},
        same_drug=drugs.list.n_unique() < pl.col("n_drugs"),
        missing_cells=pl.col("n_missing_cells") > 0,
        too_few_doses=pl.col("n_good_curves").fill_null(0) < pl.col("n_drugs"),
        baseline_not_corrected=pl.col("baseline_pct").is_null() & analysis.correct_baseline,
        reason=pl.when(pl.col("zip").is_null()).then(pl.col("reason").list.join("; ")),
    )
    flags = flag_list({name: pl.col(name) for name in FLAGS})
    blocks = blocks.with_columns(call=_block_call(call_by), flags=flags)
    return without_nan(blocks.drop("block", "series", *FLAGS))


def _cell_counts(cells: pl.DataFrame) -> pl.DataFrame:
    is_combination = pl.col("kind") == "combination"
    first, second, third = (pl.col(dose_rank(axis)).max() + 1 for axis in AXES)
    return cells.group_by("block").agg(
        **flags_from_cells(),
        n_cells=pl.col("hsa").count(),
        n_missing_cells=first * second * third - pl.col("hsa").count(),
        n_wells=pl.col("n_wells")
        .filter(is_combination & pl.col("measurement").is_first_distinct())
        .sum(),
        reason=pl.col("reason").filter(is_combination).drop_nulls().unique().sort(),
    )


def _with_calls(scores: pl.DataFrame, threshold: float) -> pl.DataFrame:
    calls = {
        f"{model}_call": first_reason(
            (pl.col(model) > threshold, "synergistic"),
            (pl.col(model) < -threshold, "antagonistic"),
            (pl.col(model).is_not_null(), "additive"),
        )
        for model in MODELS
    }
    # The calls are monotone in the score, so the extreme scores decide whether all agree.
    low, high = pl.min_horizontal(MODELS), pl.max_horizontal(MODELS)
    return scores.with_columns(
        **calls,
        is_disputed=((low <= threshold) & (high > threshold))
        | ((low < -threshold) & (high >= -threshold)),
        models_conflict=(low < -threshold) & (high > threshold),
    )


def _block_call(call_by: str) -> pl.Expr:
    if call_by != "majority":
        return pl.col(f"{call_by}_call")
    calls = pl.col(f"{model}_call" for model in MODELS)
    voters = pl.sum_horizontal(calls.is_not_null())
    majority = first_reason(
        *((2 * pl.sum_horizontal(calls == c) > voters, c) for c in ("synergistic", "antagonistic")),
        (voters > 0, "additive"),
    )
    # The other models find a steep drug synergistic with itself.
    return pl.when("same_drug").then("loewe_call").otherwise(majority)
