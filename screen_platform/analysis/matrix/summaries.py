"""What a preparation did, as tables and in words."""

import numpy as np
import polars as pl

from screen_platform.analysis.matrix.loading import SampleLoading
from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.matrix.preparation import Preparation
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform.analysis.matrix.transforms import indicators

BASES = ["measured", "bound", "imputed", "missing"]


def steps_of(recipe: Recipe, matrix: Matrix) -> str:
    """Such as `CPM, log2(x + 1), scaling auto`, for a settled recipe."""
    shifted = f"x + {recipe.pseudocount:g}" if recipe.pseudocount else "x"
    steps = [
        matrix.before_normalising is not None and "normalised for loading",
        recipe.counts != "none" and str(recipe.counts).upper(),
        recipe.log != "none" and f"{recipe.log}({shifted})",
        "no scaling" if recipe.scaling == "none" else f"scaling {recipe.scaling}",
        recipe.clip and f"clipped to ±{recipe.clip:g}",
        {"sets": "scores of sets", "components": "principal components"}.get(recipe.features),
    ]
    return ", ".join(str(step) for step in steps if step)


def feature_rows(matrix: Matrix, preparation: Preparation) -> pl.DataFrame:
    matrix = indicators(matrix)
    missing = np.isnan(matrix.values).sum(axis=0)
    shift, divisor = np.full((2, len(missing)), np.nan)
    shift[preparation.kept], divisor[preparation.kept] = preparation.shift, preparation.divisor
    reasons = pl.Series(
        [preparation.dropped.get(name) for name in matrix.features], dtype=pl.String
    )
    columns = {
        "feature": matrix.features,
        "source": matrix.source,
        "n_measured": len(matrix.values) - missing,
        "n_missing": missing,
        "n_bounds": 0 if matrix.is_bound is None else matrix.is_bound.sum(axis=0),
        "is_used": reasons.is_null(),
        "reason": reasons,
        "shift": shift,
        "divisor": divisor,
        "steps": steps_of(preparation.recipe, matrix),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def loading_rows(matrix: Matrix, loading: SampleLoading) -> pl.DataFrame:
    shifts = pl.Series(loading.shifts, nan_to_null=True)
    column = {"shift": shifts} if loading.is_logged else {"factor": 2**shifts}
    return matrix.samples.select(
        "sample",
        **{"factor": None, "shift": None} | column,
        outcome=pl.when(shifts.is_null())
        .then(pl.lit("too few values"))
        .otherwise(pl.lit(loading.outcome)),
    )


def value_rows(measured: Matrix, preparation: Preparation) -> pl.DataFrame:
    matrix, measured = preparation.apply(measured), indicators(measured)
    basis = np.zeros(matrix.values.shape, np.uint8)
    is_gap = np.isnan(measured.values[:, preparation.kept])
    if preparation.projection:
        is_gap = is_gap @ (preparation.projection.weights != 0)
    elif measured.is_bound is not None:
        basis[measured.is_bound[:, preparation.kept]] = BASES.index("bound")
    basis[is_gap] = BASES.index("imputed")
    basis[np.isnan(matrix.values)] = BASES.index("missing")
    rows, columns = np.divmod(np.arange(matrix.values.size), len(matrix.features))
    return pl.DataFrame(
        {
            "sample": matrix.samples["sample"].gather(rows),
            "feature": pl.Series(matrix.features).gather(columns),
            "value": pl.Series(matrix.values.ravel(), nan_to_null=True),
            "basis": pl.Series(BASES).gather(basis.ravel()),
        }
    )
