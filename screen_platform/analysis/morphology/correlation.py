"""Correlations between features, and between a feature's replicates."""

from collections.abc import Iterable

import numpy as np

from screen_platform.analysis.morphology.profiles import Indices
from screen_platform.analysis.robust import Floats


def pearson(variables: Floats) -> Floats:
    """Between all rows, each pair over the columns that both have. NaN where it is undefined."""
    return pearson_in_parts([variables], gapped_mean(variables))


def gapped_mean(variables: Floats) -> Floats:
    is_known = ~np.isnan(variables)
    return variables.sum(axis=1, where=is_known) / is_known.sum(axis=1).clip(1)


def pearson_in_parts(parts: Iterable[Floats], means: Floats) -> Floats:
    """The same from some columns at a time, given each row's mean over all of them."""
    products, sums, unshared, shared = np.zeros((4, len(means), len(means)))
    for variables in parts:
        centred = variables - means[:, None]
        is_missing = np.isnan(centred)
        counts = centred.shape[1] - is_missing.sum(axis=1)
        shared += np.add.outer(counts, counts - centred.shape[1])
        if len(gapped := np.flatnonzero(counts < centred.shape[1])):
            centred[is_missing] = 0
            # Take from each row's sums what falls in the other's gaps, which few columns have.
            columns = np.flatnonzero(is_missing.any(axis=0))
            gaps, there = is_missing[gapped][:, columns].astype(float), centred[:, columns]
            sums[:, gapped] -= there @ gaps.T
            unshared[:, gapped] += np.square(there) @ gaps.T
            shared[np.ix_(gapped, gapped)] += gaps @ gaps.T
        products += centred @ centred.T
    whole, shifts = products.diagonal()[:, None].copy(), sums / shared.clip(1)
    products -= shifts * sums.T
    squares = whole - unshared - shifts * sums
    squares[squares <= 1e-12 * whole] = 0
    scale = np.sqrt(squares * squares.T)
    scale[scale == 0] = np.nan
    return np.clip(products / scale, -1, 1, out=products)


def replicate_r(by_feature: Floats, replicates: Iterable[Indices]) -> Floats:
    """Each feature's Pearson r over all ordered pairs of replicate wells.

    Each of `replicates` is treatments by their wells. Every treatment weighs the same, however many
    wells it has.
    """
    weight, first, second, cross = np.zeros((4, len(by_feature)))
    for wells in replicates:
        values = by_feature.take(wells.T, axis=1)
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
