"""Clusters around centres: k-means, k-modes and Gaussian mixtures."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.robust import Floats

COVARIANCES = {"VII": "spherical", "VVI": "diag", "EEE": "tied", "VVV": "full"}
"""By mclust's names."""
MOST_ROUNDS = 100
FEWEST_FOR_THREADS = 1_000_000


def kmeans(points: Floats, k: int, starts: int, rng: np.random.Generator) -> Labels:
    from sklearn.cluster import KMeans

    with _threads_for(points):
        labels = KMeans(k, n_init=starts, random_state=_seed(rng)).fit_predict(points)
    return labels.astype(np.intp)


def kmodes(codes: Floats, k: int, starts: int, rng: np.random.Generator) -> tuple[Labels, int]:
    """Clusters with the fewest mismatches to their modes, and that number. A gap is none."""
    widths = np.nanmax(codes, axis=0, initial=0).astype(np.intp) + 1
    offsets = np.cumsum(widths) - widths
    rows, columns = np.nonzero(~np.isnan(codes))
    indicators = np.zeros((len(codes), widths.sum()), np.float32)
    indicators[rows, offsets[columns] + codes[rows, columns].astype(np.intp)] = 1
    attempts = (_settle_modes(indicators, widths, k, rng) for _ in range(starts))
    return min(attempts, key=lambda attempt: attempt[1])


def _settle_modes(
    indicators: np.ndarray, widths: Labels, k: int, rng: np.random.Generator
) -> tuple[Labels, int]:
    """Starts far apart, as k-means++ does, and breaks ties between categories at random."""
    measured, offsets = indicators.sum(axis=1), np.cumsum(widths) - widths
    starts, apart = [], np.full(len(indicators), float(len(widths)))
    for _ in range(k):
        weights = apart**2 + 1e-9
        starts.append(rng.choice(len(weights), p=weights / weights.sum()))
        apart = np.minimum(apart, measured - indicators @ indicators[starts[-1]])
    modes, fewest = indicators[starts], np.inf
    for _ in range(MOST_ROUNDS):
        matches = indicators @ modes.T
        labels, mismatches = (
            matches.argmax(axis=1),
            (measured - matches.max(axis=1)).sum(dtype=float),
        )
        if mismatches >= fewest:
            break
        fewest = mismatches
        counts = np.eye(k, dtype=np.float32)[labels].T @ indicators + rng.random(modes.shape) / 2
        most = np.maximum.reduceat(counts, offsets, axis=1).repeat(widths, axis=1)
        modes = (counts == most).astype(np.float32)
    return labels, int(mismatches)


@dataclass(frozen=True, eq=False)
class Mixture:
    model: str
    labels: Labels
    bic: float | None
    """With mclust's sign, so that more is better. None if a component is too small to trust."""


def mixture(points: Floats, k: int, model: str, starts: int, rng: np.random.Generator) -> Mixture:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    floor = 1e-6 * points.var(axis=0).mean()
    fitted = GaussianMixture(
        k,
        covariance_type=COVARIANCES[model],
        reg_covar=floor,
        n_init=starts,
        max_iter=MOST_ROUNDS * 3,
        random_state=_seed(rng),
    )
    with (
        _threads_for(points),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        labels = fitted.fit_predict(points).astype(np.intp)
    # A component that hugs a few samples has a likelihood without bound.
    fewest = {"EEE": 2, "VVV": 2 * (points.shape[1] + 1)}.get(model, 5)
    is_sound = (k == 1 and model != "VVV") or np.bincount(labels, minlength=k).min() >= fewest
    return Mixture(model, labels, -float(fitted.bic(points)) if is_sound else None)


def best_mixture(points: Floats, k: int, starts: int, rng: np.random.Generator) -> Mixture:
    fits = (mixture(points, k, model, starts, rng) for model in COVARIANCES)
    return max(fits, key=lambda fit: -np.inf if fit.bic is None else fit.bic)


def _threads_for(points: Floats) -> AbstractContextManager[object]:
    """On small data, scikit-learn's threads spend far longer waiting than working."""
    return _thread_pools().limit(limits=1 if points.size < FEWEST_FOR_THREADS else None)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
