"""t-SNE and UMAP on simulated data, beside openTSNE and umap-learn."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score

from screen_platform.analysis.clustering import tsne, umap
from screen_platform.analysis.clustering.neighbours import neighbourhood
from screen_platform_tests.analysis.matrix.inputs import assert_close, planted

MAPS = {
    "tsne": lambda near: tsne.layout(near, 30),
    "umap": lambda near: umap.layout(near, 15, 0.1, 2**40),
}
SHAPES = {
    "groups": planted([40] * 10)[0],
    "roll": make_swiss_roll(400, noise=0.3, random_state=0)[0],
}


def with_themselves(near, count):
    """The neighbours as umap-learn takes them."""
    n = len(near.start)
    return (
        np.column_stack([np.arange(n), near.neighbours[:, : count - 1]]).astype(np.int32),
        np.column_stack([np.zeros(n), near.distances[:, : count - 1]]).astype(np.float32),
    )


def by_peer(method, near):
    if method == "tsne":
        from openTSNE import TSNE

        start = near.start * 1e-4
        return np.array(TSNE().fit(affinities=opentsne_affinities(near), initialization=start))
    from umap import UMAP

    start = near.start.astype(np.float32)
    options = {"init": start, "random_state": 1, "n_jobs": 1, "compatibility_layout": True}
    return UMAP(precomputed_knn=with_themselves(near, 15), **options).fit_transform(start)


def packing(layout):
    return np.median(KDTree(layout).query(layout, 6)[0][:, -1])


def opentsne_affinities(near):
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    index = PrecomputedNeighbors(near.neighbours, near.distances)
    return PerplexityBasedNN(knn_index=index, perplexity=30)


def test_affinities_are_those_of_opentsne():
    near = neighbourhood(SHAPES["groups"], 90, seed=1)
    expected = opentsne_affinities(near).P.toarray()
    assert_close(tsne.affinities(near, 30).toarray(), expected, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("size", [1e-4, 0.1, 1, 30])
def test_the_gradient_is_near_that_of_opentsne_without_approximation(size):
    from openTSNE.tsne import kl_divergence_bh

    near = neighbourhood(planted([250] * 4)[0], 90, seed=1)
    affinities, points = opentsne_affinities(near).P, near.start * size
    expected = kl_divergence_bh(points, affinities, dof=1, bh_params={"theta": 0})[1]
    gradient, rows = tsne.Gradient.of(affinities), np.array(points.T, np.float32, order="C")
    shuffled = np.random.default_rng(0).permutation(len(points))
    for order in (gradient.tree_order(rows), shuffled):
        error = gradient(rows, order).T - expected
        assert np.linalg.norm(error) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize("min_dist", [0, 0.1, 0.5, 1])
def test_the_curve_of_similarity_is_that_of_umap_learn(min_dist):
    from umap.umap_ import find_ab_params

    assert_close(umap.similarity_curve(min_dist), find_ab_params(1, min_dist), rtol=1e-3)


def test_memberships_are_those_of_umap_learn_also_among_equal_samples():
    from umap.umap_ import fuzzy_simplicial_set

    values = SHAPES["roll"]
    near = neighbourhood(np.vstack([values, values[:20], values[:5]]), 14, seed=1)
    indices, distances = with_themselves(near, 15)
    known = {"knn_indices": indices, "knn_dists": distances}
    expected = fuzzy_simplicial_set(near.start, 15, None, "euclidean", **known)[0]
    assert_close(umap.memberships(near, 15).toarray(), expected.toarray(), atol=1e-3)


@pytest.mark.filterwarnings("ignore:precomputed_knn")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", MAPS)
def test_maps_are_as_trustworthy_as_their_peers_and_as_dense(method, shape):
    near = neighbourhood(SHAPES[shape], 90, seed=1)
    ours, theirs = MAPS[method](near), by_peer(method, near)
    assert trustworthiness(SHAPES[shape], ours) > trustworthiness(SHAPES[shape], theirs) - 0.005
    assert packing(ours) == pytest.approx(packing(theirs), rel=0.15)


@pytest.mark.parametrize("method", MAPS)
def test_maps_keep_neighbours_that_pca_loses_and_repeat(method):
    values, groups = planted([15] * 12)
    near = neighbourhood(values, 90, seed=1)
    layout = MAPS[method](near)
    assert trustworthiness(values, layout) > 0.97
    assert silhouette_score(layout, groups) > silhouette_score(near.start, groups)
    assert (layout == MAPS[method](near)).all()


@pytest.mark.parametrize("method", MAPS)
@pytest.mark.parametrize("n", [10, 33, 200])
def test_copies_of_two_samples_and_a_far_outlier_make_a_finite_map(method, n):
    groups = np.arange(n) % 2
    values = np.vstack([np.eye(2)[groups], [[1e6, 1e6]]])
    layout = MAPS[method](neighbourhood(values, min(n, 90), seed=1))
    assert np.isfinite(layout).all()
    assert silhouette_score(layout[:n], groups) > 0.3
