"""What a preparation did, as tables and in words."""

import numpy as np
import polars as pl

from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.matrix.preparation import Preparation, Recipe
from screen_platform.analysis.matrix.transforms import indicators


def steps_of(recipe: Recipe) -> str:
    """Such as `CPM, log2(x + 1), scaling auto`, for a settled recipe."""
    shifted = f"x + {recipe.pseudocount:g}" if recipe.pseudocount else "x"
    steps = [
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
        "is_used": reasons.is_null(),
        "reason": reasons,
        "shift": shift,
        "divisor": divisor,
        "steps": steps_of(preparation.recipe),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def value_rows(matrix: Matrix) -> pl.DataFrame:
    rows, columns = np.divmod(np.arange(matrix.values.size), len(matrix.features))
    return pl.DataFrame(
        {
            "sample": matrix.samples["sample"].gather(rows),
            "feature": pl.Series(matrix.features).gather(columns),
            "value": pl.Series(matrix.values.ravel(), nan_to_null=True),
        }
    )
