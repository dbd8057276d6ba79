"""Trees, scores and Relief on random inputs, beside scikit-learn or a calculation by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from screen_platform.analysis.prediction.forest import grow_forest
from screen_platform.analysis.prediction.relief import relief
from screen_platform.analysis.prediction.scores import score
from screen_platform.analysis.prediction.trees import answers, grow_tree, sort_features
from screen_platform.analysis.prediction.validation import assign_folds
from screen_platform_tests.analysis.matrix.inputs import assert_close

generators = st.integers(0, 9999).map(np.random.default_rng)


@given(generators, st.sampled_from([0, 3]), st.sampled_from([20, 200, 5000]))
def test_a_tree_finds_the_best_split_and_fits_its_samples(rng, n_classes, n):
    values = np.c_[rng.normal(size=(n, 3)).round(1), rng.permutation(n)]
    target = rng.integers(3, size=n).astype(float) if n_classes else rng.normal(size=n)
    weights = rng.integers(1, 4, n).astype(float)
    ours = grow_tree(sort_features(values), target, weights, n_classes, 4, 0.0, rng)
    grower = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    stump = grower(max_depth=1).fit(values, target, weights).tree_
    assert_close(ours.gain[0], (stump.impurity * stump.weighted_n_node_samples) @ [1, -1, -1])
    assert_close(answers(ours, values, np.arange(n)), target)


def test_a_regression_forest_is_as_good_as_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    values = rng.random((300, 9))
    target = 1e6 + np.sin(6 * values[:, 0]) + 2 * values[:, 1] + rng.normal(0, 0.1, 300)
    forest = grow_forest(values, target, np.arange(300), n_classes=0, mtry=3, trees=150, seed=1)
    theirs = RandomForestRegressor(150, max_features=3, oob_score=True, random_state=1)
    ours = score(target, forest.predict(values, out_of_bag=True)[0], 0)
    assert ours["r2"] == pytest.approx(theirs.fit(values, target - 1e6).oob_score_, abs=0.03)
    for importance in (forest.gini_importance(), forest.permutation_importance(values, target, 1)):
        assert importance[:2].min() > 3 * importance[2:].max()


@given(generators)
def test_scores_match_scikit_learn(rng):
    truth, predicted = np.resize([0.0, 0, 1, 2], 40), rng.integers(3, size=40).astype(float)
    ours = score(truth, predicted, 3) | score(truth, predicted, 0)
    theirs = {
        "error": metrics.zero_one_loss(truth, predicted),
        "balanced_error": 1 - metrics.balanced_accuracy_score(truth, predicted),
        "kappa": metrics.cohen_kappa_score(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted),
    }
    assert ours == pytest.approx(theirs | {"n": 40})


@given(generators, st.integers(2, 10))
def test_replicates_share_a_fold_and_are_out_of_bag_together(rng, folds):
    groups = rng.integers(15, size=40) * 7
    target, values = (groups % 2).astype(float), rng.normal(size=(40, 2))
    fold_of = assign_folds(target, groups, folds, seed=1)
    assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))
    forest = grow_forest(values, target, groups, n_classes=2, mtry=1, trees=10, seed=1)
    for left_out in forest.left_out:
        assert not set(groups[left_out]) & set(np.delete(groups, left_out))


def test_relief_by_hand():
    """Each corner's hit differs in the second feature, and its nearest miss in the first."""
    corners = np.array([[0.0, 0], [0, 5], [2, 0], [2, 5]])
    options = {"has_classes": True, "neighbours": 1, "seed": 0}
    assert_close(relief(corners, corners[:, 0] / 2, np.arange(4), **options), [1, -1])


@pytest.mark.parametrize("has_classes", [True, False])
def test_relief_finds_features_that_matter_only_together(has_classes):
    values = np.random.default_rng(0).uniform(-1, 1, (400, 8))
    product = values[:, 2] * values[:, 5]
    target = (product > 0).astype(float) if has_classes else product
    weights = relief(values, target, np.arange(400), has_classes=has_classes, seed=0)
    assert set(np.argsort(weights)[-2:]) == {2, 5}
