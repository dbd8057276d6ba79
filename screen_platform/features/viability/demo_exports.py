"""The tutorial's simulated siRNA screen, as the files that a bench would hand over."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from screen_platform.common.problems import InputError, Problem
from screen_platform.common.wells import ROW_NAMES
from screen_platform.features.viability.demo import SHAPE, simulate_sirna_library

# The failed plate is the other one's replicate, so that the bubbles pass for hits.
FAULTS = {0: "bubbles, masked", 2: "failed positive control"}
ENVISION = """\
Plate information
Plate,Repeat,Barcode,Measurement date,
1,1,{plate},1/12/2026 9:00:00 AM,

Results for Luminescence - channel 1 (CPS)
{grid}
Exported with EnVision (simulated)
"""
README = """\
# Simulated data

These faults and effects were planted. Every siRNA also changes growth by about 7%, at random.

| Where | Planted |
|---|---|
| SIM0001 | Bubbles in F10, F11, G10 and G11 |
| SIM0003 | The positive control did not work |
{reagents}"""


def simulate_exports(folder: Path) -> None:
    """An EnVision export per plate, a grid per layout, a plate list and a library."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(Problem("this folder is not empty. Name a new one.", str(folder)))
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        screen = Path(scratch)
        simulate_sirna_library(screen, n_layouts=2, faults=FAULTS)
        for raw in (screen / "raw").iterdir():
            grid = _grid("", pl.read_csv(raw)["cell_count"])
            (folder / raw.name).write_text(ENVISION.format(plate=raw.stem, grid=grid))
        for (layout,), wells in pl.read_csv(screen / "plate_maps/layouts.csv").group_by("layout"):
            (folder / f"{layout}.csv").write_text(_grid("treatment", wells["treatment"]))
        for name in ("plates.csv", "library.csv"):
            shutil.copy(screen / name, folder)
        planted = pl.read_csv(screen / "planted.csv").drop_nulls("gene")
    # Spots are not read here.
    reagents = planted.filter(pl.col("effect") != "raises spots").sort("effect", "gene")
    rows = (f"| {r['treatment']} | {r['gene']}, {r['effect']} |\n" for r in reagents.to_dicts())
    (folder / "README.md").write_text(README.format(reagents="".join(rows)))


def _grid(corner: str, values: pl.Series) -> str:
    n_rows, n_columns = SHAPE
    rows = values.reshape(SHAPE).to_list()
    lines = [[corner, *range(1, n_columns + 1)]]
    lines += [[name, *row] for name, row in zip(ROW_NAMES[:n_rows], rows, strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)
