"""Principal components by projection pursuit (Croux and Ruiz-Gazen 2005), with the MAD as index."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.robust import ROUNDING, Floats, gapped_mad

MOST_ROWS_FITTED = 1500
"""The search is quadratic in rows, so larger data is fitted on a seeded sample and scored whole."""
REFINEMENTS = 5


@dataclass(frozen=True)
class RobustPca:
    centre: Floats
    loadings: Floats
    """Variables x components. Fewer than asked for if the data runs out of spread."""
    spreads: Floats
    scores: Floats
    score_distances: Floats
    orthogonal_distances: Floats
    is_outlier: NDArray[np.bool_]


def spatial_median(points: Floats) -> Floats:
    """The point with the least summed distance to all, by Weiszfeld's iteration."""
    centre = np.median(points, axis=0)
    floor = ROUNDING * max(np.abs(points - centre).mean(), ROUNDING)
    for _ in range(1000):
        weights = 1 / np.maximum(np.linalg.norm(points - centre, axis=1), floor)
        previous, centre = centre, weights @ points / weights.sum()
        if np.linalg.norm(centre - previous) <= floor:
            break
    return centre


def robust_pca(data: Floats, *, components: int = 2, refine: bool = True, seed: int) -> RobustPca:
    """Rows are outliers beyond the 97.5% cut-off of either distance (Hubert 2005)."""
    fitted = data
    if len(data) > MOST_ROWS_FITTED:
        fitted = data[
            np.random.default_rng(seed).choice(len(data), MOST_ROWS_FITTED, replace=False)
        ]
    centre = spatial_median(fitted)
    remaining = fitted - centre
    negligible = 1e3 * ROUNDING * np.median(np.abs(fitted))
    directions: list[Floats] = []
    spreads = []
    for _ in range(min(components, data.shape[1])):
        is_last = len(directions) == data.shape[1] - 1
        direction, spread = _widest_direction(remaining, negligible, refine, is_last)
        if spread <= negligible:
            break
        directions.append(direction * np.sign(direction[np.abs(direction).argmax()]))
        spreads.append(spread)
        remaining = remaining - np.outer(remaining @ direction, direction)

    loadings = np.array(directions).reshape(len(spreads), data.shape[1]).T
    scores = (data - centre) @ loadings
    within = np.linalg.norm(scores / spreads, axis=1)
    across = np.linalg.norm(data - centre - scores @ loadings.T, axis=1)
    across[across <= negligible] = 0
    is_outlier = within > _score_cut_off(max(len(spreads), 1))
    if len(spreads) < data.shape[1]:
        nearly_normal = across ** (2 / 3)
        is_outlier |= nearly_normal > np.median(nearly_normal) + 1.96 * gapped_mad(nearly_normal)
    return RobustPca(centre, loadings, np.array(spreads), scores, within, across, is_outlier)


def _score_cut_off(components: int) -> float:
    """The root of chi-squared's 97.5% point. The usual cases are spared SciPy's slow import."""
    if components <= 2:
        return [NormalDist().inv_cdf(1 - 0.025 / 2), np.sqrt(-2 * np.log(0.025))][components - 1]
    from scipy.special import chdtri

    return np.sqrt(chdtri(components, 0.025))


def _widest_direction(
    points: Floats, negligible: float, refine: bool, is_last: bool
) -> tuple[Floats, float]:
    lengths = np.linalg.norm(points, axis=1)
    is_candidate = lengths > negligible
    if not is_candidate.any():
        return np.zeros(points.shape[1]), 0.0
    candidates = points[is_candidate] / lengths[is_candidate, None]
    if is_last:
        # The points lie on one line by now, and the furthest shows it best.
        candidates = candidates[[lengths[is_candidate].argmax()]]
    # A few at a time stay in the processor's cache.
    blocks = np.array_split(candidates, -(-len(candidates) // 32))
    spreads = np.concatenate([gapped_mad(block @ points.T) for block in blocks])
    direction, spread = candidates[spreads.argmax()], float(spreads.max())
    for _ in range(REFINEMENTS if refine else 0):
        proposal = np.sign(candidates @ direction) @ candidates
        for _ in range(REFINEMENTS + 1):
            proposal /= np.linalg.norm(proposal)
            if (proposed_spread := float(gapped_mad(points @ proposal))) >= spread:
                break
            proposal = proposal + direction
        else:
            break
        direction, spread = proposal, proposed_spread
    return direction, spread
