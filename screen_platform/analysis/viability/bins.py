"""Viability bins, and second readouts that mean little in dying wells."""

import re
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

USUAL_LABELS = ["low", "reduced", "normal", "increased"]
VIABILITY_NAMES = [
    r"viab",
    r"cell.?(count|number)|n.?cells|^cells$",
    r"nucle.*(count|number)|^nuclei$",
    r"ctg|celltiter|atp",
]


def viability_readout(readouts: Sequence[str], stated: str | None = None) -> str | None:
    """The one stated, the only one, or the one whose name says that it counts live cells."""
    if stated is not None:
        return next((name for name in readouts if name.casefold() == stated.casefold()), None)
    if len(readouts) == 1:
        return readouts[0]
    for pattern in VIABILITY_NAMES:
        named = [
            name
            for name in readouts
            if re.search(pattern, name, re.I) and "dead" not in name.lower()
        ]
        if named:
            return named[0] if len(named) == 1 else None
    return None


def bin_labels(cuts: Sequence[float], labels: Sequence[str] | None = None) -> list[str]:
    if labels:
        return list(labels)
    if len(cuts) == 3 and cuts[1] <= 1 < cuts[2]:
        return USUAL_LABELS
    return [
        f"below {cuts[0]:g}",
        *(f"{a:g} to {b:g}" for a, b in pairwise(cuts)),
        f"{cuts[-1]:g} and above",
    ]


def with_viability(
    rows: pl.DataFrame,
    *,
    same_cells: Sequence[str],
    cuts: Sequence[float],
    labels: Sequence[str] | None = None,
    readout: str | None = None,
) -> pl.DataFrame:
    """Adds `viability_bin` and `is_unreliable`. Rows that agree in `same_cells` share their bin.

    A bin includes its lower cut.
    """
    readouts = rows["readout"].unique().sort().to_list()
    is_viability = pl.col("readout").eq_missing(
        pl.lit(viability_readout(readouts, readout), pl.String)
    )
    fold = pl.when(is_viability).then("fold")
    rows = rows.with_columns(_viability=fold.max().over(same_cells) if len(readouts) > 1 else fold)
    index = pl.sum_horizontal((pl.col("_viability") >= cut for cut in cuts), ignore_nulls=False)
    return rows.with_columns(
        viability_bin=pl.lit(pl.Series(bin_labels(cuts, labels))).gather(index),
        is_unreliable=(~is_viability & (index == 0)).fill_null(False),
    ).drop("_viability")
