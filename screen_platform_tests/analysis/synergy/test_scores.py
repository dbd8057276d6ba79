import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq

from screen_platform.analysis.synergy import MODELS
from screen_platform_tests.analysis.synergy.inputs import (
    GRID,
    bliss_pair,
    effect,
    independent,
    matrix,
    points_of,
    scored,
    synergy_cells,
    synergy_scores,
    synergy_single_agents,
)


def test_hsa_and_bliss_by_hand_from_one_dose_of_each_drug():
    observed = {(0, 0): 0, (1, 0): 20, (0, 1): 50, (1, 1): 75}
    row = scored(matrix(lambda *doses: observed[doses], grids=[[0.0, 1.0]] * 2))

    assert [row[model] for model in MODELS] == pytest.approx([25, 15, None, None])
    assert (row["call"], row["flags"]) == ("synergistic", {"too_few_doses"})
    assert "three doses" in row["reason"]


def test_independent_drugs_score_zero_under_bliss_and_zip():
    points = points_of(matrix(bliss_pair))
    cells = synergy_cells(points).filter(kind="combination")
    agents = synergy_single_agents(points).select("end_pct", "ec50", "hill")

    np.testing.assert_allclose(cells.select("bliss", "zip"), np.zeros((25, 2)), atol=1e-5)
    np.testing.assert_allclose(agents, [[90, 0.2, 1], [70, 0.5, 1.5]], rtol=1e-6)
    assert scored(matrix(bliss_pair))["flags"] == set()


def test_loewe_matches_a_root_search_with_unequal_plateaus():
    def expected(a, b):
        def excess_share(y):
            share_b = b / (0.5 * (y / (70 - y)) ** (1 / 1.5)) if y < 70 else 0
            return a / (0.2 * y / (90 - y)) + share_b - 1

        return brentq(excess_share, 1e-9, 90 - 1e-9)

    cells = synergy_cells(points_of(matrix(bliss_pair))).filter(kind="combination")
    roots = [expected(a, b) for a, b in cells.select("dose", "dose_2").rows()]

    np.testing.assert_allclose(cells["loewe_expected"], roots, atol=1e-5)


@pytest.mark.parametrize(("shift", "call"), [(15, "synergistic"), (-25, "antagonistic")])
def test_a_planted_interaction_is_called_by_the_threshold(shift, call):
    def response(a, b):
        return independent(effect(a, 3), effect(b, 5)) + shift * (a * b > 0)

    row = scored(matrix(response))

    assert (row["bliss"], row["call"], row["is_disputed"]) == (pytest.approx(shift), call, False)
    assert scored(matrix(response), threshold=30)["call"] == "additive"


def test_three_drugs_are_scored_where_all_are_present_and_each_pair_is_a_block():
    def response(a, b, c):
        return independent(bliss_pair(a, b), effect(c, 4)) - 12 * (a * b * c > 0)

    table = synergy_scores(points_of(matrix(response, "ABC")), seed=1)
    triple = table.drop_nulls("treatment_3").row(0, named=True)
    pairs = table.filter(pl.col("treatment_3").is_null())

    assert (triple["bliss"], triple["n_cells"]) == (pytest.approx(-12), 125)
    assert triple["window_dose_3_max"] / triple["window_dose_3_min"] == pytest.approx(16)
    np.testing.assert_allclose(pairs.select("bliss", "zip"), np.zeros((3, 2)), atol=1e-5)


def test_three_drugs_meet_the_null_of_loewe_and_of_zip():
    dilutions = matrix(lambda a, b, c: effect(a + b / 2 + c / 3, 0.3, 2), "ABC")
    unrelated = matrix(lambda a, b, c: independent(bliss_pair(a, b), effect(c, 1)), "ABC")
    for table, model in ((dilutions, "loewe"), (unrelated, "zip")):
        scores = synergy_scores(points_of(table), seed=1)
        np.testing.assert_allclose(scores[model], np.zeros(4), atol=1e-5)
        assert scores["css"].null_count() == 0


def test_a_drug_with_itself_is_additive_although_other_models_disagree():
    grids = [[0.0, 0.1, 0.14, 0.2, 0.28, 0.4]] * 2
    table = matrix(lambda a, b: effect(a + b, 0.3, 3), "AA", grids)
    row = scored(table)

    assert row["loewe"] == pytest.approx(0, abs=1e-5)
    assert (row["call"], row["hsa_call"], row["is_disputed"]) == ("additive", "synergistic", True)
    assert (row["flags"], row["n_cells"], row["n_wells"]) == ({"same_drug"}, 25, 25)
    assert scored(table, call_by="hsa")["call"] == "synergistic"


def test_models_that_point_opposite_ways_are_flagged():
    def response(a, b):
        return max(effect(a, 0.001, top=50), effect(b, 0.001, top=50)) + 12 * (a * b > 0)

    row = scored(matrix(response))

    assert (row["hsa_call"], row["bliss_call"]) == ("synergistic", "antagonistic")
    assert "models_conflict" in row["flags"]


@pytest.mark.parametrize("own_effect", [0, -20])
def test_an_inactive_drug_adds_nothing_under_loewe(own_effect):
    def response(a, b):
        return effect(a, 0.2) + 7 * (b > 0) if a else effect(b, 0.3, top=own_effect)

    row = scored(matrix(response))

    assert row["loewe"] == pytest.approx(7, abs=1e-5)
    assert "inactive_drug" in row["flags"]


def test_two_inactive_drugs_are_expected_to_do_nothing():
    assert scored(matrix(lambda a, b: 40 * (a * b > 0)))["loewe"] == pytest.approx(40)


def test_a_drug_short_of_its_midpoint_is_flagged():
    weak = matrix(lambda a, b: independent(effect(a, 0.2), effect(b, 9)))

    assert scored(weak)["flags"] == {"ec50_outside_range"}


def test_baseline_correction_undoes_a_planted_offset_exactly():
    offset = matrix(lambda a, b: -16 + 1.16 * bliss_pair(a, b))
    corrected, clean = scored(offset, correct_baseline=True), scored(matrix(bliss_pair))

    assert scored(offset)["bliss"] > 5
    assert corrected["baseline_pct"] == pytest.approx(-16)
    for name in (*MODELS, "css"):
        assert corrected[name] == pytest.approx(clean[name], abs=1e-5)
    tiny = matrix(bliss_pair, grids=[[0.0, 1.0]] * 2)
    assert "baseline_not_corrected" in scored(tiny, correct_baseline=True)["flags"]


def test_css_is_the_mean_response_with_the_partner_at_its_ec50():
    doses = np.geomspace(GRID[1], GRID[-1], 20_001)
    expected = (bliss_pair(doses, 0.5).mean() + bliss_pair(0.2, doses).mean()) / 2

    assert scored(matrix(bliss_pair))["css"] == pytest.approx(expected, abs=0.01)


def test_the_window_finds_planted_synergy():
    def response(a, b):
        return bliss_pair(a, b) + 9 * (0.04 <= a <= 0.64 and 0.01 <= b <= 0.16)

    row = scored(matrix(response), call_by="bliss")
    edges = [row[f"window_{dose}_{edge}"] for dose in ("dose", "dose_2") for edge in ("min", "max")]

    assert (edges, row["window_model"]) == ([0.04, 0.64, 0.01, 0.16], "bliss")
    assert row["window_score"] == pytest.approx(9)


def test_an_untreated_response_far_from_zero_is_flagged_unless_it_is_corrected():
    table = matrix(lambda a, b: 100 - 1.16 * (100 - bliss_pair(a, b)))

    assert "untreated_offset" in scored(table)["flags"]
    assert "untreated_offset" not in scored(table, correct_baseline=True)["flags"]


def noisy_blocks(count):
    table = pl.concat([matrix(bliss_pair, split=f"{n:03}") for n in range(count)] * 3)
    noise = np.random.default_rng(3).normal(0, 5, table.height)
    return points_of(table.with_columns(pl.col("inhibition_pct") + noise))


def test_bootstrap_intervals_cover_the_noise_free_scores():
    table = synergy_scores(noisy_blocks(200), seed=1, bootstrap_rounds=40)
    truth = scored(matrix(bliss_pair))

    for model in MODELS:
        covers = (table[f"{model}_low"] < truth[model]) & (truth[model] < table[f"{model}_high"])
        assert 0.88 <= covers.mean() <= 0.99
        assert truth[f"{model}_low"] is None


def test_the_seed_moves_only_intervals_and_other_blocks_move_nothing():
    points = noisy_blocks(3)
    first, other = (synergy_scores(points, seed=seed) for seed in (1, 2))

    assert synergy_scores(points.filter(split="002"), seed=1).equals(first[2])
    assert first.select(MODELS).equals(other.select(MODELS))
    assert (first["zip_low"] != other["zip_low"]).all()
