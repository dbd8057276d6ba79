"""M-dist and its eigenvectors on simulated wells, beside the definition worked out plainly."""

import numpy as np
import polars as pl
import pytest

from screen_platform.analysis.imaging.images import CONTROL_GROUP
from screen_platform.analysis.morphology import eigen
from screen_platform.analysis.morphology.distances import Distances
from screen_platform.analysis.morphology.mahalanobis import distances, n_components
from screen_platform.analysis.morphology.relabelling import subsets


def plainly(treated, controls, relabelled=()):
    """Hutz et al.: M-dist, the number of components, and M-dist under other labels."""
    wells = np.vstack([treated, controls])
    left, singular, _ = np.linalg.svd((wells - wells.mean(0)) / wells.std(0), full_matrices=False)
    k = max(2, (np.cumsum(singular**2) < 0.9 * (singular**2).sum()).sum())
    scores = left[:, :k] * singular[:k]

    def m_dist(rows):
        one, other = scores[rows], np.delete(scores, rows, axis=0)
        pooled = np.cov(other.T)
        if len(one) > 1:
            pooled = (len(one) * np.cov(one.T) + len(other) * pooled) / len(wells)
        apart = one.mean(0) - other.mean(0)
        return np.sqrt(apart @ np.linalg.solve(pooled, apart))

    return m_dist(np.arange(len(treated))), k, np.array(list(map(m_dist, relabelled)))


def simulated(rng, *shape, factors=0):
    patterns = np.random.default_rng(0).normal(size=(factors, shape[-1]))
    return 100 + rng.normal(size=shape) + 3 * rng.normal(size=(*shape[:-1], factors)) @ patterns


@pytest.mark.parametrize("factors", [0, 5])
@pytest.mark.parametrize("n_features", [12, 150])
@pytest.mark.parametrize(("nt", "nc"), [(1, 32), (1, 8), (4, 30), (25, 40), (30, 5)])
def test_distances_follow_their_definition(nt, nc, n_features, factors):
    rng = np.random.default_rng(nt)
    controls = simulated(rng, nc, n_features, factors=factors)
    treated = simulated(rng, 16, nt, n_features, factors=factors)
    treated[0] += 50 * rng.normal(size=n_features)
    labels = subsets(nt + nc, nt, draws=99, exact_up_to=10_000, seed=3)
    found = distances(treated, controls, permutations=99, seed=3)
    for wells, ours in zip(treated[:3], found, strict=False):
        m_dist, k, others = plainly(wells, controls, labels.rows)
        others = others if labels.is_exact else np.append(others, m_dist)
        assert (ours.m_dist, ours.n_components) == (pytest.approx(m_dist, rel=1e-8), k)
        assert ours.mp_value == (others >= m_dist * (1 - 1e-9)).mean()


def test_wells_and_treatments_meet_the_controls_of_their_own_plates():
    rng = np.random.default_rng(1)
    plates, is_control = rng.integers(3, size=90), np.arange(90) % 2 == 0
    treatments = np.where(is_control, -1, rng.permutation(90) // 5)
    treatments[~is_control] = np.unique(treatments[~is_control], return_inverse=True)[1]
    values = simulated(rng, 90, 40)
    wells = pl.DataFrame({"is_reference": is_control}).with_columns(
        **dict.fromkeys(CONTROL_GROUP, pl.Series(plates)), cell_count=None
    )
    found = Distances(wells, values)

    def expected(own):
        controls = is_control & ~own & np.isin(plates, plates[own])
        return plainly(values[own], values[controls])[0]

    assert found.of_wells()["m_dist"].to_list() == pytest.approx(
        [expected(np.arange(90) == well) for well in range(90)]
    )
    assert found.of_treatments(treatments, permutations=99, seed=0)["m_dist"].to_list() == (
        pytest.approx([expected(treatments == one) for one in range(treatments.max() + 1)])
    )


@pytest.mark.parametrize("nt", [1, 3, 25])
def test_wells_that_give_no_covariance_have_a_reason_and_no_distance(nt):
    controls = np.ones((30, 80))
    alike, apart = distances(np.array([1, 2.0])[:, None, None] * np.ones((nt, 80)), controls)
    assert (alike.m_dist, alike.note) == (None, "the wells are all alike")
    assert (apart.m_dist, apart.note) == (None, "the wells vary too little to give a covariance")


SPECTRA = {
    "flat": np.linspace(1, 2, 40),
    "steep": 0.5 ** np.arange(40),
    "repeated": np.repeat([9.0, 8, 7, 1], 10) * (np.arange(40) < 33),
    "nearly repeated": np.r_[np.linspace(5, 9, 30), 0.1 + 1e-11 * np.arange(10)],
    "low rank": np.r_[3, 2, 1, np.zeros(37)],
    "zero": np.zeros(40),
}


@pytest.mark.parametrize("names", [*([name] for name in SPECTRA), list(SPECTRA)], ids=" ".join)
def test_projections_are_on_the_planted_eigenvectors(names):
    def how_many(values):
        # Between equal eigenvalues there is no one projection.
        return n_components(values) if names == ["flat"] else (values > 0.3).sum(axis=1)

    values = -np.sort(-np.array([SPECTRA[name] for name in names] * 8))
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(len(values), 40, 40)))[0]
    axes[0], k = np.eye(40), how_many(values)
    matrices, expected = (
        axes * scale[:, None] @ axes.transpose(0, 2, 1)
        for scale in (values, np.arange(40) < k[:, None])
    )
    projections, found = eigen.leading_projections(matrices, how_many)
    assert (found == k).all()
    np.testing.assert_allclose(projections, expected, atol=1e-11)


def test_ordinary_wells_need_no_lapack(monkeypatch):
    monkeypatch.delattr(np.linalg, "eigh")
    rng = np.random.default_rng(0)
    found = distances(simulated(rng, 100, 1, 200), simulated(rng, 32, 200))
    assert all(one.m_dist for one in found)
