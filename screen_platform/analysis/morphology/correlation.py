"""Correlations between features, and between a feature's replicates."""

import numpy as np

from screen_platform.analysis.morphology.profiles import Indices, members
from screen_platform.analysis.robust import Floats


def pearson(variables: Floats) -> Floats:
    """Between all rows, each pair over the columns that both have. NaN where it is undefined."""
    is_missing = np.isnan(variables)
    gapped = np.flatnonzero(is_missing.any(axis=1))
    counts = variables.shape[1] - is_missing.sum(axis=1)
    centred = np.where(is_missing, 0.0, variables) if len(gapped) else variables.copy()
    centred -= (centred.sum(axis=1) / counts.clip(1))[:, None]
    if len(gapped):
        centred[is_missing] = 0
    products = centred @ centred.T
    squares = np.repeat(products.diagonal()[:, None], len(variables), axis=1)
    if len(gapped):
        # Take from each row's sums what falls in the other's gaps, which few columns have.
        columns = np.flatnonzero(is_missing.any(axis=0))
        gaps, there = is_missing[gapped][:, columns].astype(float), centred[:, columns]
        sums, shared = (
            np.zeros_like(products),
            np.add.outer(counts, counts - float(centred.shape[1])),
        )
        sums[:, gapped] = -(there @ gaps.T)
        squares[:, gapped] -= np.square(there) @ gaps.T
        shared[np.ix_(gapped, gapped)] += gaps @ gaps.T
        means = sums / shared.clip(1)
        products -= means * sums.T
        whole = squares.max(axis=1, keepdims=True)
        squares -= means * sums
        squares[squares <= 1e-12 * whole] = 0
    scale = np.sqrt(squares * squares.T)
    scale[scale == 0] = np.nan
    return np.clip(products / scale, -1, 1, out=products)


def replicate_r(by_feature: Floats, treatments: Indices) -> Floats:
    """Each feature's Pearson r over all ordered pairs of replicate wells.

    Every treatment weighs the same, however many wells it has. Treatment -1 is left out.
    """
    by_size: dict[int, list[Indices]] = {}
    for wells in members(treatments):
        by_size.setdefault(len(wells), []).append(wells)
    by_size.pop(1, None)
    weight, first, second, cross = np.zeros((4, len(by_feature)))
    for groups in by_size.values():
        values = by_feature[:, np.array(groups).T]
        is_present = ~np.isnan(values)
        counts = is_present.sum(axis=1)
        values[~is_present] = 0
        sums, squares = values.sum(axis=1), np.square(values).sum(axis=1)
        per_well = (counts > 1) / counts.clip(1)
        weight += (counts > 1).sum(axis=1)
        first += (sums * per_well).sum(axis=1)
        second += (squares * per_well).sum(axis=1)
        cross += ((sums**2 - squares) * per_well / (counts - 1).clip(1)).sum(axis=1)
    offset = first**2 / weight.clip(1)
    variance = second - offset
    return (cross - offset) / np.where(variance > 1e-12 * second, variance, np.nan)


def similar_together(r: Floats) -> Indices:
    """An order of the variables: by their angle in the plane of the two leading eigenvectors."""
    vectors = np.linalg.eigh(np.nan_to_num(r))[1][:, -2:]
    vectors *= np.where(vectors.sum(axis=0) < 0, -1, 1)
    return np.argsort(np.arctan2(vectors[:, 0], vectors[:, -1]), kind="stable")
