"""Screen folders for the public data: a screen.yaml and small tables that point at its files."""

import polars as pl
import yaml


def _folder(parent, name, settings, tables):
    folder = parent / name
    folder.mkdir(parents=True)
    (folder / "screen.yaml").write_text(yaml.safe_dump(settings))
    for file, table in tables.items():
        table.write_csv(folder / file)
    return folder


def kcviab(parent, data, **overrides):
    data = data / "kcviab"
    plate = pl.format("{}_r{}", pl.col("layout").cast(pl.String).str.zfill(2), "replicate")
    listed = pl.read_csv(
        data / "Platelist.txt", separator="\t", new_columns=["file", "layout", "replicate"]
    )
    log = pl.read_csv(data / "Screenlog.txt", separator="\t").rename(
        {"Plate": "layout", "Sample": "replicate"}
    )
    settings = {
        "raw": [{"path": str(data / "FT*.txt"), "header": False, "columns": {"well": 2}}],
        "readouts": {"viability": {"column": 3}},
        "plate_maps": ["controls.csv"],
        "annotations": {
            "path": str(data / "GeneIDs_Dm_HFA_1.1.txt"),
            "columns": {"layout": "Plate", "gene": "GeneID"},
        },
        "missing": ["NA"],
        "normalise": "negative",
        "scores": {"group_by": ["replicate"]},
    }
    tables = {
        "plates.csv": listed.with_columns(plate=plate),
        "controls.csv": pl.DataFrame(
            {
                "well": ["A01", "A02", "B01", "B02"],
                "role": ["other", "other", "negative", "positive"],
            }
        ),
        "decisions.csv": log.select(
            plate=plate, well="Well", action=pl.lit("mask"), reason="Comment"
        ),
    }
    return _folder(parent, "kcviab", settings | overrides, tables)


def breeze(parent, data, **overrides):
    runs = [
        "1_160122",
        "1_160414",
        "2_160201",
        "2_160407",
        "3_160201",
        "3_160414",
        "4_160122",
        "4_160407",
    ]
    plates = pl.DataFrame(
        [(f"Cell_Line{run}_{n}", f"Cell_Line{run[0]}") for run in runs for n in (1, 2)],
        schema=["plate", "cell_line"],
        orient="row",
    )
    settings = {
        "raw": str(data / "breeze/Raw_Data_Demo_FULL.xlsx"),
        "columns": {
            "well": "WELL",
            "plate": ["SCREEN_NAME", "PLATE"],
            "treatment": "DRUG_NAME",
            "dose": "CONCENTRATION",
        },
        "constants": {"dose_unit": "nM"},
        "controls": {"negative": "dmso", "positive": "BzCl", "other": "cells"},
        "scores": {"b_score": "always"},
    }
    return _folder(parent, "breeze", settings | overrides, {"plates.csv": plates})


def vcfg(parent, data):
    data = data / "vcfg_pmmsq033"
    settings = {
        "raw": str(data / "PMMSq033_CTG_cellcount.csv"),
        "plate_maps": str(data / "PMMSq033_metadata.csv"),
        "columns": {"cell_line": "Cell_type", "dose_unit": "Unit_1"},
        "readouts": ["cell_viability"],
        "controls": {
            "negative": "DMSO",
            "positive": [{"treatment": "Staurosporine", "dose": 10}],
            "other": ["Staurosporine", "Media"],
        },
    }
    return _folder(parent, "vcfg", settings, {})


def inglese(parent, data):
    plates = pl.DataFrame(
        [(f"Exp{e}R{r}", f"Exp{e}", r) for e in range(1, 15) for r in (1, 2, 3)],
        schema=["plate", "layout", "replicate"],
        orient="row",
    )
    settings = {"raw": [{"path": str(data / "inglese/inglese.csv.gz"), "plate_columns": "Exp*"}]}
    return _folder(parent, "inglese", settings, {"plates.csv": plates})
