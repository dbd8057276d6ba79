"""From measured values to the numbers that an analysis sees.

Fitting and applying are apart, so that a cross-validation learns from its training samples alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from screen_platform.analysis.matrix.engineered import Projection, principal_components, set_means
from screen_platform.analysis.matrix.model import FeatureSets, Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.recipe import Impute, Recipe
from screen_platform.analysis.matrix.scaling import shift_and_divisor
from screen_platform.analysis.matrix.transforms import indicators, logarithm, per_million
from screen_platform.analysis.robust import ROUNDING, Floats, gapped_median


@dataclass(frozen=True, eq=False)
class Preparation:
    """A recipe and what it learnt from some samples."""

    recipe: Recipe
    kept: np.ndarray
    dropped: dict[str, str]
    """The reason for each feature that is left out."""
    shift: Floats
    divisor: Floats
    fill: Floats | None = None
    projection: Projection | None = None

    def apply(self, matrix: Matrix) -> Matrix:
        """For any samples with the features that the recipe was fitted on.

        A sample without any value stays so: filled in, it would pass for a typical one.
        """
        prepared = self._finish(_transformed(matrix, self.recipe))
        prepared.values[~matrix.is_measured] = np.nan
        return prepared

    def _finish(self, matrix: Matrix) -> Matrix:
        values = np.take(matrix.values, self.kept, axis=1)
        values -= self.shift
        values /= self.divisor
        if self.recipe.clip is not None:
            np.clip(values, -self.recipe.clip, self.recipe.clip, out=values)
        if self.fill is not None:
            np.copyto(values, self.fill, where=np.isnan(values))
        if self.projection:
            return matrix.with_features(self.projection.apply(values), self.projection.names)
        return matrix.with_features(values, [matrix.features[column] for column in self.kept])


def prepare(matrix: Matrix, recipe: Recipe, sets: FeatureSets | None = None) -> Matrix:
    return fit(matrix, recipe, sets).apply(matrix)


def fit(matrix: Matrix, recipe: Recipe, sets: FeatureSets | None = None) -> Preparation:
    """Learn which features are usable, their scaling, what fills their gaps, and any projection."""
    recipe = recipe.settled(matrix)
    if not (is_measured := matrix.is_measured).all():
        matrix = matrix.take(is_measured)
    if len(matrix.values) < 2:
        raise UnsuitableDataError(
            "There are fewer than two samples with values, so nothing to compare."
        )
    matrix = _transformed(matrix, recipe)
    preparation = _scaling_of(matrix, recipe)
    is_engineered = recipe.features != "measured"
    if recipe.impute != "none" or is_engineered:
        scaled = preparation._finish(matrix).values
        preparation = replace(preparation, fill=_fill(scaled, recipe.impute))
    if not is_engineered:
        return preparation
    complete = preparation._finish(matrix)
    if recipe.features == "sets":
        return replace(preparation, projection=set_means(complete.features, sets))
    return replace(preparation, projection=principal_components(complete.values, recipe.components))


def _transformed(matrix: Matrix, recipe: Recipe) -> Matrix:
    if matrix.categories is not None:
        return indicators(matrix)
    values = per_million(matrix, recipe.counts or "none")
    values = logarithm(values, matrix, recipe.log or "none", recipe.pseudocount or 0)
    return matrix.with_features(values, matrix.features)


def _scaling_of(matrix: Matrix, recipe: Recipe) -> Preparation:
    values = matrix.values
    missing = np.isnan(values).sum(axis=0)
    is_sparse = (missing > recipe.max_missing * len(values)) | (len(values) - missing < 2)
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    is_constant = ~is_sparse & (highest - lowest <= ROUNDING * np.abs(highest))
    usable = np.flatnonzero(~is_sparse & ~is_constant)
    shift, divisor = shift_and_divisor(values[:, usable], recipe.scaling or "none")
    is_scaled = ~np.isnan(divisor)
    reasons = {
        "too many missing values": np.flatnonzero(is_sparse),
        "the same in every sample": np.flatnonzero(is_constant),
        f"scaling {recipe.scaling} would divide by zero": usable[~is_scaled],
    }
    if not is_scaled.any():
        counts = ", ".join(
            f"{why} ({len(which):,})" for why, which in reasons.items() if len(which)
        )
        raise UnsuitableDataError(f"No feature is usable: {counts}.")
    dropped = {matrix.features[column]: why for why, which in reasons.items() for column in which}
    return Preparation(recipe, usable[is_scaled], dropped, shift[is_scaled], divisor[is_scaled])


def _fill(values: Floats, impute: Impute | None) -> Floats:
    if impute == "mean":
        return np.nanmean(values, axis=0)
    return np.nanmin(values, axis=0) if impute == "minimum" else gapped_median(values.T)
