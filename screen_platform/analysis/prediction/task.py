"""What is to be predicted, from which samples, and which of them are replicates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from screen_platform.analysis.comparison.variables import Kind, Variable, annotation, split_off
from screen_platform.analysis.matrix.model import FeatureSets, Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform.analysis.prediction.forest import FittedForest, default_mtry, grow_forest
from screen_platform.analysis.robust import Floats

FEWEST_GROUPS = 6
MOST_CLASSES = 500


@dataclass(frozen=True)
class Task:
    labelled: Matrix
    unlabelled: Matrix
    """With any labelled sample that has no value at all, from which nothing can be learnt."""
    target: Variable
    """Of the labelled samples."""
    groups: np.ndarray
    recipe: Recipe
    sets: FeatureSets | None
    mtry: int | Literal["auto", "all"]
    trees: int
    seed: int

    @property
    def n_classes(self) -> int:
        return len(self.target.classes or [])

    def mtry_of(self, n_features: int) -> int:
        if self.mtry == "auto":
            return default_mtry(n_features, self.n_classes)
        return n_features if self.mtry == "all" else min(self.mtry, n_features)

    def grow(self, values: Floats, target: Floats, groups: np.ndarray) -> FittedForest:
        return grow_forest(
            values,
            target,
            groups,
            n_classes=self.n_classes and int(target.max()) + 1,
            mtry=self.mtry_of(values.shape[1]),
            trees=self.trees,
            seed=self.seed,
        )


def set_task(
    matrix: Matrix,
    recipe: Recipe,
    sets: FeatureSets | None = None,
    *,
    target: str,
    kind: Kind = "auto",
    replicates: Sequence[str] | None = None,
    mtry: int | Literal["auto", "all"] = "auto",
    trees: int = 500,
    seed: int,
) -> Task:
    """`replicates` names the columns that replicates share, in place of the matrix's own."""
    matrix, variable = split_off(matrix, target, kind)
    if replicates is not None:
        columns = tuple(annotation(matrix, name).name for name in replicates)
        matrix = replace(matrix, replicate_columns=columns)
    is_labelled = variable.is_known & matrix.is_measured
    labelled, known = matrix.take(is_labelled), variable.take(is_labelled)
    groups = matrix.replicate_groups()[is_labelled]
    _check(known, groups, matrix.replicate_columns)
    if recipe.impute == "none":
        recipe = replace(recipe, impute="median")
    return Task(labelled, matrix.take(~is_labelled), known, groups, recipe, sets, mtry, trees, seed)


def _check(target: Variable, groups: np.ndarray, replicate_columns: Sequence[str]) -> None:
    n_groups, n_values = len(np.unique(groups)), len(np.unique(target.values))
    shared = " and ".join(replicate_columns)
    merged = f" Samples that share {shared} count as one; replicates changes that." * (
        n_groups < len(groups)
    )
    if n_values < 2:
        raise UnsuitableDataError(
            f"{target.name} needs at least two different values to be predicted."
        )
    if target.classes and n_values > MOST_CLASSES:
        raise UnsuitableDataError(
            f"{target.name} has {n_values:,} classes; the most is {MOST_CLASSES}."
        )
    if n_groups < FEWEST_GROUPS:
        raise UnsuitableDataError(
            f"Predicting {target.name} needs {FEWEST_GROUPS} independent samples that have it, "
            f"and there are {n_groups}.{merged}"
        )
    if target.classes and len(set(zip(target.values, groups, strict=True))) == n_values:
        raise UnsuitableDataError(
            f"No class of {target.name} has two independent samples, so no prediction of it can "
            f"be tested.{merged}"
        )
