"""Unequal loading: one factor per sample that moves all its features alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from screen_platform.analysis.matrix.model import Matrix, UnsuitableDataError
from screen_platform.analysis.robust import ROUNDING, Floats, gapped_mad, gapped_median

Scale = Literal["linear", "logged", "other"]
Outcome = Literal["normalised", "even", "slight", "small panel", "no common factor", "not amounts"]

FEWEST_FEATURES = 50
"""In a smaller panel, chosen for its response, most features may well change together."""
FEWEST_VALUES = 5
MOST_FEATURES = 2000
"""More add time and no precision that matters."""
GREATEST_LOG, GREATEST_FRACTION, GREATEST_PERCENTAGE = 60, 1.5, 200
SLIGHT_LOG2 = 0.15
OF_IMAGES = r"(?i)shape|texture|granularity|perimeter|eccentric|roundness|^(cells?|nucle(i|us))[ _]"


@dataclass(frozen=True, eq=False)
class SampleLoading:
    shifts: Floats
    """Of each sample from the typical one, in log2 or in the values' own logarithm; may be NaN."""
    is_logged: bool
    outcome: Outcome


def scale_of(values: Floats) -> Scale:
    """Amounts are large, or vary in proportion to their level. Fractions and percentages do not."""
    lowest, highest = np.nanmin(values), np.nanmax(values)
    if (values < 0).mean() < 0.05 and (highest > GREATEST_PERCENTAGE or _spread_grows(values)):
        return "linear"
    is_fraction = lowest > -0.2 and highest <= GREATEST_FRACTION
    return "other" if is_fraction or max(highest, -lowest) > GREATEST_LOG else "logged"


def _spread_grows(values: Floats) -> bool:
    level, spread = gapped_median(values.T), gapped_mad(values.T)
    is_known = (level > 0) & (spread > 0)
    logs = np.log([level[is_known], spread[is_known]])
    if is_known.sum() < 3 or np.ptp(logs, axis=1).min() < 1:
        return False
    return bool(np.corrcoef(logs)[0, 1] > 0.7)


def find_loading(matrix: Matrix, *, is_linear: bool, is_required: bool) -> SampleLoading | None:
    """Each sample's loading, and whether to take it out. None if there is too little to go by.

    `is_linear` is for values known not to be logarithms; `is_required` skips the judgement.
    """
    scale = "linear" if is_linear else scale_of(matrix.values)
    logs = np.where(_is_fixed(matrix), np.nan, matrix.values)
    if scale != "logged":
        logs = np.log2(np.where(logs > 0, logs, np.nan))
    counts = (~np.isnan(logs)).sum(axis=0)
    n_features = int((counts > 1).sum())
    if n_features < FEWEST_VALUES:
        if is_required:
            raise UnsuitableDataError(
                f"Normalising needs {FEWEST_VALUES} features that vary, and there are "
                f"{n_features}. Set matrix.normalise: none."
            )
        return None
    # Faint features go missing where little was loaded, and what is left of them is biased.
    fullest = np.flatnonzero(counts >= np.median(counts[counts > 1]))
    if len(fullest) > MOST_FEATURES:
        by_level = fullest[np.argsort(gapped_median(logs[:, fullest].T))]
        fullest = by_level[np.linspace(0, len(fullest) - 1, MOST_FEATURES).astype(int)]
    logs = logs[:, fullest]
    shifts = _shifts(logs)
    outcome: Outcome = "normalised"
    if not is_required:
        is_of_images = pl.Series(matrix.features).str.contains(OF_IMAGES).to_numpy().mean() > 0.1
        kind = "other" if is_of_images else scale
        outcome = _judged(logs, shifts, matrix.samples, kind, n_features)
    return SampleLoading(shifts, scale == "logged", outcome)


def normalised(matrix: Matrix, loading: SampleLoading) -> Matrix:
    """In the unit that the values came in."""
    shifts = np.nan_to_num(loading.shifts)[:, None]
    values = matrix.values - shifts if loading.is_logged else matrix.values / 2**shifts
    values = np.where(_is_fixed(matrix), matrix.values, values)
    return replace(matrix, values=values, before_normalising=matrix.values)


def _is_fixed(matrix: Matrix) -> np.ndarray:
    """What loading has not moved, so that normalising would put the loading into it.

    Those are bounds, a floor that stands for not detected, constants, and columns of codes.
    """
    values = matrix.values
    is_floor = values == np.nanmin(values)
    is_whole = ~(values % 1 > 0).any(axis=0)
    is_fixed = is_floor & (is_floor.sum() > 2)
    is_fixed |= np.fmin.reduce(values) == np.fmax.reduce(values)
    if is_whole.mean() < 0.1:
        is_fixed |= is_whole & (np.fmax.reduce(values) <= GREATEST_PERCENTAGE)
    return is_fixed if matrix.is_bound is None else is_fixed | matrix.is_bound


def _shifts(logs: Floats) -> Floats:
    """Each sample's median ratio to the typical sample, among the features that vary least.

    Over all features, real changes that mostly go one way would pull the median along.
    """
    shifts = gapped_median(logs - gapped_median(logs.T))
    for _ in range(5):
        residuals = _residuals(logs, shifts)
        spread = np.nanmean(residuals**2, axis=0)
        # Twice the lower quartile keeps most of the unchanged features, even if 40% change.
        limit = max(np.median(spread), 2 * np.quantile(spread, 0.25))
        steady = residuals[:, spread <= limit]
        shifts = shifts + np.nan_to_num(gapped_median(steady))
    shifts[(~np.isnan(logs)).sum(axis=1) < min(FEWEST_VALUES, logs.shape[1])] = np.nan
    return shifts - gapped_median(shifts[None])


def _residuals(logs: Floats, shifts: Floats) -> Floats:
    level = logs - np.nan_to_num(shifts)[:, None]
    return level - np.nanmean(level, axis=0)


def _judged(
    logs: Floats, shifts: Floats, samples: pl.DataFrame, scale: Scale, n_features: int
) -> Outcome:
    from scipy.special import chdtrc

    is_known = ~np.isnan(shifts)
    if is_known.sum() < 2:
        return "even"
    residuals = _residuals(logs, shifts)[is_known]
    shifts = shifts[is_known] - shifts[is_known].mean()
    noise = np.median(np.sqrt(np.nansum(residuals**2, axis=0) / (len(shifts) - 1)))
    # The error of a median, widened as this one rests on a part of the features.
    errors = 1.6 * np.maximum(gapped_mad(residuals), noise) / np.sqrt(logs.shape[1])
    chi_square = ((shifts / (errors + ROUNDING)) ** 2).sum()
    if chdtrc(len(shifts) - 1, chi_square) > 1e-4:
        return "even"
    if scale == "other":
        return "not amounts"
    if not _is_common(residuals, shifts):
        return "no common factor"
    is_slight = shifts.std() < min(noise / 2, SLIGHT_LOG2) and np.abs(shifts).max() < 2 * noise
    if is_slight and not _goes_with_any(shifts, samples.filter(is_known).get_columns()[1:]):
        return "slight"
    return "normalised" if n_features >= FEWEST_FEATURES else "small panel"


def _is_common(residuals: Floats, shifts: Floats) -> bool:
    """Most features follow the shifts one to one, as unlike measurements do not."""
    is_known, filled = ~np.isnan(residuals), np.nan_to_num(residuals)
    squares = shifts**2 @ is_known + ROUNDING
    excess = shifts @ filled / squares
    left = ((filled - np.outer(shifts, excess) * is_known) ** 2).sum(axis=0)
    errors = np.sqrt(left / np.maximum(is_known.sum(axis=0) - 2, 1) / squares)
    return bool((np.abs(excess) <= np.maximum(0.3, 2.5 * errors)).mean() > 0.5)


def _goes_with_any(shifts: Floats, annotation: Sequence[pl.Series]) -> bool:
    """Whether an F test finds the shifts to differ between classes, or to rise with a number."""
    from scipy.special import betainc

    for column in annotation:
        y, known = shifts[column.is_not_null().to_numpy()], column.drop_nulls()
        numbers, n_classes = known.cast(pl.Float64, strict=False), known.n_unique()
        if 1 < n_classes <= len(y) / 2 and (numbers.has_nulls() or n_classes <= 12):
            codes = known.rank("dense").to_numpy() - 1
            fitted, df = (np.bincount(codes, y) / np.bincount(codes))[codes], n_classes - 1
        elif n_classes > 2 and numbers.is_finite().fill_null(False).all():
            x = numbers.to_numpy() - numbers.to_numpy().mean()
            fitted, df = y.mean() + x * (x @ y) / (x @ x + ROUNDING), 1
        else:
            continue
        unexplained = ((y - fitted) ** 2).sum() / (len(y) * y.var() + ROUNDING)
        if betainc((len(y) - df - 1) / 2, df / 2, min(unexplained, 1)) < 0.05:
            return True
    return False
