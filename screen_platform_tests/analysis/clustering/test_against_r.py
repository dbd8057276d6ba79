import numpy as np
import polars as pl
import pytest

from screen_platform.analysis.clustering import centres, indices, medoids
from screen_platform.analysis.clustering.agreement import adjusted_rand
from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.trees import grow
from screen_platform_tests.analysis.matrix.inputs import assert_close, from_r, r_input, vector

DISTANCES = ["euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"]


def space_of(name="auto", distance="euclidean"):
    values = r_input(name)
    if distance != "sqeuclidean":
        return Space(values, np.nan_to_num(values), distance, p=3)
    space = Space(values, values)
    space.condensed[:] **= 2
    return space


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("name", ["auto", "gaps"])
@pytest.mark.parametrize("distance", DISTANCES)
def test_distances(name, distance):
    expected = from_r("distances").filter(input=name).sort("i", "j")[distance]
    assert_close(space_of(name, distance).condensed, expected)


def test_every_tree_that_does_not_depend_on_ties():
    cases = from_r("hclust").filter("order_free").rows(named=True)
    assert len(cases) == 79
    for case in cases:
        space = space_of(case["input"], case["distance"])
        tree = grow(space, case["linkage"])
        assert_close(tree.heights, vector(case["heights"]))
        assert_close(tree.cophenetic_correlation(space.condensed), case["cophenetic"])
        for k in (2, 3, 5, 8):
            assert adjusted_rand(tree.cut(k), vector(case[f"k{k}"])) == pytest.approx(1)


def test_diana():
    space, expected = space_of(), from_r("diana").row(0, named=True)
    tree = grow(space, "diana")
    assert_close(tree.heights, vector(expected["heights"]))
    assert_close(tree.cophenetic_correlation(space.condensed), expected["cophenetic"])
    for k in (2, 5, 8):
        assert adjusted_rand(tree.cut(k), vector(expected[f"k{k}"])) == pytest.approx(1)
    beside = np.r_[np.inf, tree.heights[tree.steps], np.inf]
    left_alone_at = np.minimum(beside[:-1], beside[1:])
    assert_close(1 - left_alone_at.mean() / tree.heights[-1], expected["coefficient"])


def test_pam_clara_and_silhouettes(rng):
    space = space_of()
    for case in from_r("pam").rows(named=True):
        start = medoids.build(space.square, case["k"])
        found = medoids.swap(space.square, start)
        assert_close(space.square[start].min(axis=0).mean(), case["build"])
        assert_close(space.square[found].min(axis=0).mean(), case["swap"])
        assert sorted(found + 1) == sorted(vector(case["medoids"]))
        (cut,) = indices.separations(space, [space.nearest(found)])
        assert_close(cut.silhouettes, vector(case["widths"]))
        drawn = medoids.clara(space, case["k"], rng)
        assert space.square[drawn].min(axis=0).mean() <= 1.01 * case["clara"]


def test_kmeans(rng):
    space = space_of()
    for k, best in from_r("kmeans").select("k", "within_ss").rows():
        (cut,) = indices.separations(space, [centres.kmeans(space.filled, k, 100, rng)])
        assert 0.99 * best <= cut.within <= 1.03 * best


def test_kmodes(rng):
    codes = (r_input() > -0.5).astype(float) + (r_input() > 0.5)
    for k, _, median in from_r("kmodes").rows():
        labels, mismatches = centres.kmodes(codes, k, 20, rng)
        counts = [(codes[labels == c, :, None] == [0, 1, 2]).sum(axis=0) for c in range(k)]
        assert mismatches == codes.size - sum(count.max(axis=1).sum() for count in counts)
        assert mismatches <= median


@pytest.mark.parametrize("model", centres.COVARIANCES)
def test_bic_of_one_component(model, rng):
    scores = from_r("pca_scores").select("PC1", "PC2", "PC3").to_numpy()
    assert_close(centres.mixture(scores, 1, model, 1, rng).bic, from_r("mclust_bic")[model][0])


def test_indices_of_the_number_of_clusters():
    space = space_of()
    expected = from_r("nbclust").pivot("index", index="k", values="value")
    partitions = [grow(space, "ward.D2").cut(k) for k in expected["k"]]
    cuts = indices.separations(space, partitions)
    ours = pl.DataFrame(
        [
            (
                *indices.centroid_indices(space.filled, labels),
                cut.within,
                # NbClust scores a sample that is alone as 1.
                cut.silhouettes.mean() + (cut.sizes == 1).sum() / len(labels),
            )
            for labels, cut in zip(partitions, cuts, strict=True)
        ],
        ["ch", "db", "tracew", "silhouette"],
        orient="row",
    )
    assert_close(ours.to_numpy(), expected[ours.columns].to_numpy(), rtol=0, atol=1e-4)
