"""The samples that can be clustered, prepared, and the options that say how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import polars as pl

from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.clustering.trials import is_presence
from screen_platform.analysis.matrix.model import FeatureSets, Matrix
from screen_platform.analysis.matrix.preparation import fit
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform.analysis.matrix.summaries import steps_of
from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import counted

FEWEST_SAMPLES = 3


class Options(Protocol):
    @property
    def method(self) -> Sequence[str]: ...
    @property
    def distance(self) -> Sequence[str]: ...
    @property
    def linkage(self) -> Sequence[str]: ...
    @property
    def k(self) -> int | str: ...

    p: float
    max_k: int
    min_cophenetic: float
    bootstraps: int
    tree_samples: int
    perplexity: float
    neighbours: int
    min_dist: float


@dataclass(frozen=True, eq=False)
class ClusterInputs:
    samples: pl.DataFrame
    """Every `sample`, with the `reason` if it is left out."""
    rows: Labels
    """Which of them the matrices hold. With too few, it is none."""
    prepared: Matrix
    """Without gaps."""
    gapped: Floats
    """The same, with any gaps that a distance is to skip."""
    measured: Floats
    """The same, with every gap: what is shown and summed up."""
    unreduced: Floats
    """The prepared features before any reduction or engineering."""
    unreduced_features: list[str]
    codes: Floats | None
    """Of categorical data."""
    steps: str

    def spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row for every sample, from a row for each that the matrices hold."""
        rows = rows.with_columns(sample=self.samples["sample"].gather(self.rows))
        return self.samples.join(rows, on="sample", how="left", maintain_order="left")


def prepare_inputs(
    matrix: Matrix, recipe: Recipe, sets: FeatureSets | None, distances: Sequence[str]
) -> ClusterInputs:
    """A sample that lacks more than `max_missing` of the used features is left out."""
    if not recipe.scaling and (
        {"binary", "canberra"} & set(distances) or is_presence(matrix.values)
    ):
        # Centring would remove the zeros that these rest on.
        recipe = replace(recipe, scaling="none")
    with_gaps = replace(recipe, impute="none", features="measured")
    missing = 1.0 - matrix.is_measured
    if matrix.is_measured.sum() >= FEWEST_SAMPLES:
        missing = np.isnan(fit(matrix, with_gaps).apply(matrix).values).mean(axis=1)
    is_usable = (missing <= recipe.max_missing) & (missing < 1)
    rows, reason = np.flatnonzero(is_usable), pl.lit(None, pl.String)
    if len(rows) < FEWEST_SAMPLES:
        usable = counted(len(rows), "usable sample")
        reason = pl.lit(f"{usable}, and clustering needs {FEWEST_SAMPLES}")
    samples = matrix.samples.select(
        "sample",
        reason=pl.when(pl.Series(is_usable))
        .then(reason)
        .otherwise(pl.lit("too many missing values")),
    )
    if len(rows) < FEWEST_SAMPLES:
        none = matrix.take(rows[:0])
        return ClusterInputs(
            samples, rows[:0], none, none.values, none.values, none.values, [], None, ""
        )

    matrix = matrix if is_usable.all() else matrix.take(rows)
    filling = replace(recipe, impute=None if recipe.impute == "none" else recipe.impute)
    preparation = fit(matrix, filling, sets)
    prepared = preparation.apply(matrix)
    measured = unreduced = prepared
    if recipe.features == "measured" and missing[rows].any():
        measured = replace(preparation, fill=None).apply(matrix)
    gapped = prepared if filling.impute else measured
    if whole := matrix.unreduced:
        unreduced = fit(whole, replace(filling, features="measured")).apply(whole)
    elif preparation.projection:
        unreduced = replace(preparation, projection=None).apply(matrix)
    codes = None if matrix.categories is None else matrix.values
    steps = steps_of(preparation.recipe, matrix)
    return ClusterInputs(
        samples,
        rows,
        prepared,
        gapped.values,
        measured.values,
        unreduced.values,
        unreduced.features,
        codes,
        steps,
    )
