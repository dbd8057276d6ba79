"""Gate the wells that share their controls, and compare treatments with those controls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screen_platform.analysis.cell_cycle.density import Density, estimate_density
from screen_platform.analysis.cell_cycle.peaks import Peak, highest_peak, peak_2n
from screen_platform.analysis.labels import joined
from screen_platform.analysis.robust import Floats

PHASES = ["sub_g1", "g0_g1", "s", "g2_m", "above_g2_m"]
CUTS = ["cut_sub_g1", "cut_g0_g1", "cut_s", "cut_g2_m"]
FEWEST_FOR_A_PEAK = 50
CURVE_POINTS = 200
FOLD_BINS = 200

NOT_HIGHEST = "the 2N peak is not the highest"
FEW_CONTROLS = "few control cells"
DRIFTED = "stain drift"


@dataclass(frozen=True)
class Gating:
    gate: dict[str, Any]
    wells: pl.DataFrame
    """A row for each well, in the order given."""
    curve: pl.DataFrame
    """The controls' density: `dna` and `density`."""


def cuts(peak: float, peak_width: float) -> Floats:
    return peak * np.array([1 - peak_width, 1 + peak_width, 2 - peak_width, 2 + peak_width])


def count_phases(dna: Floats, at: Floats) -> NDArray[np.intp]:
    """A cell on a cut belongs to the class above it."""
    return np.bincount(np.searchsorted(at, dna, side="right"), minlength=len(PHASES))


def gate_wells(
    wells: Sequence[Floats],
    is_control: Sequence[bool],
    *,
    peak_width: float = 0.25,
    rule: str = "auto",
    manual_peak: float | None = None,
    min_control_cells: int = 200,
    max_drift: float = 0.15,
) -> Gating:
    """`wells` holds each well's DNA values, NaN where one is missing."""
    n_missing = [int(np.isnan(dna).sum()) for dna in wells]
    wells = [dna[~np.isnan(dna)] for dna in wells]
    controls = np.concatenate(
        [np.empty(0), *(dna for dna, chosen in zip(wells, is_control, strict=True) if chosen)]
    )
    density = estimate_density(controls)
    found = _find_peak(density, len(controls), rule)
    peak = manual_peak or found.position
    at = cuts(peak, peak_width) if peak else None
    flags = [
        NOT_HIGHEST if peak and not manual_peak and peak != found.highest else None,
        FEW_CONTROLS if 0 < len(controls) < min_control_cells else None,
    ]
    gate = {
        "peak_2n": peak,
        "peak_4n": peak and 2 * peak,
        "highest_peak": found.highest,
        "peak_rule": "manual" if manual_peak else rule,
        "bandwidth": density.bandwidth if density else None,
        "n_control_cells": len(controls),
        **dict(zip(CUTS, [None] * 4 if at is None else at.tolist(), strict=True)),
        "flags": "; ".join(filter(None, [*flags, None if peak else found.reason])) or None,
    }
    rows = pl.DataFrame({"n_cells": [len(dna) for dna in wells], "n_without_dna": n_missing})
    if peak is None or at is None:
        rows = rows.with_columns(
            *(pl.lit(None, pl.Int64).alias(f"n_{phase}") for phase in PHASES),
            stain_drift=pl.lit(None, pl.Float64),
        )
    else:
        counts = np.array([count_phases(dna, at) for dna in wells]).reshape(-1, len(PHASES))
        anchor = _folded_mode(controls / peak) or 1.0
        rows = rows.with_columns(
            *(pl.Series(f"n_{phase}", counts[:, i]) for i, phase in enumerate(PHASES)),
            stain_drift=pl.Series(
                [_drift(dna / (anchor * peak)) for dna in wells], dtype=pl.Float64
            ),
        )
    n_cells = pl.col("n_cells")
    rows = rows.with_columns(
        *(pl.when(n_cells > 0).then(pl.col(f"n_{p}") / n_cells).alias(p) for p in PHASES),
        flags=joined(
            pl.lit(None if peak else f"no gates: {found.reason}", pl.String),
            pl.when(n_cells == 0).then(pl.lit("no cells")),
            pl.when(pl.col("stain_drift").abs() > max_drift).then(pl.lit(DRIFTED)),
        ),
    )
    return Gating(gate, rows, _curve(density, peak or found.highest))


def _find_peak(density: Density | None, n_cells: int, rule: str) -> Peak:
    if not n_cells:
        return Peak(None, None, "there are no negative-control cells")
    if n_cells < FEWEST_FOR_A_PEAK:
        return Peak(None, None, f"a peak needs {FEWEST_FOR_A_PEAK} control cells")
    if density is None:
        return Peak(None, None, "the control cells' DNA values are all alike")
    return highest_peak(density) if rule == "highest" else peak_2n(density)


def _folded_mode(relative: Floats) -> float | None:
    """Where the peaks lie once 4N is folded onto 2N, between 0.71 and 1.41.

    An arrest moves cells between the peaks and leaves this in place; a change in staining moves it.
    None for too few cells, or when they form no sharp peak.
    """
    relative = relative[(relative > 0.5) & (relative < 3)]
    if len(relative) < FEWEST_FOR_A_PEAK:
        return None
    bins = np.rint(np.log2(relative) * FOLD_BINS).astype(np.intp) % FOLD_BINS
    blur = np.exp(-2 * (np.pi * 0.08 * np.arange(FOLD_BINS // 2 + 1)) ** 2)
    smooth = np.fft.irfft(np.fft.rfft(np.bincount(bins, minlength=FOLD_BINS)) * blur)
    if smooth.max() < 1.5 * smooth.mean():
        return None
    return float(2 ** ((smooth.argmax() / FOLD_BINS + 0.5) % 1 - 0.5))


def _drift(relative: Floats) -> float | None:
    mode = _folded_mode(relative)
    return None if mode is None else mode - 1


def _curve(density: Density | None, peak: float | None) -> pl.DataFrame:
    if density is None or peak is None:
        return pl.DataFrame(schema={"dna": pl.Float64, "density": pl.Float64})
    end = max(3 * peak, min(float(np.quantile(density.dna, 0.95)), 12 * peak))
    dna = np.linspace(0, end, CURVE_POINTS)
    return pl.DataFrame({"dna": dna, "density": density.at(dna)})
