"""Local regression (Cleveland 1979), as R's `loess` and `lowess` compute it."""

import numpy as np

from screen_platform.analysis.robust import Floats

ROBUST_FITS = 4
BLOCK_CELLS = 15_000
"""So few stay in the processor's cache."""


def loess(
    x: Floats,
    y: Floats,
    at: Floats | None = None,
    *,
    degree: int = 2,
    span: float = 0.75,
    family: str = "gaussian",
) -> Floats:
    """The curve at `at`, by default at `x`: R's `loess` with `surface = "direct"`.

    The `symmetric` family fits four times, each time giving less weight to the last fit's outliers.
    """
    neighbours = min(len(x), max(int(span * len(x) + 1e-5), degree + 1))
    robustness = np.ones(len(x))
    for _ in range(ROBUST_FITS - 1 if family == "symmetric" else 0):
        residuals = y - _local_fits(x, y, x, robustness, neighbours, degree)
        robustness = _bisquare(residuals, y, robustness)
    return _local_fits(x, y, x if at is None else at, robustness, neighbours, degree)


def lowess(x: Floats, y: Floats, *, span: float) -> tuple[Floats, Floats]:
    """The knots of R's `lowess`: robust local lines about 1% of the range of `x` apart."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    step, places = 0.01 * (x[-1] - x[0]), [0]
    while (following := np.searchsorted(x, x[places[-1]], side="right")) < len(x):
        farthest = np.searchsorted(x, x[places[-1]] + step, side="right") - 1
        places.append(int(max(following, farthest)))
    knots = x[places]
    neighbours = min(len(x), max(2, int(span * len(x) + 1e-7)))
    robustness = np.ones(len(x))
    for _ in range(ROBUST_FITS):
        curve = _local_fits(x, y, knots, robustness, neighbours, degree=1)
        robustness = _bisquare(y - np.interp(x, knots, curve), y, robustness)
    return knots, curve


def _bisquare(residuals: Floats, y: Floats, previous: Floats) -> Floats:
    """Weights that reach 0 at six median residuals; unchanged once the fit is exact."""
    limit = 6 * np.median(np.abs(residuals))
    if limit <= 1e-10 * np.abs(y).max():
        return previous
    scaled = np.abs(residuals) / limit
    return np.where(scaled <= 0.001, 1, np.where(scaled > 0.999, 0, (1 - scaled**2) ** 2))


def _local_fits(
    x: Floats, y: Floats, at: Floats, robustness: Floats, neighbours: int, degree: int
) -> Floats:
    places, which = np.unique(at, return_inverse=True)
    curve = np.empty(len(places))
    step = max(1, BLOCK_CELLS // len(x))
    for start in range(0, len(places), step):
        offsets = x - places[start : start + step, None]
        distances = np.abs(offsets)
        radius = np.partition(distances, neighbours - 1, axis=1)[:, [neighbours - 1]]
        scaled = offsets / np.where(radius > 0, radius, 1)
        near = 1 - np.minimum(np.abs(scaled * scaled * scaled), 1)
        near *= near * near * (distances <= radius)
        # Ties can put every neighbour on the rim, and outliers can fill a neighbourhood.
        near = np.where(near.any(axis=1, keepdims=True), near, distances <= radius)
        weights = near * robustness
        weights = np.where(weights.any(axis=1, keepdims=True), weights, near)
        curve[start : start + step] = _polynomial_at_zero(scaled, y, weights, degree)
    return curve[which]


def _polynomial_at_zero(x: Floats, y: Floats, weights: Floats, degree: int) -> Floats:
    """Weighted fit per row by orthogonal polynomials, so too few distinct x lower the degree."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    value = weights @ y
    terms = [(np.ones_like(x), np.ones(len(x)), np.ones(len(x)))]
    for _ in range(degree):
        term, at_zero = x * terms[-1][0], np.zeros(len(x))
        for earlier, earlier_at_zero, earlier_norm in terms:
            overlap = np.einsum("ij,ij,ij->i", weights, term, earlier) / earlier_norm
            term -= overlap[:, None] * earlier
            at_zero -= overlap * earlier_at_zero
        norm = np.einsum("ij,ij,ij->i", weights, term, term)
        norm[norm < 1e-14] = np.inf
        value += (weights * term) @ y / norm * at_zero
        terms.append((term, at_zero, norm))
    return value
