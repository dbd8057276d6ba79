"""Frames in the shape that the analysis is given, from plain tables."""

import numpy as np
import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS

TEXT = ["cell_line", "split", "replicate", "batch", *(c for s in DRUG_SLOTS for c in s[::2])]
NUMBERS = ["time_h", "dose", "dose_2", "dose_3"]
DOSES = np.geomspace(0.001, 10, 9)


def read_table(path):
    separator = "\t" if path.suffix == ".tsv" else ","
    return pl.read_csv(path, separator=separator, infer_schema_length=None)


def complete(table, **defaults):
    """Add the key columns that `table` lacks."""
    table = pl.DataFrame(table, strict=False)
    defaults = dict.fromkeys(TEXT + NUMBERS) | {"readout": "cells", "dose_unit": "uM"} | defaults
    absent = {name: pl.lit(value) for name, value in defaults.items() if name not in table.columns}
    return table.with_columns(**absent).with_columns(
        pl.col(TEXT).cast(pl.String), pl.col(NUMBERS).cast(pl.Float64)
    )


def as_wells(table, **defaults):
    """Wells from a table with `signal`; rows without a treatment are vehicle."""
    wells = complete(table, **{"plate": "P1", "is_masked": False} | defaults)
    is_vehicle = pl.col("treatment").is_null()
    if "well" not in wells.columns:
        wells = wells.with_columns(well=pl.int_range(pl.len()).cast(pl.String))
    if "role" not in wells.columns:
        role = pl.when(is_vehicle).then(pl.lit("negative")).otherwise(pl.lit("sample"))
        wells = wells.with_columns(role=role)
    return wells.with_columns(
        is_reference=pl.col("role") == "negative",
        signal=pl.when(~pl.col("is_masked")).then(pl.col("signal").cast(pl.Float64)),
    )


def hill_curve(dose, ec50=0.1, e_inf=0.0, hill=1.0):
    return e_inf + (1 - e_inf) / (1 + (np.asarray(dose) / ec50) ** hill)


def joined(*names):
    return pl.concat_str([pl.col(name).cast(pl.String) for name in names], separator="|")
