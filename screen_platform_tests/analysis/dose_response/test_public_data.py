"""Against GRmetrics, the GR authors' published values and an independent dense search."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from screen_platform.analysis.dose_response import (
    align_reads,
    dose_points,
    dose_response_metrics,
    gr_metrics,
    static_toxic_metrics,
)
from screen_platform_tests.analysis.dose_response import public
from screen_platform_tests.analysis.dose_response.inputs import as_wells, joined
from screen_platform_tests.analysis.dose_response.public import TOY_KEY, as_responses, read

beside_expected = cache(public.beside_expected)
every_dataset = pytest.mark.parametrize("name", public.DATASETS)


def ratio_error(ours, theirs):
    return (pl.col(ours) / pl.col(theirs) - 1).abs().fill_null(np.inf)


@every_dataset
def test_observed_summaries_match_grmetrics(name):
    table = beside_expected(name)

    np.testing.assert_allclose(table["ymax"], table["ref_ymax"], rtol=0, atol=1e-8)
    np.testing.assert_allclose(table["area"], table["ref_area"], rtol=0, atol=1e-8)


@every_dataset
def test_fits_reach_the_best_known_residual_and_verdict(name):
    table = beside_expected(name)
    is_optimal = pl.col("rss") <= 1.001 * pl.min_horizontal("ref_rss", "best_rss") + 1e-9
    clear = table.filter(pl.col("n") > 3, ~pl.col("best_pval").is_between(0.045, 0.055))

    assert table.select(is_optimal.fill_null(False).mean()).item() >= 0.995
    assert clear["fit"].to_list() == clear["best_fit"].to_list()


@every_dataset
def test_well_determined_parameters_match(name):
    errors = (ratio_error(p, f"best_{p}") for p in ("x50", "ec50", "hill"))
    worst = pl.max_horizontal(*errors, (pl.col("yinf") - pl.col("best_yinf")).abs())

    assert (
        beside_expected(name).filter("well_determined").select((worst < 0.01).mean()).item() >= 0.99
    )


@pytest.mark.parametrize(("tool", "tolerance"), [("R", 1e-3), ("python", 1e-3), ("matlab", 1e-2)])
def test_published_toy_gr50(tool, tolerance):
    published = read(f"toy/published_metrics_{tool}.tsv").drop_nulls("time")
    ours = beside_expected("toy_caseA").filter("well_determined", endpoint="GR")
    table = ours.join(
        published.select(pl.col("GR50").cast(float), treatment=joined(*TOY_KEY)), on="treatment"
    )

    assert table.height == ours.height
    assert table.select(ratio_error("x50", "GR50").max()).item() < tolerance


def test_published_mcf10a_gr50():
    ours = beside_expected("mcf10a").filter("well_determined", endpoint="GR")
    table = ours.join(read("mcf10a_published_metrics.csv"), on=["center", "agent", "replicate"])
    tolerance = pl.when(pl.col("center") == "Center 1A").then(0.03).otherwise(0.002)

    assert table.height == ours.height
    assert table.select((ratio_error("x50", "GR50") < tolerance).all()).item()


def test_all_of_ccle_reaches_the_best_residual_and_is_near_the_published_ic50():
    points = dose_points(responses=as_responses(public.ccle_table().rename({"agent": "treatment"})))
    table = (
        read("ccle_published.csv.gz")
        .join(read("expected/ccle_all_best.csv.gz"), on="curve_id")
        .rename({"agent": "treatment"})
        .join(dose_response_metrics(points), on=["cell_line", "treatment"])
    )
    in_range = table.filter(pl.col("ic50_published").is_between(0.0025, 8, closed="none"))
    fold = 2 ** (in_range["ic50"] / in_range["ic50_published"]).log(2).abs()

    assert table.height == 11_670
    assert (table["rss"] <= 1.001 * table["best_rss"] + 1e-9).mean() >= 0.995
    assert fold.median() < 1.09
    assert (fold < 2).mean() > 0.925


def test_toy_wells_get_the_controls_of_grmetrics_and_the_published_gr():
    table = read("toy/caseC.tsv").with_columns(
        pl.col("replicate").fill_nan(None).cast(pl.Int64),
        treatment=pl.when(pl.col("concentration") > 0).then("agent"),
        batch="perturbation",
    )
    table = table.with_columns(
        plate=joined("cell_line", "batch", "time") + pl.col("replicate").cast(str).fill_null("")
    )
    names = {"concentration": "dose", "time": "time_h", "cell_count": "signal"}
    points = dose_points(as_wells(table.rename(names))).select(
        "control_count",
        "time0_count",
        "gr",
        key=joined("cell_line", "treatment", "batch", "replicate", "time_h", "dose"),
    )
    for name in ("expected/toy_caseC_controls.csv.gz", "toy/published_values_R.tsv"):
        expected = read(name).with_columns(pl.col("time").cast(float))
        both = points.join(expected.with_columns(key=joined(*TOY_KEY, "concentration")), on="key")

        assert both.height == 1008
        np.testing.assert_allclose(both["control_count"], both["cell_count__ctrl"], atol=1e-8)
        np.testing.assert_allclose(both["time0_count"], both["cell_count__time0"], atol=1e-8)
    np.testing.assert_allclose(both["gr"], both["GR"], rtol=0, atol=1e-8)


def test_static_and_toxic_values_match_gr50():
    table = read("breast_live_dead.csv.gz").with_row_index("well", offset=1)
    responses = as_responses(table.rename({"agent": "treatment", "time": "time_h"}))
    points = dose_points(responses=responses)
    both = read("expected/breast_static_toxic.csv.gz").join(
        points.with_columns(row=pl.col("well").cast(int)), on="row"
    )

    assert both.height == 2463
    for ours, theirs in [("gr", "GRvalue"), ("gr_static", "GR_static"), ("gr_toxic", "GR_toxic")]:
        np.testing.assert_allclose(both[ours], both[theirs], rtol=0, atol=1e-8)
    assert both["dead_count"].to_list() == both["dead_count_adjusted"].to_list()
    assert static_toxic_metrics(points).height == 2 * gr_metrics(points).height


def test_a_real_time_course_aligns_and_gives_the_controls_of_its_72_h_extract():
    table = read("hts007_wells.csv.gz").rename({"concentration": "dose", "cell_count": "signal"})
    wells = as_wells(table.with_columns(treatment=pl.col("agent").replace("control", None)))
    extract = read("hts007_72h.csv.gz")
    reads = align_reads(wells, endpoint_h=72)
    ends = reads.filter("is_endpoint")

    assert reads["read_h"].n_unique() == 25
    assert set(ends.select("plate", "time_h").rows()) == set(
        extract.select("plate", "time_h").rows()
    )

    points = dose_points(wells)
    both = extract.join(ends, on=["plate", "time_h"]).join(
        points.rename({"time_h": "read_h"}), on=["plate", "well", "read_h"]
    )
    assert both.height == extract.height
    np.testing.assert_allclose(both["control_count"], both["cell_count__ctrl"], atol=1e-8)
    np.testing.assert_allclose(both["time0_count"], both["cell_count__time0"], atol=1e-8)
    assert gr_metrics(points).select(pl.sum("n_wells") + pl.sum("n_excluded")).item() == len(points)
