from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screen_platform.analysis.matrix.engineered import principal_components
from screen_platform.analysis.matrix.model import UnsuitableDataError
from screen_platform.analysis.matrix.preparation import fit, prepare
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform_tests.analysis.matrix.inputs import (
    as_matrix,
    assert_close,
    from_r,
    planted,
    public_matrix,
    r_input,
)

NAN = np.nan


def test_every_scaling_matches_r_with_and_without_gaps():
    cases = from_r("scalings").partition_by("input", "scaling", as_dict=True)
    assert len(cases) == 18
    for (name, scaling), expected in cases.items():
        matrix = public_matrix("matrix" if name == "matrix" else "matrix_gaps")
        scaled = prepare(matrix, Recipe(scaling=scaling, impute="none"))
        assert_close(scaled.values, expected.drop("input", "scaling", "id").to_numpy())


def test_principal_components_match_prcomp():
    axes = principal_components(r_input(), 16)
    assert_close(np.sqrt(axes.variances), from_r("pca_variance")["sdev"])
    assert_close(axes.proportions, from_r("pca_variance")["proportion"])
    assert_close(axes.weights, from_r("pca_loadings").drop("feature").to_numpy())
    assert_close(axes.apply(r_input()), from_r("pca_scores").drop("id").to_numpy())


@given(st.integers(3, 12), st.integers(1, 12), st.integers(0, 99))
def test_components_of_wide_and_tall_matrices_match_an_svd(n, p, seed):
    values = np.random.default_rng(seed).normal(size=(n, p))
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    rank = min(n - 1, p)
    scores = principal_components(values, 99).apply(values)
    assert_close(np.abs(scores), np.abs(left * singular)[:, :rank], 1e-6, 1e-8)


def test_components_are_kept_until_they_reach_four_fifths_of_the_variance():
    orthogonal = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    matrix = as_matrix(orthogonal * np.sqrt([70, 20, 10]))
    assert prepare(matrix, Recipe(scaling="none", features="components")).features == ["PC1", "PC2"]


def test_cpm_and_tpm_by_hand():
    counts = as_matrix([[10, 30], [300, 100]], is_counts=True, lengths=np.array([1000, 3000]))
    plain = Recipe(log="none", scaling="none")
    assert_close(prepare(counts, plain).values, [[250e3, 750e3], [750e3, 250e3]])
    assert_close(prepare(counts, replace(plain, counts="tpm")).values, [[5e5, 5e5], [9e5, 1e5]])
    assert_close(prepare(counts, Recipe(scaling="none")).values[0, 0], np.log2(250_001))
    with pytest.raises(UnsuitableDataError, match="length"):
        prepare(replace(counts, lengths=None), Recipe(counts="tpm"))


def test_a_value_without_a_logarithm_is_refused_by_name():
    with pytest.raises(UnsuitableDataError, match=r"0 for f1 in s0.*pseudocount"):
        prepare(as_matrix([[1, 0], [10, 9]]), Recipe(log="log10"))
    recipe = Recipe(log="log10", pseudocount=1, scaling="none")
    assert_close(prepare(as_matrix([[0], [9]]), recipe).values, [[0], [1]])


def test_clipping_follows_scaling():
    values = prepare(as_matrix([[0]] * 24 + [[5]]), Recipe(clip=3)).values
    assert_close(values[[0, -1], 0], [-0.2, 3])


@pytest.mark.parametrize(
    ("impute", "fill"), [(None, 2), ("mean", 4), ("minimum", 1), ("none", NAN)]
)
def test_gaps_are_filled_as_asked(impute, fill):
    values = prepare(
        as_matrix([[1, 1], [2, 2], [9, 3], [NAN, 4]]), Recipe(scaling="none", impute=impute)
    ).values
    assert_close(values[:, 0], [1, 2, 9, fill])


def test_each_dropped_feature_has_a_reason():
    matrix = as_matrix([[1, NAN, 0.1, 0], [2, NAN, 0.1, 0], [3, NAN, 0.1, 0], [5, 1, 0.1, 7]])
    assert fit(matrix, Recipe(scaling="robust_z")).dropped == {
        "f1": "too many missing values",
        "f2": "the same in every sample",
        "f3": "scaling robust_z would divide by zero",
    }


def test_robust_z_profiles_are_not_rescaled_unless_asked():
    matrix = as_matrix(planted([5, 5])[0], is_robust_z=True)
    assert_close(prepare(matrix, Recipe()).values, matrix.values)
    assert_close(prepare(matrix, Recipe(scaling="auto")).values.std(axis=0, ddof=1), 1)


def test_a_preparation_applies_what_it_learnt_to_other_samples():
    preparation = fit(as_matrix([[1, 1], [2, 2], [3, 3]]), Recipe())
    others = as_matrix([[12, NAN], [NAN, NAN]])
    assert_close(preparation.apply(others).values, [[10, 0], [NAN, NAN]])


def test_a_set_scores_the_mean_of_its_members_that_are_present():
    sets = {"pair": ["F0", "f2", "absent"], "lone": ["f1"]}
    recipe = Recipe(scaling="none", features="sets")
    scores = prepare(as_matrix([[1, 5, 3], [2, 6, 8]]), recipe, sets)
    assert scores.features == ["pair"]
    assert_close(scores.values, [[2], [5]])


def test_samples_without_a_treatment_are_not_replicates_of_each_other():
    samples = pl.DataFrame({"sample": list("abcde"), "treatment": ["x", "y", "x", None, None]})
    matrix = as_matrix(np.eye(5), samples=samples, replicate_columns=("treatment",))
    assert matrix.replicate_groups().tolist() == [0, 1, 0, 2, 3]
