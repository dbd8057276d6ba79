"""The public combination sets as responses tables."""

import polars as pl

from screen_platform_tests.analysis.dose_response.inputs import read_table
from screen_platform_tests.analysis.synergy.inputs import packed
from screen_platform_tests.public_data import public_data

FILES = {
    "mathews2": "mathews2.csv",
    "oneil2_replicates": "oneil2_replicates.csv",
    "ncats_3drug": "ncats_3drug.csv",
    "mathews466": "mathews466.csv.gz",
    "decrease210": "decrease210.csv.gz",
}


def read(name):
    return read_table(public_data("synergy") / name)


def as_responses(table):
    """Blocks stay apart by `split`, as `split_by: [block_id]` keeps them."""
    names = {"viability": "viability_pct", "inhibition": "inhibition_pct", "block_id": "split"}
    return packed(table.rename(names, strict=False))


def oneil_ovarian():
    """Single agents are separate rows, mostly at other doses than the combinations."""
    combined = read("oneil_ovarian_combo.csv.gz").rename(
        {"drugA": "drug1", "drugADose": "conc1", "drugB": "drug2", "drugBDose": "conc2"}
    )
    alone = read("oneil_ovarian_single.csv.gz").rename({"drug": "drug1", "dose": "conc1"})
    table = pl.concat([combined, alone], how="diagonal").rename(
        {"batchID": "batch", "cellLine": "cell_line"}
    )
    keys = ["batch", "cell_line", "drug1", "conc1", "drug2", "conc2"]
    wells = table.unpivot(pl.selectors.starts_with("viability"), index=keys).drop_nulls("value")
    return packed(wells.with_columns(viability_pct=100 * pl.col("value")))
