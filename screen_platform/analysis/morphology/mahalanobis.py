"""Mahalanobis distance from the controls, and its mp-value (Hutz et al. 2013)."""

from dataclasses import dataclass

import numpy as np

from screen_platform.analysis.morphology.profiles import Indices
from screen_platform.analysis.morphology.relabelling import TIED, subsets
from screen_platform.analysis.robust import ROUNDING, Floats

VARIANCE_KEPT = 0.9
EXACT_UP_TO = 10_000
FEW_TREATED = 24
"""Up to here a system of the treated wells is quicker than one of the components."""
SINGULAR = 1e-11


@dataclass(frozen=True)
class Distance:
    m_dist: float | None = None
    mp_value: float | None = None
    smallest_p: float | None = None
    is_exact: bool | None = None
    n_components: int | None = None
    note: str | None = None


def scale_rows(values: Floats) -> Floats:
    """Each well standardised across its features, as in the published code."""
    deviation = values.std(axis=1, ddof=1, keepdims=True)
    return (values - values.mean(axis=1, keepdims=True)) / np.where(deviation > 0, deviation, 1)


def leading_components(wells: Floats) -> Floats:
    """Unit-length scores of the components that stay below 90% of the variance; at least two."""
    mean = wells.mean(axis=0)
    scaled = wells - mean
    length = np.sqrt(np.einsum("ij,ij->j", scaled, scaled))
    scaled /= np.where(length > ROUNDING * np.abs(mean), length, np.inf)
    is_wide = len(wells) <= wells.shape[1]
    variances, axes = np.linalg.eigh(scaled @ scaled.T if is_wide else scaled.T @ scaled)
    variances, axes = variances[::-1], axes[:, ::-1]
    below = int((variances.cumsum() < VARIANCE_KEPT * variances.sum()).sum())
    k = min(max(2, below), int((variances > 1e-12 * variances[0]).sum()))
    return axes[:, :k] if is_wide else scaled @ (axes[:, :k] / np.sqrt(variances[:k]))


def distance(
    treated: Floats, controls: Floats, *, permutations: int = 1000, seed: int = 0
) -> Distance:
    """Neither may have gaps. The p-value counts the observed labelling, so it is never 0."""
    nt, n = len(treated), len(treated) + len(controls)
    if len(controls) < 3:
        return Distance(note="fewer than 3 control wells")
    scores = leading_components(np.concatenate([treated, controls]))
    k = scores.shape[1]
    if not k:
        return Distance(note="the wells are all alike")
    others = subsets(n, nt, draws=permutations, exact_up_to=EXACT_UP_TO, seed=seed)
    chosen = others.rows if others.is_exact else np.vstack([np.arange(nt), others.rows])
    squares = _squared_distances(scores, chosen)
    if not np.isfinite(squares[0]):
        return Distance(n_components=k, note="the wells vary too little to give a covariance")
    # With groups of one size, swapping their labels gives the same distance.
    certain = 2 if others.is_exact and n == 2 * nt else 1
    return Distance(
        m_dist=float(np.sqrt(squares[0])),
        mp_value=float((squares >= squares[0] * (1 - TIED)).mean()),
        smallest_p=certain / len(squares),
        is_exact=others.is_exact,
        n_components=k,
    )


def _squared_distances(scores: Floats, chosen: Indices) -> Floats:
    (n, k), nt = scores.shape, chosen.shape[1]
    nc = n - nt
    if nt == 1:
        leverage = np.einsum("ij,ij->i", scores, scores)[chosen[:, 0]] * n / nc
        rest = 1 - leverage
        squares = np.full(len(chosen), np.inf)
        return np.divide(leverage * (nc - 1) * n / nc, rest, out=squares, where=rest > SINGULAR)
    a, b = nc / (n * (nc - 1)), nt / (n * (nt - 1))
    if nt <= FEW_TREATED:
        from screen_platform.analysis.morphology.kernels import squared_distances

        return squared_distances(scores @ scores.T, chosen, a, b)
    # The scores' total scatter is the identity, so the controls' follows from the treated's.
    squares = np.full(len(chosen), np.inf)
    for index, rows in enumerate(chosen):
        treated = scores[rows]
        total = treated.sum(axis=0)
        pooled = (b - a) * (treated.T @ treated)
        pooled -= np.outer(total, total * ((b - a) / nt + a * n / (nt * nc)))
        pooled.flat[:: k + 1] += a
        try:
            solved = np.linalg.solve(pooled, total)
        except np.linalg.LinAlgError:
            continue
        if np.abs(solved).max() * a * SINGULAR < 1:
            squares[index] = max(total @ solved, 0) * (n / (nt * nc)) ** 2
    return squares
