"""Blocks as laboratories lay them out: replicated, incomplete or spread over plates."""

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from screen_platform.analysis.dose_response import dose_points
from screen_platform.analysis.synergy import MODELS, Combinations
from screen_platform_tests.analysis.synergy.inputs import (
    GRID,
    IS_MARGIN,
    bliss_pair,
    effect,
    independent,
    matrix,
    plate,
    points_of,
    scored,
    synergy_cells,
    synergy_scores,
    with_value,
)

INNER = matrix(bliss_pair).filter(~IS_MARGIN)


def test_replicates_are_averaged_before_scoring():
    table = pl.concat(matrix(lambda a, b, d=d: bliss_pair(a, b) + d) for d in (-3, 3))
    cell = synergy_cells(points_of(table)).row(-1, named=True)

    assert [cell["bliss"], cell["inhibition_sd"]] == pytest.approx([0, 18**0.5])
    assert cell["n_wells"] == 2


def test_missing_cells_are_left_out_and_counted():
    table = with_value(matrix(bliss_pair), 0.16, 0.16, None)
    table = table.filter((pl.col("conc1") != 2.56) | (pl.col("conc2") != 0.01))
    row = scored(table)

    assert [row["bliss"], row["zip"]] == pytest.approx([0, 0], abs=1e-5)
    assert (row["n_cells"], row["n_missing_cells"]) == (23, 2)
    assert row["flags"] == {"missing_cells", "wells_excluded"}


def test_single_agents_on_another_grid_are_read_off_their_curves():
    alone = matrix(bliss_pair, grids=[[0.0, 0.005, 0.03, 0.1, 0.5, 2.0]] * 2).filter(IS_MARGIN)
    row, full = scored(pl.concat([INNER, alone])), scored(matrix(bliss_pair))
    cells = synergy_cells(points_of(pl.concat([INNER, alone])))

    assert [row[m] for m in MODELS] == pytest.approx([full[m] for m in MODELS], abs=1e-5)
    assert row["flags"] == {"single_agent_interpolated", "single_agent_extrapolated"}
    assert (cells["is_in_matrix"].sum(), cells["is_interpolated"].sum()) == (36, 10)


def test_doses_far_beyond_the_single_agent_are_not_scored():
    table = matrix(bliss_pair).filter((pl.col("conc1") != 2.56) | (pl.col("conc2") > 0))

    assert scored(table)["n_missing_cells"] == 5


def test_a_block_without_single_agents_says_so():
    row = scored(INNER)

    assert row["hsa"] is row["call"] is row["window_score"] is None
    assert row["reason"] == "a single agent is missing at this dose"


def test_each_pair_uses_the_single_agent_rows_it_was_run_with():
    weaker = matrix(lambda a, c: independent(effect(a, 2.0), effect(c, 0.3)), "AC")
    table = synergy_scores(points_of(pl.concat([matrix(bliss_pair), weaker])), seed=1)

    np.testing.assert_allclose(table["bliss"], [0, 0], atol=1e-9)


def test_single_agents_come_from_the_blocks_plate_or_else_from_another():
    vehicle = matrix(bliss_pair).head(1)
    margins = plate(matrix(bliss_pair).filter(IS_MARGIN), "singles", 7)
    misleading = plate(matrix(lambda a, b: bliss_pair(a, b) / 2).filter(IS_MARGIN), "other", 9)
    for wells, flags in (
        ([plate(pl.concat([vehicle, INNER]), "pairs", 30), margins], "single_agent_elsewhere"),
        ([plate(matrix(bliss_pair), "whole", 30), misleading], None),
    ):
        table = synergy_scores(dose_points(pl.concat(wells)), seed=1)

        assert table["bliss"].item() == pytest.approx(0, abs=1e-9)
        assert table["flags"].item() == flags


@pytest.mark.parametrize(
    ("a", "b", "value"), [(0.04, 0, 70), (0.64, 0, 5), (0, 0.01, 50), (2.56, 0, 10), (0, 2.56, 100)]
)
def test_a_spoilt_single_agent_well_is_named(a, b, value):
    table = with_value(matrix(bliss_pair), a, b, value)
    named = synergy_cells(points_of(table)).filter("is_distorting")

    assert named.select("dose", "dose_2").rows() == [(a, b)]
    assert "single_agent_distorts" in scored(table)["flags"]


def test_strong_synergy_is_not_blamed_on_a_single_agent():
    table = matrix(lambda a, b: independent(effect(a * (1 + 30 * b), 1, 2), effect(b, 2)))
    row = scored(table)

    assert (row["call"], row["flags"]) == ("synergistic", set())


def test_single_agents_alone_are_no_block():
    assert Combinations.of(points_of(matrix(bliss_pair).filter(IS_MARGIN))) is None


@given(st.integers(0, 10_000))
def test_row_order_drug_order_and_dose_unit_change_nothing(seed):
    generator = np.random.default_rng(seed)
    table = matrix(lambda a, b: bliss_pair(a, b) + generator.normal(0, 8))
    swapped = table.sample(fraction=1, shuffle=True, seed=seed).with_columns(
        pl.col("conc1", "conc2") * 1000, drug1=pl.lit("Z")
    )
    names = [*MODELS, "css", "window_score"]
    original, changed = scored(table), scored(swapped)

    assert [changed[n] for n in names] == pytest.approx([original[n] for n in names], abs=0.01)


@given(
    st.integers(0, 10_000),
    st.sampled_from(["AB", "AA", "ABC", "AAB"]),
    st.sampled_from([0.03, 0.2, 0.6, 2.5]),
    st.booleans(),
)
def test_any_subset_of_a_design_gives_a_score_or_a_reason(seed, names, share, correct_baseline):
    generator = np.random.default_rng(seed)
    table = matrix(lambda *_: generator.normal(30, 90), names, [GRID[:5]] * len(names))
    table = table.sample(1 + int(share * table.height), with_replacement=True, seed=seed)
    is_kept = pl.Series(generator.random(table.height) > 0.15)
    points = points_of(table.with_columns(pl.when(is_kept).then("inhibition_pct")))
    assume(points is not None and Combinations.of(points))
    scores = synergy_scores(points, seed=1, bootstrap_rounds=2, correct_baseline=correct_baseline)
    cells = synergy_cells(points).filter(kind="combination")

    for result in (scores, cells):
        is_complete = result.select(pl.all_horizontal(pl.col(MODELS).is_not_null())).to_series()
        is_complete &= result.get_column("call", default=is_complete).is_not_null()
        assert (is_complete == result["reason"].is_null()).all()
    combined = points.drop_nulls("treatment_2")
    assert scores["n_wells"].sum() == combined["inhibition_pct"].count()
