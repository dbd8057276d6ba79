"""The table of blocks: their scores, calls, flags and status."""

import numpy as np
import polars as pl

from screen_platform.analysis.fitting.frames import (
    first_reason,
    flag_list,
    from_arrays,
    without_nan,
)
from screen_platform.analysis.fitting.status import status
from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.analysis.synergy.blocks import (
    AXES,
    BLOCK,
    MAX_LOST_SHARE,
)
from screen_platform.analysis.synergy.bootstrap import bootstrap_margins
from screen_platform.analysis.synergy.bounds import BOUNDED, settled
from screen_platform.analysis.synergy.calls import (
    CALL_COLUMNS,
    Scores,
    standing_calls,
    with_disputes,
)
from screen_platform.analysis.synergy.combinations import Combinations
from screen_platform.analysis.synergy.designs import ANCHOR, FIXED_RATIO, MATRIX
from screen_platform.analysis.synergy.flags import (
    ENOUGH_DOSES,
    FLAGS,
    flags_from_cells,
)
from screen_platform.analysis.synergy.layout import dose_rank
from screen_platform.analysis.synergy.models import MODELS, surfaces
from screen_platform.analysis.synergy.series_calls import (
    BY_SCORES,
    index_calls,
    shift_calls,
    with_series_calls,
)
from screen_platform.analysis.synergy.summaries import (
    WINDOW_EDGES,
    best_windows,
    combination_sensitivity,
)

DISTORTED = "the call rests on a single-agent value that distorts its row; check or mask that well"
OFFSET = "the call rests on an untreated response far from 0; check it, or set correct_baseline"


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
    A fixed-ratio or anchor design is called by its change in potency.
    """
    layout, cells = analysis.layout, analysis.cells
    readings = [analysis.scores(reading) for reading in analysis.readings]
    scores = {
        **{model: settled([reading[model] for reading in readings]) for model in MODELS},
        **{f"{m}_spread": np.ptp([reading[m] for reading in readings], axis=0) for m in MODELS},
        "css": settled([combination_sensitivity(layout, fit) for fit in analysis.readings]),
        "baseline_pct": analysis.readings[0].baseline,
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
            ec50_outside_range=(pl.col("is_active") & pl.col("is_short")).any(),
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
    margins = {m: pl.col(f"{m}_margin") + pl.col(f"{m}_spread") / 2 for m in MODELS}
    blocks = _with_designs(blocks, analysis)
    curves_needed = pl.when(design=ANCHOR).then(1).otherwise("n_drugs")
    blocks = with_disputes(blocks, threshold).with_columns(
        **{f"{model}_low": pl.col(model) - margin for model, margin in margins.items()},
        **{f"{model}_high": pl.col(model) + margin for model, margin in margins.items()},
        same_drug=drugs.list.n_unique() < pl.col("n_drugs"),
        missing_cells=(pl.col("n_missing_cells") > 0) & pl.col("has_scale"),
        wells_excluded=pl.col("wells_excluded") & pl.col("has_scale"),
        too_few_doses=(pl.col("n_good_curves").fill_null(0) < curves_needed) & pl.col("has_scale"),
        baseline_not_corrected=pl.col("baseline_pct").is_null() & analysis.correct_baseline,
        failed_plate=pl.col("failed_plate") | pl.col("failed_plates").is_not_null(),
    )
    doubts = _doubts(analysis, readings[0], blocks["untreated_offset"].to_numpy())
    calls = standing_calls(
        readings, doubts, blocks["same_drug"], threshold=threshold, call_by=call_by
    )
    blocks = blocks.hstack(calls)
    if analysis.designs is not None:
        blocks = with_series_calls(blocks, call_by)
    blocks = _with_status(blocks)
    flags = flag_list({name: pl.col(name) for name in FLAGS})
    return without_nan(blocks.with_columns(flags=flags).drop("block", "series", *FLAGS))


def withheld_synergy(scores: pl.DataFrame, if_accepted: pl.DataFrame) -> pl.DataFrame:
    """The call and scores that each block with the status failed QC has in `if_accepted`."""
    would_be = if_accepted.select(*BLOCK, pl.col("call", *MODELS).name.suffix("_if_accepted"))
    withheld = scores.filter(status=FAILED_QC).select(*BLOCK, "failed_plates", "is_endpoint")
    return withheld.join(would_be, on=BLOCK, nulls_equal=True, maintain_order="left")


def _with_designs(blocks: pl.DataFrame, analysis: Combinations) -> pl.DataFrame:
    """Adds the design, and what its series say. Only a matrix lacks the cells never made."""
    blocks = blocks.with_columns(
        **dict.fromkeys(("combination_index", "shift"), pl.lit(None, pl.Float64)),
        design=pl.lit(MATRIX),
        called_by=pl.lit(BY_SCORES),
        off_series=False,
    )
    if analysis.designs is None:
        return blocks
    calls = [
        call(series)
        for call, series in ((index_calls, analysis.indices), (shift_calls, analysis.shifts))
        if series is not None
    ]
    designs = analysis.designs.of_blocks.join(pl.concat(calls, how="diagonal"), "block", "left")
    blocks = blocks.with_columns(
        blocks.select("block").join(designs, on="block", how="left", maintain_order="left")
    )
    is_matrix = pl.col("design").is_null()
    return blocks.with_columns(
        pl.col("design").fill_null(MATRIX),
        n_missing_cells=pl.when(is_matrix).then("n_missing_cells").otherwise("n_unscored"),
        off_series=pl.col("n_strays").fill_null(0) > 0,
    )


def _doubts(analysis: Combinations, scores: Scores, is_offset: np.ndarray) -> dict[str, Scores]:
    """The scores without each fault that some block seems to have, by the reason that it gives."""
    layout = analysis.layout
    doubts: dict[str, Scores] = {}
    if (is_distorting := analysis.cells["is_distorting"].to_numpy()).any():
        without = np.zeros(len(is_distorting))
        is_distorted = (is_distorting[layout.alone] & (layout.alone >= 0)).any(axis=1)
        without[layout.scored[is_distorted]] = np.nan
        doubts[DISTORTED] = analysis.scores(analysis.readings[0], without)
    if is_offset.any():
        observed = layout.cells["inhibition_pct"].to_numpy()
        corrected = analysis.scores(surfaces(layout, observed, correct_baseline=True))
        doubts[OFFSET] = {m: np.where(is_offset, corrected[m], scores[m]) for m in MODELS}
    return doubts


def _with_status(blocks: pl.DataFrame) -> pl.DataFrame:
    is_withheld = pl.col("failed_plates").is_not_null() & (pl.col("unscored") > MAX_LOST_SHARE)
    is_withheld &= pl.col("has_scale")
    is_short = pl.any_horizontal(pl.col(MODELS).is_null())
    is_css_open = pl.col("bounded") & pl.col("css").is_null() & (pl.col("design") == MATRIX)
    results = pl.col(
        *MODELS,
        *CALL_COLUMNS,
        *(f"{model}_{limit}" for model in MODELS for limit in ("low", "high")),
        *("css", "is_disputed", "models_conflict", "combination_index", "shift"),
    )
    # The best of the cells that bounds leave scored need not be the best of the block.
    has_window = ~is_withheld & ~(pl.col("bounded") & is_short)
    has_window &= pl.col("design") != FIXED_RATIO
    return blocks.with_columns(
        pl.when(~is_withheld).then(results),
        pl.when(has_window).then(pl.col("window_model", "window_score", *WINDOW_EDGES)),
        pl.when(~is_withheld & pl.col("call").is_not_null()).then("called_by"),
        status=status(is_withheld=is_withheld, has_result=pl.col("call").is_not_null()),
        reason=pl.coalesce(
            first_reason((is_withheld, FAILED_QC)),
            "no_call",
            pl.when(is_short).then(pl.col("reason").list.join("; ")),
            first_reason((is_css_open, BOUNDED)),
        ),
    )


def _cell_counts(cells: pl.DataFrame) -> pl.DataFrame:
    is_combination = pl.col("kind") == "combination"
    first, second, third = (pl.col(dose_rank(axis)).max() + 1 for axis in AXES)
    return cells.group_by("block").agg(
        **flags_from_cells(),
        n_cells=pl.col("is_scored").sum(),
        n_missing_cells=first * second * third - pl.col("is_scored").sum(),
        n_unscored=is_combination.sum() - pl.col("is_scored").sum(),
        unscored=1 - pl.col("is_scored").filter(is_combination).mean(),
        n_wells=pl.col("n_wells")
        .filter(is_combination & pl.col("measurement").is_first_distinct())
        .sum(),
        reason=pl.col("reason").filter(is_combination).drop_nulls().unique().sort(),
    )
