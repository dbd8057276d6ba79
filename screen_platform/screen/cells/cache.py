"""Reductions on disk, each in a folder named for all that it was made from."""

import json
import shutil
import tempfile
from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from screen_platform.analysis.morphology.profiles import Profiles
from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import Problem
from screen_platform.screen.findings import Findings

FRAMES = ("wells", "images", "dropped")
ARRAYS = ("profiles", "dna")


@dataclass(frozen=True)
class Reduction:
    wells: pl.DataFrame
    images: pl.DataFrame
    dropped: pl.DataFrame
    features: list[str]
    bookkeeping: list[str]
    profiles: Floats
    """`wells` by `features`."""
    dna: Floats
    """Of all cells, well after well."""
    findings: Findings


@cache
def scratch() -> tempfile.TemporaryDirectory[str]:
    """Stands in for the cache where nothing may be written, until the process ends."""
    return tempfile.TemporaryDirectory(prefix="screen-platform-")


def save(reduction: Reduction, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name in FRAMES:
        getattr(reduction, name).write_ipc(folder / f"{name}.arrow", compression="lz4")
    for name in ARRAYS:
        np.save(folder / f"{name}.npy", getattr(reduction, name))
    about = {
        "features": reduction.features,
        "bookkeeping": reduction.bookkeeping,
        "problems": [asdict(problem) for problem in reduction.findings.problems],
        "held_back": reduction.findings.held_back,
    }
    # Written last, so that a folder with this file is whole.
    (folder / "about.json").write_text(json.dumps(about))


def load(folder: Path) -> Reduction | None:
    """None if it is absent or damaged. The arrays stay on disk until they are used."""
    try:
        about = json.loads((folder / "about.json").read_text())
        wells, images, dropped = (pl.read_ipc((folder / f"{n}.arrow").read_bytes()) for n in FRAMES)
        profiles, dna = (np.load(folder / f"{name}.npy", mmap_mode="r") for name in ARRAYS)
    except (OSError, ValueError, EOFError, pl.exceptions.PolarsError):
        return None
    findings = Findings(
        [Problem(**problem) for problem in about["problems"]],
        {plate: tuple(why) for plate, why in about["held_back"].items()},
    )
    return Reduction(
        wells, images, dropped, about["features"], about["bookkeeping"], profiles, dna, findings
    )


def prune(root: Path, keep: Collection[str]) -> None:
    for folder in root.iterdir():
        if folder.is_dir() and folder.name not in keep:
            shutil.rmtree(folder)


def plate_profiles(wells: pl.DataFrame) -> Profiles:
    """Of rows of `imaged_wells`. A well that has no cells has only gaps."""
    stored = wells.select("_reduction", "_at").with_row_index().drop_nulls()
    column_of: dict[str, int] = {}
    parts = []
    for (folder,), rows in stored.group_by("_reduction", maintain_order=True):
        features = json.loads(Path(folder, "about.json").read_text())["features"]
        columns = [column_of.setdefault(feature, len(column_of)) for feature in features]
        profiles = np.load(Path(folder, "profiles.npy"), mmap_mode="r")
        parts.append((rows["index"].to_numpy(), columns, profiles[rows["_at"].to_numpy()]))
    values = np.full((wells.height, len(column_of)), np.nan)
    for positions, columns, profiles in parts:
        if columns == list(range(len(column_of))):
            values[positions] = profiles
        else:
            values[positions[:, None], columns] = profiles
    return Profiles(wells, values, list(column_of))


def plate_dna(wells: pl.DataFrame) -> list[Floats]:
    """Each well's DNA values, for rows of `imaged_wells`."""
    folders = wells["_reduction"].unique()
    stored = {folder: np.load(Path(folder, "dna.npy"), mmap_mode="r") for folder in folders}
    spans = wells.select("_reduction", "_dna_start", "_dna_stop").rows()
    return [np.array(stored[folder][start:stop]) for folder, start, stop in spans]
