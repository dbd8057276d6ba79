"""A simulated siRNA screen: two cell lines, two replicates, two readouts and a few bad plates."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from screen_platform.common.wells import PLATE_SHAPES, ROW_NAMES, well_name

SETTINGS = """\
# Simulated data. planted.csv lists the effects and faults that were put in.
controls:
  negative: [Non-targeting, Mock]
  reference: Non-targeting
  positive: [siPLK1]
  blank: [No cells]
viability: {readout: cell_count}
"""
SHAPE = PLATE_SHAPES[384]
CELLS_SEEDED = {"HeLa": 5200, "A549": 3400}
REAGENTS_PER_GENE = 4
EFFECTS = {
    # name: share of genes, fold of cell_count by cell line, fold of spot_count
    "essential": (0.02, {"HeLa": 0.22, "A549": 0.28}, 1.0),
    "essential in HeLa": (0.01, {"HeLa": 0.3}, 1.0),
    "restrains growth": (0.007, {"HeLa": 1.75, "A549": 1.7}, 1.0),
    "raises spots": (0.013, {}, 2.4),
}
FAULTS = {1: "edge effect", 6: "row stripe", 11: "failed positive control", 12: "bubbles, masked"}
BUBBLES = ["F10", "F11", "G10", "G11"]


def simulate_sirna_library(
    folder: Path, *, n_layouts: int = 4, seed: int = 7, faults: Mapping[int, str] = FAULTS
) -> None:
    """Writes a screen folder with four plates per layout. `faults` counts plates from 0."""
    random = np.random.default_rng(seed)
    maps = _plate_maps(n_layouts)
    library = _library(maps, random)
    plates = pl.DataFrame(
        [
            (f"SIM{number + 1:04}", f"L{layout + 1}", line, replicate, faults.get(number))
            for number, (line, replicate, layout) in enumerate(
                product(CELLS_SEEDED, (1, 2), range(n_layouts))
            )
        ],
        schema=["plate", "layout", "cell_line", "replicate", "fault"],
        orient="row",
    )
    for name in ("raw", "plate_maps"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    contents = maps.join(library, on="treatment", how="left", maintain_order="left").partition_by(
        "layout", as_dict=True
    )
    for plate, layout, line, _, fault in plates.rows():
        _read_plate(contents[layout,], line, fault, random).write_csv(
            folder / "raw" / f"{plate}.csv"
        )
    maps.write_csv(folder / "plate_maps" / "layouts.csv")
    plates.drop("fault").write_csv(folder / "plates.csv")
    library.select(
        "treatment",
        "gene",
        source_plate=pl.col("treatment").str.replace(r"siL(\d+)-.*", "LIB$1"),
        source_well=pl.col("treatment").str.tail(3),
    ).write_csv(folder / "library.csv")
    plates.filter(fault="bubbles, masked").select(
        "plate",
        well=pl.lit(" ".join(BUBBLES)),
        action=pl.lit("mask"),
        by=pl.lit("demo"),
        date=pl.lit("2026-01-12"),
        reason=pl.lit("bubbles (simulated)"),
    ).write_csv(folder / "decisions.csv")
    planted = [
        library.select("treatment", "gene", "effect"),
        plates.select("plate", effect="fault"),
    ]
    pl.concat(planted, how="diagonal").drop_nulls("effect").write_csv(folder / "planted.csv")
    (folder / "screen.yaml").write_text(SETTINGS)


def _plate_maps(n_layouts: int) -> pl.DataFrame:
    """Controls in columns 2 and 23, placed so that a rotated plate would show."""
    controls = {(row, 2): "Non-targeting" if row % 2 else "Mock" for row in range(1, 17)}
    controls |= {(row, 23): "siPLK1" if row <= 8 else "Non-targeting" for row in range(1, 17)}
    controls |= dict.fromkeys([(7, 1), (8, 1), (9, 1), (10, 1)], "No cells")
    positions = list(product(range(1, SHAPE[0] + 1), range(1, SHAPE[1] + 1)))
    return pl.DataFrame(
        [
            (f"L{layout}", well_name(*at), controls.get(at, f"siL{layout}-{well_name(*at)}"))
            for layout in range(1, n_layouts + 1)
            for at in positions
        ],
        schema=["layout", "well", "treatment"],
        orient="row",
    )


def _library(maps: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    reagents = maps.filter(pl.col("treatment").str.starts_with("siL"))["treatment"]
    gene = random.permutation(len(reagents)) // REAGENTS_PER_GENE
    n_genes = gene.max() + 1
    effects: list[str | None] = [
        name for name, (share, *_) in EFFECTS.items() for _ in range(round(share * n_genes))
    ]
    effects += [None] * (n_genes - len(effects))
    names = random.permutation(n_genes)
    # One reagent in five does not knock its gene down.
    works = random.random(len(reagents)) < 0.8
    return pl.DataFrame(
        {
            "treatment": reagents,
            "gene": [f"SIMG{names[index] + 1}" for index in gene],
            "effect": pl.Series(
                [effects[i] if ok else None for i, ok in zip(gene, works, strict=True)],
                dtype=pl.String,
            ),
            "off_target": random.lognormal(-0.02, 0.07, len(reagents)),
        }
    )


def _read_plate(
    wells: pl.DataFrame, line: str, fault: str | None, random: np.random.Generator
) -> pl.DataFrame:
    effect = pl.col("effect")
    control_folds = {
        "siPLK1": 0.85 if fault == "failed positive control" else 0.08,
        "No cells": 0.0,
    }
    growth = {name: folds.get(line, 1.0) for name, (_, folds, _) in EFFECTS.items()}
    expected = wells.select(
        cells=effect.replace_strict(growth, default=1.0)
        * pl.col("off_target").fill_null(1.0)
        * pl.col("treatment").replace_strict(control_folds, default=1.0),
        spots=effect.replace_strict(
            {name: fold for name, (*_, fold) in EFFECTS.items()}, default=1.0
        ),
    )
    cells, spots = (column.to_numpy().reshape(SHAPE).copy() for column in expected)
    spots *= cells
    for readout in (cells, spots):
        if fault == "edge effect":
            readout *= np.pad(np.ones((SHAPE[0] - 2, SHAPE[1] - 2)), 1, constant_values=0.78)
        elif fault == "row stripe":
            readout[ROW_NAMES.index("K") : ROW_NAMES.index("L") + 1] *= 0.72
        elif fault == "bubbles, masked":
            readout.ravel()[wells["well"].is_in(BUBBLES).to_numpy()] *= 0.1
    seeded = CELLS_SEEDED[line] * random.lognormal(0, 0.1) * random.lognormal(0, 0.045, SHAPE)
    return wells.select(
        "well",
        cell_count=pl.Series(random.poisson(seeded * cells + 12).ravel()),
        spot_count=pl.Series(random.poisson(0.4 * seeded * spots + 5).ravel()),
    )


SIMULATIONS = {"demo_sirna_library": simulate_sirna_library}
