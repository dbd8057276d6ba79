"""The public dose-response sets as responses tables, beside their expected values."""

import polars as pl

from screen_platform.analysis.dose_response import dose_points, dose_response_metrics, gr_metrics
from screen_platform_tests.analysis.dose_response.inputs import complete, joined, read_table
from screen_platform_tests.public_data import public_data

TOY_KEY = ["cell_line", "agent", "perturbation", "replicate", "time"]
DATASETS = {
    "toy_caseA": ("toy/caseA.tsv", TOY_KEY),
    "toy_caseA_pooled": ("toy/caseA.tsv", ["cell_line", "agent", "perturbation", "time"]),
    "toy_division_time": ("toy/caseA_division_time.tsv", TOY_KEY),
    "mcf10a": ("mcf10a_counts.csv", ["center", "agent", "replicate"]),
    "breast_live_dead": ("breast_live_dead.csv.gz", ["cell_line", "agent"]),
    "hts007_72h": ("hts007_72h.csv.gz", ["cell_line", "agent"]),
    "ccle": ("ccle_points.csv.gz", ["curve_id"]),
}
OUR_NAMES = {
    "concentration": "dose",
    "viability": "viability_pct",
    "cell_count__ctrl": "control_count",
    "cell_count__time0": "time0_count",
    "dead_count__ctrl": "control_dead_count",
    "dead_count__time0": "time0_dead_count",
    "division_time": "doubling_time_h",
}
REFERENCE_NAMES = {
    "rel": {"ic50": "x50", "e_inf": "yinf", "e_max": "ymax", "auc": "area"},
    "GR": {"gr50": "x50", "gr_inf": "yinf", "gr_max": "ymax", "gr_aoc": "area", "gec50": "ec50"},
}


def read(name):
    return read_table(public_data("dose_response") / name)


def ccle_table():
    names = read("ccle_published.csv.gz").select("curve_id", "cell_line", "agent")
    return read("ccle_points.csv.gz").join(names, on="curve_id")


def as_responses(table):
    return complete(table.rename(OUR_NAMES, strict=False))


def beside_expected(name):
    """Our metrics under the reference's names, joined to its row for each curve and endpoint."""
    path, key = DATASETS[name]
    table = read(path)
    if "pert_type" in table.columns:
        table = table.filter(pert_type="trt_cp")
    table = table.with_columns(treatment=joined(*key), cell_line=None, time_h=None)
    if "treatment_duration" in table.columns:
        table = table.with_columns(time_h="treatment_duration")
    points = dose_points(responses=as_responses(table))
    ours = pl.concat(
        (
            metrics(points)
            .rename(REFERENCE_NAMES[endpoint])
            .with_columns(endpoint=pl.lit(endpoint))
            for endpoint, metrics in (("rel", dose_response_metrics), ("GR", gr_metrics))
        ),
        how="diagonal",
    )
    expected = read(f"expected/{name}.csv.gz").with_columns(treatment=joined(*key))
    return expected.join(ours, on=["treatment", "endpoint"], how="left")
