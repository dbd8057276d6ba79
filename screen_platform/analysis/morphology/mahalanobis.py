"""Mahalanobis distance from the controls, and its mp-value (Hutz et al. 2013)."""

from typing import NamedTuple

import numpy as np

from screen_platform.analysis.morphology.eigen import leading_eigenvectors, leading_projections
from screen_platform.analysis.morphology.kernels import squared_distances
from screen_platform.analysis.morphology.profiles import Indices
from screen_platform.analysis.morphology.relabelling import TIED, subsets
from screen_platform.analysis.morphology.stacks import Stacks
from screen_platform.analysis.robust import Floats

VARIANCE_KEPT = 0.9
EXACT_UP_TO = 10_000
FEWEST_CONTROLS = 3
FEW_TREATED = 24
"""Up to here a system of the treated wells is quicker than a series in the components."""
SINGULAR = 1e-11
VALUES_AT_ONCE = 2**21


class Distance(NamedTuple):
    n_control_wells: int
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


def distances(
    treated: Floats, controls: Floats, *, permutations: int = 1000, seed: int = 0
) -> list[Distance]:
    """Of treatments by wells by features, each from the same controls. Neither may have gaps.

    The p-value counts the observed labelling, so it is never 0.
    """
    (count, nt, width), nc = treated.shape, len(controls)
    if note := _why_none(nc, width):
        return [Distance(nc, note=note)] * count
    others = subsets(nt + nc, nt, draws=permutations, exact_up_to=EXACT_UP_TO, seed=seed)
    chosen = others.rows if others.is_exact else np.vstack([np.arange(nt), others.rows])
    # With groups of one size, swapping their labels gives the same distance.
    certain = 2 if others.is_exact and nc == nt else 1
    stacks, found = Stacks(controls), []
    n_parts = -(-count * (nt + nc) * width // VALUES_AT_ONCE)
    for part in np.array_split(treated, min(n_parts, count)):
        squares, k = _squared_distances(stacks, part, chosen)
        found += _judged(squares[:, 0], squares, k, nc, certain, others.is_exact)
    return found


def distances_among(controls: Floats) -> list[Distance]:
    """Of each control from the others. All have the same stack of wells, and so its components."""
    n, width = controls.shape
    if note := _why_none(n - 1, width):
        return [Distance(n - 1, note=note)] * n
    nobody, everybody = np.empty((1, 0, width)), np.arange(n)[:, None]
    squares, k = _squared_distances(Stacks(controls), nobody, everybody)
    return _judged(squares[0], squares, k.repeat(n), n - 1, 1, True)


def _why_none(n_controls: int, n_features: int) -> str | None:
    if not n_features:
        return "no usable feature"
    return f"fewer than {FEWEST_CONTROLS} control wells" if n_controls < FEWEST_CONTROLS else None


def _judged(
    observed: Floats, relabelled: Floats, k: Indices, nc: int, certain: int, is_exact: bool
) -> list[Distance]:
    shares = (relabelled >= observed[:, None] * (1 - TIED)).mean(axis=1)
    smallest_p = certain / relabelled.shape[1]

    def judged(square: float, share: float, k: int) -> Distance:
        if not k:
            return Distance(nc, note="the wells are all alike")
        if square == np.inf:
            note = "the wells vary too little to give a covariance"
            return Distance(nc, n_components=k, note=note)
        return Distance(nc, square**0.5, share, smallest_p, is_exact, k)

    return list(map(judged, observed.tolist(), shares.tolist(), k.tolist()))


def n_components(variances: Floats) -> Indices:
    """Of each row of falling variances: those that stay below 90% of all, and at least two."""
    reached = variances.cumsum(axis=1)
    below = (reached < VARIANCE_KEPT * reached[:, -1:]).sum(axis=1)
    return np.minimum(below.clip(2), (variances > 1e-12 * variances[:, :1]).sum(axis=1))


def _squared_distances(stacks: Stacks, treated: Floats, chosen: Indices) -> tuple[Floats, Indices]:
    """Stacks by the `chosen` sets of treated wells, and each stack's number of components.

    A distance is infinite where the covariance is singular.
    """
    n, width, nt = treated.shape[1] + stacks.n_controls, treated.shape[2], chosen.shape[1]
    if n <= width and nt <= FEW_TREATED:
        hats, k = leading_projections(stacks.products(treated), n_components)
        if nt == 1:
            return _by_leverage(np.einsum("tii->ti", hats), chosen), k
        return _by_systems(hats, chosen), k
    # The scores are those of the components, each of length 1.
    if n <= width:
        _, scores, k = leading_eigenvectors(stacks.products(treated), n_components)
    else:
        wells = stacks.standardised(treated)
        variances, axes, k = leading_eigenvectors(wells.transpose(0, 2, 1) @ wells, n_components)
        scores = wells @ (axes / np.sqrt(np.where(variances > 0, variances, 1))[:, None])
    if nt == 1:
        return _by_leverage(np.einsum("tij,tij->ti", scores, scores), chosen), k
    if nt <= FEW_TREATED:
        return np.vstack([_by_systems((own @ own.T)[None], chosen) for own in scores]), k
    parts = np.array_split(chosen, len(chosen) * n // VALUES_AT_ONCE + 1)
    return np.array([np.hstack([_by_series(own, part) for part in parts]) for own in scores]), k


def _scatter_weights(n: int, nt: int) -> tuple[float, float]:
    """Of the controls and of the treated, in the pooled covariance."""
    return (n - nt) / (n * (n - nt - 1)), nt / (n * (nt - 1))


def _by_leverage(leverages: Floats, chosen: Indices) -> Floats:
    """For single wells, from the diagonal of each hat matrix."""
    n = leverages.shape[1]
    own = leverages[:, chosen[:, 0]] * n / (n - 1)
    return _unless_singular(own * (n - 2) * n / (n - 1), 1 - own)


def _by_systems(hats: Floats, chosen: Indices) -> Floats:
    count, nt = chosen.shape
    squares, system = np.empty((len(hats), count)), np.empty((nt + 1, nt + 1))
    squared_distances(hats, chosen, *_scatter_weights(hats.shape[1], nt), system, squares)
    return squares


def _by_series(scores: Floats, chosen: Indices) -> Floats:
    """All sets of many treated wells at once. Below, a and b are the `_scatter_weights`.

    The scores' total scatter is the identity. So with T the treated's scores and t their sum, the
    pooled covariance is aI + (b - a)T'T less a multiple of tt'. As b is near a, the inverse of the
    first two terms is a short Neumann series, and the third follows by Sherman and Morrison.
    """
    n, nt = len(scores), chosen.shape[1]
    a, b = _scatter_weights(n, nt)
    is_treated = np.zeros((len(chosen), n))
    np.put_along_axis(is_treated, chosen, 1, axis=1)
    ratio, term, series = 1 - b / a, is_treated, np.zeros(len(chosen))
    power = 0
    while abs(ratio) ** power > np.finfo(float).eps:
        term = (term @ scores.T) * is_treated if power % 2 else term @ scores
        series += ratio**power * np.einsum("ij,ij->i", term, term) / a
        power += 1
    u = n / (nt * (n - nt))
    return _unless_singular(series * u**2, 1 - series * ((b - a) / nt + a * u))


def _unless_singular(squares: Floats, rest: Floats) -> Floats:
    return np.divide(squares, rest, out=np.full(rest.shape, np.inf), where=rest > SINGULAR)
