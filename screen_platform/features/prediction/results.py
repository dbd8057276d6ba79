"""The wiring of the random forest and its rivals."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pandera.polars as pa
import polars as pl

from screen_platform.analysis.matrix.model import FeatureSets, Matrix, UnsuitableDataError
from screen_platform.common.problems import InputError, Problem
from screen_platform.features.prediction import problems
from screen_platform.graph import result, shared
from screen_platform.settings.comparison import Forest
from screen_platform.settings.file import FILE_NAME
from screen_platform.settings.matrix import MatrixSettings, recipe_for
from screen_platform.tables import prediction as schemas
from screen_platform.tables.columns import empty

if TYPE_CHECKING:
    from screen_platform.analysis.prediction.tables import PredictionTables


@contextmanager
def errors_of_setting(key: str) -> Iterator[None]:
    """Says which part of screen.yaml could not be carried out."""
    try:
        yield
    except UnsuitableDataError as error:
        raise InputError(Problem(f"{key}: {error}", FILE_NAME)) from None


def stacked(parts: Iterable[pl.DataFrame], schema: pa.DataFrameSchema) -> pl.DataFrame:
    """With null in the columns that a part has no use for."""
    return pl.concat([empty(schema), *parts], how="diagonal_relaxed")


@shared
def drug_sensitivities(
    matrix: MatrixSettings,
    supplied_matrix: Matrix,
    hits: pl.DataFrame | None,
    dose_response_metrics: pl.DataFrame | None,
    gr_metrics: pl.DataFrame | None,
) -> Matrix | None:
    """Cell lines x drugs, as outcomes for a supplied matrix of the same lines."""
    from screen_platform.analysis.matrix.sources import of_sensitivity, tested

    has_curves = dose_response_metrics is not None and dose_response_metrics.height > 0
    metric = matrix.metric or ("auc" if has_curves else "fold")
    curves = gr_metrics if metric.startswith("gr") else dose_response_metrics
    results = curves if metric != "fold" else None if hits is None else tested(hits)
    if results is None or results.is_empty():
        return None
    return of_sensitivity(results, metric, by_cell_line=True, annotation=[])


@shared
def forest_findings(
    forest: Forest,
    matrix: MatrixSettings,
    profile_matrix: Matrix,
    drug_sensitivities: Matrix | None,
    sets_by_name: FeatureSets | None,
    seed: int,
) -> "list[PredictionTables]":
    from screen_platform.analysis.comparison.variables import with_outcome
    from screen_platform.analysis.prediction.tables import run_forest
    from screen_platform.analysis.prediction.task import set_task

    keys = forest.model_dump(include={"kind", "replicates", "mtry", "trees"})
    findings = {}
    with errors_of_setting("forest"):
        for target in forest.target:
            samples = with_outcome(profile_matrix, target, drug_sensitivities)
            task = set_task(
                samples, recipe_for(matrix, forest), sets_by_name, target=target, seed=seed, **keys
            )
            findings[task.target.name] = run_forest(
                task, forest.models, folds=forest.folds, select=forest.select, by=forest.select_by
            )
    return list(findings.values())


@result(schemas.PREDICTION_SCORES, group="prediction", headline=("Forest", problems.sum_up))
def prediction_scores(forest_findings: "list[PredictionTables]") -> pl.DataFrame:
    return stacked([found.scores for found in forest_findings], schemas.PREDICTION_SCORES)


@result(schemas.PREDICTION_CONFUSION, group="prediction", pictured="share")
def prediction_confusion(forest_findings: "list[PredictionTables]") -> pl.DataFrame:
    return stacked([found.confusion for found in forest_findings], schemas.PREDICTION_CONFUSION)


@result(schemas.FEATURE_IMPORTANCE, group="prediction", pictured="gini")
def feature_importance(forest_findings: "list[PredictionTables]") -> pl.DataFrame:
    return stacked([found.importance for found in forest_findings], schemas.FEATURE_IMPORTANCE)


@result(schemas.PREDICTIONS, group="prediction", find_problems=problems.on_predictions)
def predictions(forest_findings: "list[PredictionTables]") -> pl.DataFrame:
    return stacked([found.predictions for found in forest_findings], schemas.PREDICTIONS)
