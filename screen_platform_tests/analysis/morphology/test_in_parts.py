"""What is taken a part at a time, so as to fit in memory, beside the same taken whole."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

from screen_platform.analysis.morphology import precision, relabelling
from screen_platform.analysis.morphology.correlation import gapped_mean, pearson_in_parts
from screen_platform.analysis.morphology.well_values import StackedPlates, of_features


def cosines(values):
    unit = values / np.linalg.norm(values, axis=1, keepdims=True)
    return unit @ unit.T


def test_plates_with_other_features_in_other_orders_read_as_one_matrix():
    lists = [[1.0, 2, 3], [4, None, 6], [7, 8], [], [9, 10, 11]]
    wells = pl.DataFrame({"plate": list("AABCA"), "z": lists}, strict=False)
    scales = pl.DataFrame(
        {"plate": list("AAAAAABB"), "feature": list("xyzxyzzx"), "position": [1, 2, 3] * 2 + [1, 2]}
    )
    stacked = StackedPlates.of(wells, "z", scales, ["z", "y", "x"]).of_wells(np.array([4, 2, 1]))
    expected = np.array([[11, 10, 9], [7, np.nan, 8], [6, np.nan, 4]])
    np.testing.assert_array_equal(stacked[:], expected)
    np.testing.assert_array_equal(
        of_features(stacked, slice(1, 3))[np.r_[1, 0]], expected[1::-1, 1:]
    )
    assert stacked[:0].shape == (0, 3)


def test_correlations_skip_each_pair_s_gaps():
    rng = np.random.default_rng(0)
    values = 1e3 + rng.normal(size=(5, 60)) + rng.normal(size=60)
    values[1, rng.random(60) < 0.2] = values[3, 20:45] = np.nan
    is_known = ~np.isnan(values)
    expected = [
        [np.corrcoef(values[[i, j]][:, is_known[i] & is_known[j]])[0, 1] for j in range(5)]
        for i in range(5)
    ]
    found = pearson_in_parts(np.array_split(values, 4, axis=1), gapped_mean(values))
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("share_eligible", [1, 0.3, 0])
def test_the_nearest_of_another_compound_is_found_across_tiles(monkeypatch, share_eligible):
    monkeypatch.setattr(precision, "TILE", 7)
    rng = np.random.default_rng(0)
    values, compounds = rng.normal(size=(60, 5)), rng.integers(12, size=60)
    is_eligible, rows = rng.random(60) < share_eligible, np.arange(10, 60)
    is_open = is_eligible & (np.arange(60) >= 10) & (compounds[:, None] != compounds)
    expected = np.where(is_open.any(1), np.where(is_open, cosines(values), -2).argmax(1), -1)
    found = precision.nearest_other_compound(values, rows, compounds, is_eligible)
    assert (found == expected[rows]).all()


def test_average_precision_of_small_and_large_treatments_is_scikit_learn_s(monkeypatch):
    monkeypatch.setattr(precision, "TILE", 7)
    rng = np.random.default_rng(0)
    treatments = rng.permutation(np.repeat([-1, 0, 1, 2, 3, 4], [15, 20, 3, 3, 3, 1]))
    values = rng.normal(size=(45, 6)) + (treatments == 0)[:, None]
    found = precision.activity_precision(values, treatments, treatments < 0)
    assert sorted(found["row"]) == np.flatnonzero((treatments >= 0) & (treatments < 4)).tolist()
    for row, ours in found.select("row", "average_precision").rows():
        ranked = np.isin(treatments, [-1, treatments[row]]) & (np.arange(45) != row)
        theirs = average_precision_score(treatments[ranked] >= 0, cosines(values)[row, ranked])
        assert ours == pytest.approx(theirs)


def test_profiles_too_alike_for_single_precision_are_still_ranked_exactly():
    rng = np.random.default_rng(0)
    values = rng.normal(size=40) + 1e-4 * rng.normal(size=(90, 40))
    treatments, similarity = np.repeat([-1, *range(10)], [60] + [3] * 10), cosines(values)
    found = precision.activity_precision(values, treatments, treatments < 0)
    for row, ours in found.select("row", "average_precision").rows():
        ranked = np.isin(treatments, [-1, treatments[row]]) & (np.arange(90) != row)
        theirs = average_precision_score(treatments[ranked] >= 0, similarity[row, ranked])
        assert ours == pytest.approx(theirs)
    rows = np.arange(90)
    nearest = precision.nearest_other_compound(values, rows, rows, rows >= 0)
    assert (nearest == (similarity - np.eye(90)).argmax(axis=1)).all()


def test_drawn_subsets_are_even_and_alike_in_blocks_of_any_size(monkeypatch):
    whole = np.vstack(list(relabelling.drawn_subsets(20, 5, 4000, seed=1)))
    monkeypatch.setattr(relabelling, "DRAWN_AT_ONCE", 700)
    assert (np.vstack(list(relabelling.drawn_subsets(20, 5, 4000, seed=1))) == whole).all()
    assert (np.diff(whole) > 0).all()
    np.testing.assert_allclose(np.bincount(whole.ravel()), np.full(20, 1000), rtol=0.1)
