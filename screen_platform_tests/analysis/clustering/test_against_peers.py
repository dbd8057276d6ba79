"""On simulated data, beside SciPy, scikit-learn and plain loops."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics

from screen_platform.analysis.clustering import indices, medoids
from screen_platform.analysis.clustering.agreement import adjusted_rand
from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.neighbours import neighbourhood
from screen_platform.analysis.clustering.trees import grow
from screen_platform_tests.analysis.matrix.inputs import assert_close, planted

SCIPY_DISTANCES = {"manhattan": "cityblock", "maximum": "chebyshev"}
SCIPY_LINKAGES = {"mcquitty": "weighted", "ward.D2": "ward"}


@st.composite
def matrices(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    return rng.normal(size=(draw(st.integers(4, 40)), draw(st.integers(3, 9))))


@pytest.mark.parametrize(
    "distance", ["euclidean", "manhattan", "maximum", "canberra", "minkowski", "correlation"]
)
def test_distances_of_several_blocks_far_from_the_origin(distance):
    values = planted([200, 101], 7)[0] + 1e4
    expected = pdist(values, SCIPY_DISTANCES.get(distance, distance))
    space = Space(values, values, distance)
    assert_close(space.condensed, expected)
    assert_close(space.square, squareform(expected))
    rows = np.arange(3, 301, 7)
    assert_close(space.take(rows).square, squareform(expected)[np.ix_(rows, rows)])


def test_correlation_skips_gaps_pair_by_pair():
    values = planted([4, 4], 12)[0]
    values[[0, 1, 1, 5], [2, 2, 7, 9]] = np.nan
    expected = []
    for a, b in combinations(values, 2):
        both = ~np.isnan(a + b)
        expected.append(1 - np.corrcoef(a[both], b[both])[0, 1])
    assert_close(Space(values, np.nan_to_num(values), "correlation").condensed, expected)


def test_samples_that_share_no_feature_are_compared_on_their_filled_values():
    values = np.array([[1, np.nan], [np.nan, 4], [0, 0]])
    space = Space(values, np.nan_to_num(values), "manhattan")
    assert_close(space.condensed, [5, 2, 8])


@given(matrices(), st.sampled_from(["complete", "single", "average", "mcquitty", "ward.D2"]))
def test_trees_cuts_and_indices(values, linkage):
    space = Space(values, values)
    tree = grow(space, linkage)
    theirs = hierarchy.linkage(values, SCIPY_LINKAGES.get(linkage, linkage))
    assert_close(tree.heights, theirs[:, 2])
    cophenetic = hierarchy.cophenet(theirs, pdist(values))[0]
    assert_close(tree.cophenetic_correlation(space.condensed), cophenetic)
    partitions = [tree.cut(2), tree.cut(3)]
    for labels, cut in zip(partitions, indices.separations(space, partitions), strict=True):
        expected = hierarchy.fcluster(theirs, labels.max() + 1, "maxclust")
        assert metrics.adjusted_rand_score(labels, expected) == 1
        assert_close(cut.silhouettes, metrics.silhouette_samples(values, labels), atol=1e-7)
        score = metrics.calinski_harabasz_score(values, labels)
        assert_close(indices.centroid_indices(values, labels)[0], score)


@given(matrices())
def test_no_single_swap_improves_on_pam(values):
    square = squareform(pdist(values))
    found = medoids.pam(square, 3)
    others = ([*kept, new] for kept in combinations(found, 2) for new in range(len(values)))
    least = min(square[swapped].min(axis=0).sum() for swapped in others)
    assert square[found].min(axis=0).sum() == pytest.approx(least)


def test_clara_on_draws_comes_close_to_pam():
    values = planted([300, 200, 100], 10)[0]
    space = Space(values, values)
    drawn, whole = medoids.clara(space, 3, np.random.default_rng(0)), medoids.pam(space.square, 3)
    assert space.square[drawn].min(axis=0).sum() <= 1.01 * space.square[whole].min(axis=0).sum()


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc")), min_size=2))
def test_adjusted_rand(pairs):
    first, second = zip(*pairs, strict=True)
    ours = adjusted_rand(first, second)
    assert (1 if ours is None else ours) == pytest.approx(
        metrics.adjusted_rand_score(first, second)
    )


def test_nearest_neighbours_are_exact():
    values = planted([60, 40])[0]
    expected = squareform(pdist(values)).argsort(axis=1)[:, 1:9]
    assert (neighbourhood(values, 8, seed=1).neighbours == expected).all()
