"""Summaries of a block beside its scores: sensitivity and the most synergistic doses."""

from itertools import permutations

import numpy as np
import polars as pl

from screen_platform.analysis.dose_response.points import DOSES
from screen_platform.analysis.fitting import Floats, Segments
from screen_platform.analysis.synergy.blocks import AXES, MIN_CURVE_DOSES
from screen_platform.analysis.synergy.layout import Layout, dose_rank
from screen_platform.analysis.synergy.models import Surfaces, fit_inhibition

WINDOW_DOSES = 3
WINDOW_EDGES = [f"window_{dose}_{edge}" for dose in DOSES for edge in ("min", "max")]


def combination_sensitivity(layout: Layout, surfaces: Surfaces) -> Floats:
    """CSS per block: mean inhibition along each drug's log doses, with its partner at its EC50.

    The EC50 is held within the block's doses, and an inactive partner is at its top dose. A third
    drug is at its tested dose nearest that level.
    """
    slices = layout.slices
    if len(slices.points) == 0:
        return np.full(len(layout.agent), np.nan)
    low, high = np.full((2, *layout.agent.shape), np.nan)
    np.fmin.at(low, (slices.block, slices.axis), slices.log_dose[slices.points.first])
    np.fmax.at(high, (slices.block, slices.axis), slices.log_dose[slices.points.last])
    log_ec50 = np.where(surfaces.is_active, surfaces.agents.log_ec50, np.inf)
    level = np.clip(log_ec50[layout.agent], low, high)[slices.block]

    position = layout.log_dose[slices.cell[slices.points.first]]
    at_level = surfaces.slices.at(level[np.arange(len(level)), slices.axis])
    distance = np.nan_to_num(np.abs(position - level)).round(9)
    is_curve = slices.points.size >= MIN_CURVE_DOSES
    direction = ["block", "held", "varied"]
    points = pl.concat(
        pl.DataFrame(
            {
                "block": slices.block,
                "held": slices.axis,
                "varied": np.full(len(level), varied),
                "log_dose": position[:, varied],
                "response": at_level,
                "distance": distance[:, third],
            }
        ).filter(is_curve & (slices.axis == held) & np.isfinite(position[:, varied]))
        for held, varied, third in permutations(AXES)
    )
    points = (
        points.filter(pl.col("distance") == pl.col("distance").min().over(direction))
        .filter(pl.col("log_dose").n_unique().over(direction) > 1)
        .sort(*direction, "log_dose", "response")
    )
    curves = Segments.of(*(points[name].to_numpy() for name in direction))
    log_dose = points["log_dose"].to_numpy()
    first, last = log_dose[curves.first], log_dose[curves.last]
    area = fit_inhibition(curves, log_dose, points["response"].to_numpy()).area(first, last)
    block = points["block"].to_numpy()[curves.first]
    count = np.bincount(block, minlength=len(layout.agent))
    return np.bincount(block, area / (last - first), len(count)) / np.where(count, count, np.nan)


def best_windows(cells: pl.DataFrame) -> pl.DataFrame:
    """Per block, the three adjacent doses of each drug whose cells have the highest mean `score`.

    A window needs two thirds of the cells of the block's fullest window.
    """
    windows = cells.drop_nulls("score").select(
        "block", "score", *DOSES, *(dose_rank(axis) for axis in AXES)
    )
    corners = [dose_rank(axis) for axis in AXES]
    for corner in corners:
        rank = pl.col(corner)
        last_corner = (rank.max().over("block") - WINDOW_DOSES + 1).clip(0)
        reach = pl.int_ranges((rank - WINDOW_DOSES + 1).clip(0), rank.clip(0, last_corner) + 1)
        windows = windows.with_columns(reach.alias(corner)).explode(corner)
    edges = [edge for dose in DOSES for edge in (pl.col(dose).min(), pl.col(dose).max())]
    size = pl.col("n_cells")
    return (
        windows.group_by("block", *corners)
        .agg(
            **dict(zip(WINDOW_EDGES, edges, strict=True)),
            # Rounded, so that the order of summing never decides between equal windows.
            window_score=pl.col("score").mean().round(9),
            n_cells=pl.len(),
        )
        .filter(3 * size >= 2 * size.max().over("block"))
        .sort("block", -pl.col("window_score"), *corners)
        .unique("block", keep="first")
        .select(
            "block",
            "window_score",
            *(pl.when(pl.col(edge) > 0).then(edge) for edge in WINDOW_EDGES),
        )
    )
