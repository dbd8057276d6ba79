"""The wiring of the samples x features matrix, from whichever source a screen has."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Optional

import polars as pl

from screen_platform.analysis.keys import CONDITION
from screen_platform.analysis.matrix import (
    FeatureSets,
    Matrix,
    Preparation,
    Unsuitable,
    fit,
    sources,
)
from screen_platform.analysis.matrix.summaries import feature_rows, value_rows
from screen_platform.problems import Problem, counted, listing
from screen_platform.results.graph import result, shared
from screen_platform.screen.settings import Section, Settings
from screen_platform.screen.settings.matrix import MatrixSettings, recipe_for
from screen_platform.tables import matrix as schemas
from screen_platform.tables.columns import annotation_columns
from screen_platform.tables.wells import HITS

if TYPE_CHECKING:
    from screen_platform.analysis.morphology.profiles import TreatmentProfiles

FEWEST_CELL_LINES = 3


@shared
def sets_by_name(set_members: pl.DataFrame) -> FeatureSets:
    return dict(set_members.group_by("set_name", maintain_order=True).agg("member").rows())


@shared
def supplied_matrix(
    supplied_values: pl.DataFrame, supplied_samples: pl.DataFrame, supplied_features: pl.DataFrame
) -> Matrix:
    features = supplied_features.to_dict()
    return Matrix(
        supplied_values["value"].to_numpy().reshape(supplied_samples.height, -1),
        supplied_samples.drop("_position"),
        features["feature"].to_list(),
        is_counts=features["is_count"][0],
        lengths=features["length"].to_numpy() if "length" in features else None,
        categories=features["categories"].to_list() if "categories" in features else None,
    )


@shared
def profile_matrix(
    matrix: MatrixSettings,
    morphology: Section | None,
    supplied_matrix: Matrix | None,
    sample_descriptions: pl.DataFrame | None,
    treatment_morphology: Optional["TreatmentProfiles"],
    hits: pl.DataFrame | None,
    dose_response_metrics: pl.DataFrame | None,
    gr_metrics: pl.DataFrame | None,
) -> Matrix | None:
    """As measured. None if its source gave nothing, which is reported there."""
    if matrix.file:
        found = supplied_matrix
    elif matrix.source == "morphology" or (morphology and not matrix.source):
        if not morphology:
            raise Unsuitable("matrix.source is morphology, which is off. Add morphology: {}.")
        found = _of_morphology(treatment_morphology) if treatment_morphology else None
    else:
        found = _of_results(matrix, hits, dose_response_metrics, gr_metrics)
    if found is None or (matrix.samples and sample_descriptions is None):
        return None
    if sample_descriptions is not None:
        found = sources.annotated(found, sample_descriptions.drop("_position"))
    usual = found.replicate_columns or {"treatment"}.intersection(found.samples.columns)
    replicates = [found.annotation(name).name for name in matrix.replicates or usual]
    return replace(found, replicate_columns=tuple(replicates))


def _of_morphology(profiles: "TreatmentProfiles") -> Matrix:
    rows = profiles.reduced.rows
    annotation = [name for name in rows.columns if name not in (*CONDITION, "n_wells")]
    reduced, cleaned = (
        sources.of_treatments(rows, part.values, part.features, "morphology", annotation)
        for part in (profiles.reduced, profiles.cleaned)
    )
    return replace(reduced, unreduced=cleaned)


def _of_results(
    matrix: MatrixSettings,
    hits: pl.DataFrame | None,
    curves: pl.DataFrame | None,
    gr_curves: pl.DataFrame | None,
) -> Matrix:
    def variety(rows: pl.DataFrame | None, column: str) -> int:
        return 0 if rows is None else rows[column].n_unique()

    annotation = [] if hits is None else ["gene", *annotation_columns(hits, HITS)]
    metric = matrix.metric or ("auc" if variety(curves, "cell_line") else "fold")
    results = hits if metric == "fold" else gr_curves if metric.startswith("gr") else curves
    n_lines = variety(results, "cell_line")
    is_sensitivity = matrix.source == "sensitivity" or (
        not matrix.source and (matrix.metric or n_lines >= FEWEST_CELL_LINES)
    )
    if not is_sensitivity:
        if hits is None or variety(hits, "readout") < 2:
            raise Unsuitable(
                "There is no matrix to analyse: that takes a matrix.file, morphology, several "
                f"readouts, or at least {FEWEST_CELL_LINES} cell lines."
            )
        return sources.of_readouts(hits, annotation)
    if results is None or n_lines < 2:
        raise Unsuitable(
            f"Drug sensitivity needs {metric} in several cell lines, and this screen has it in "
            f"{n_lines}. Choose another matrix.metric or matrix.source."
        )
    if hits is not None and metric != "fold":
        keys = ["cell_line", "treatment"]
        alone = hits.filter(pl.col("treatment_2").is_null()).select(*keys, *annotation)
        annotation = [name for name in annotation if name not in results.columns]
        described = sources.agreed(alone, keys).select(*keys, *annotation)
        results = results.join(described, keys, "left", nulls_equal=True, maintain_order="left")
    by_cell_line = matrix.compare == "cell_lines"
    return sources.of_sensitivity(results, metric, by_cell_line=by_cell_line, annotation=annotation)


@shared
def matrix_preparation(
    matrix: MatrixSettings, profile_matrix: Matrix, sets_by_name: FeatureSets | None
) -> Preparation | None:
    """Gaps stay unless `impute` is set. None for a single sample."""
    if len(profile_matrix.values) < 2:
        return None
    recipe = recipe_for(matrix)
    return fit(profile_matrix, replace(recipe, impute=recipe.impute or "none"), sets_by_name)


@result(schemas.MATRIX_SAMPLES, group="matrix")
def matrix_samples(profile_matrix: Matrix) -> pl.DataFrame:
    return profile_matrix.samples.rename({"screen": "screen_annotation"}, strict=False)


def _on_features(features: pl.DataFrame, settings: Settings) -> Iterator[Problem]:
    dropped = features.filter(~pl.col("is_used")).group_by("reason", maintain_order=True)
    for reason, names in dropped.agg("feature").rows():
        message = f"{counted(len(names), 'feature')} left out ({reason}): {listing(names)}."
        yield Problem(message, severity="info")


def _sum_up(features: pl.DataFrame) -> str:
    first = features.row(0, named=True)
    samples = counted(first["n_measured"] + first["n_missing"], "sample")
    used = f"{features['is_used'].sum():,} of {counted(features.height, 'feature')}"
    return f"{samples} x {used}; {first['steps']}"


@result(schemas.MATRIX_FEATURES, group="matrix", remarks=_on_features, headline=("Matrix", _sum_up))
def matrix_features(profile_matrix: Matrix, matrix_preparation: Preparation) -> pl.DataFrame:
    return feature_rows(profile_matrix, matrix_preparation)


@result(schemas.PREPARED_MATRIX, group="matrix", pictured="value")
def prepared_matrix(profile_matrix: Matrix, matrix_preparation: Preparation) -> pl.DataFrame | None:
    prepared = matrix_preparation.apply(profile_matrix)
    return value_rows(prepared) if prepared.values.size <= schemas.MOST_PREPARED_VALUES else None
