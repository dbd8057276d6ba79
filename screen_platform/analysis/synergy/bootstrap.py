"""Parametric bootstrap intervals of block scores."""

import zlib

import numpy as np
import polars as pl

from screen_platform.analysis.fitting.frames import from_arrays
from screen_platform.analysis.keys import CONTEXT, DRUG_SLOTS
from screen_platform.analysis.synergy.layout import Layout
from screen_platform.analysis.synergy.models import MODELS, surfaces

MARGINS = {f"{model}_margin": pl.Float64 for model in MODELS}
BLOCKS_AT_ONCE = 1000
SDS_IN_MARGIN = 1.96


def bootstrap_margins(
    blocks: pl.DataFrame, measured: pl.DataFrame, *, rounds: int, seed: int, correct_baseline: bool
) -> pl.DataFrame:
    """Half the 95% interval of each score, for blocks with replicates in half their cells.

    Each round redraws every cell mean from a normal with its standard error, and scores again.
    Only the spread of the rounds is used: noise biases a maximum or a fit, and their quantiles
    would count that bias twice.
    """
    is_own = pl.col("dose") * pl.col("dose_2") > 0
    is_replicated = (pl.col("n_wells") > 1).filter(is_own & (pl.col("n_wells") > 0)).mean() >= 0.5
    replicated = measured.group_by("block").agg(is_replicated).filter("n_wells")
    blocks = blocks.join(replicated, on="block", how="semi").sort("block")
    margins = [pl.DataFrame(schema={"block": pl.Int64, **MARGINS})]
    for some in blocks.iter_slices(BLOCKS_AT_ONCE) if rounds > 1 else ():
        layout = Layout.of(some, measured.join(some, on="block", how="semi"))
        observed = layout.cells["inhibition_pct"].to_numpy()
        numbers = some["block"].to_numpy()
        scores = []
        for noise in _noise(some, layout.cells, rounds, seed):
            redrawn = surfaces(layout, observed + noise, correct_baseline=correct_baseline)
            scores.append([layout.block_means(redrawn.excess(model))[numbers] for model in MODELS])
        margin = SDS_IN_MARGIN * np.std(scores, axis=0, ddof=1)
        margins.append(from_arrays({"block": numbers, **dict(zip(MARGINS, margin, strict=True))}))
    return pl.concat(margins)


def _noise(blocks: pl.DataFrame, cells: pl.DataFrame, rounds: int, seed: int) -> np.ndarray:
    """Rounds by cells. A block's draws depend on its own names only, not on the other blocks."""
    sd, measurement = pl.col("inhibition_sd"), pl.col("measurement")
    typical_sd = (sd**2).mean().over("block").sqrt().round(9)
    cells = cells.select(
        "block",
        error=pl.when(pl.col("n_wells") > 0)
        .then(sd.fill_null(typical_sd) / pl.col("n_wells").sqrt())
        .otherwise(0.0),
        draw=measurement.rank("dense").over("block").fill_null(0),
    )
    names = blocks.select(*CONTEXT, *(drug for drug, _, _ in DRUG_SLOTS)).rows()
    noise = []
    for name, block in zip(names, cells.partition_by("block"), strict=True):
        generator = np.random.default_rng([seed, zlib.crc32(repr(name).encode())])
        draw = block["draw"].to_numpy()
        normals = generator.standard_normal((rounds, draw.max() + 1))
        noise.append(normals[:, draw] * block["error"].to_numpy())
    return np.hstack(noise)
