"""The wiring of the samples x features matrix, from whichever source a screen has."""

from dataclasses import replace
from typing import TYPE_CHECKING, Optional

import polars as pl

from screen_platform.analysis.keys import CONDITION
from screen_platform.analysis.matrix import sets, sources
from screen_platform.analysis.matrix.loading import SampleLoading, find_loading, normalised
from screen_platform.analysis.matrix.model import FeatureSets, Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.preparation import Preparation, fit
from screen_platform.analysis.matrix.summaries import feature_rows, loading_rows, value_rows
from screen_platform.common.problems import InputError
from screen_platform.features.matrix import problems
from screen_platform.graph import result, shared
from screen_platform.settings import SettingsSection
from screen_platform.settings.matrix import MatrixSettings, recipe_for
from screen_platform.tables import matrix as schemas
from screen_platform.tables.columns import annotation_columns
from screen_platform.tables.viability import HITS

if TYPE_CHECKING:
    from screen_platform.analysis.morphology.profiles import TreatmentProfiles

FEWEST_CELL_LINES = 3


@shared
def supplied_matrix(
    supplied_values: pl.DataFrame, supplied_samples: pl.DataFrame, supplied_features: pl.DataFrame
) -> Matrix:
    features = supplied_features.to_dict()
    values, is_bound = (
        supplied_values[name].to_numpy().reshape(supplied_samples.height, -1)
        for name in ("value", "is_bound")
    )
    return Matrix(
        values,
        supplied_samples.drop("_position"),
        features["feature"].to_list(),
        is_bound=is_bound if is_bound.any() else None,
        is_counts=features["is_count"][0],
        lengths=features["length"].to_numpy() if "length" in features else None,
        categories=features["categories"].to_list() if "categories" in features else None,
    )


@shared
def measured_matrix(
    matrix: MatrixSettings,
    morphology: SettingsSection | None,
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
            raise UnsuitableDataError(
                "matrix.source is morphology, which is off. Add morphology: {}."
            )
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


@shared
def matrix_loading(matrix: MatrixSettings, measured_matrix: Matrix) -> SampleLoading | None:
    """Only a file can have any: the screen's own results are relative to their controls."""
    is_amounts = matrix.file and measured_matrix.categories is None
    is_required = matrix.normalise == "median"
    if not is_amounts or matrix.normalise == "none":
        return None
    if measured_matrix.is_counts:
        if is_required:
            raise UnsuitableDataError(
                "Counts have their own scaling. Set counts: none, or drop normalise."
            )
        return None
    is_linear = matrix.log not in (None, "none")
    return find_loading(measured_matrix, is_linear=is_linear, is_required=is_required)


@shared
def profile_matrix(measured_matrix: Matrix, matrix_loading: SampleLoading | None) -> Matrix:
    """What every analysis starts from."""
    if matrix_loading and matrix_loading.outcome == "normalised":
        return normalised(measured_matrix, matrix_loading)
    return measured_matrix


@shared
def measured_names(
    set_readings: pl.DataFrame, hits: pl.DataFrame | None, measured_matrix: Matrix | None
) -> list[str]:
    """All that a set could name: features, samples, treatments and genes."""
    from screen_platform.analysis.comparison.rankings import reagent, several_values

    hits = None if hits is None else sources.tested(hits)
    names = set(measured_matrix.features + measured_matrix.names if measured_matrix else [])
    tables = [measured_matrix.samples] if measured_matrix else []
    for rows in tables if hits is None else [*tables, hits]:
        for column in {"treatment", "gene", "cell_line"}.intersection(rows.columns):
            names.update(several_values(rows.select(column).unique(), column)[column])
    if hits is not None:
        names.update(hits.select(reagent().drop_nulls()).to_series())
    return sorted(names)


@shared
def set_members(set_readings: pl.DataFrame, measured_names: list[str]) -> pl.DataFrame:
    return sets.settled(set_readings, measured_names)


@shared
def sets_by_name(set_readings: pl.DataFrame, measured_names: list[str]) -> FeatureSets | None:
    """A file that is refused under `set_files` stops only the analyses that need its sets."""
    try:
        members = sets.settled(set_readings, measured_names)
    except InputError:
        return None
    return dict(members.group_by("set_name", maintain_order=True).agg("member").rows())


@result(schemas.SET_FILES, group="matrix", find_problems=problems.on_sets)
def set_files(set_members: pl.DataFrame, measured_names: list[str]) -> pl.DataFrame:
    return sets.file_rows(set_members, measured_names)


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

    hits = None if hits is None else sources.tested(hits)
    annotation = [] if hits is None else ["gene", *annotation_columns(hits, HITS)]
    metric = matrix.metric or ("auc" if variety(curves, "cell_line") else "fold")
    results = hits if metric == "fold" else gr_curves if metric.startswith("gr") else curves
    n_lines = variety(results, "cell_line")
    is_sensitivity = matrix.source == "sensitivity" or (
        not matrix.source and (matrix.metric or n_lines >= FEWEST_CELL_LINES)
    )
    if not is_sensitivity:
        if hits is None or variety(hits, "readout") < 2:
            raise UnsuitableDataError(
                "There is no matrix to analyse: that takes a matrix.file, morphology, several "
                f"readouts, or at least {FEWEST_CELL_LINES} cell lines."
            )
        return sources.of_readouts(hits, annotation)
    if results is None or n_lines < 2:
        raise UnsuitableDataError(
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
    if profile_matrix.is_measured.sum() < 2:
        return None
    recipe = recipe_for(matrix)
    return fit(profile_matrix, replace(recipe, impute=recipe.impute or "none"), sets_by_name)


@result(schemas.SAMPLE_LOADING, group="matrix", find_problems=problems.on_loading)
def sample_loading(measured_matrix: Matrix, matrix_loading: SampleLoading) -> pl.DataFrame:
    return loading_rows(measured_matrix, matrix_loading)


@result(schemas.MATRIX_SAMPLES, group="matrix", find_problems=problems.on_samples)
def matrix_samples(profile_matrix: Matrix) -> pl.DataFrame:
    return profile_matrix.samples.rename({"screen": "screen_annotation"}, strict=False)


@result(
    schemas.MATRIX_FEATURES,
    group="matrix",
    find_problems=problems.on_features,
    headline=("Matrix", problems.sum_up),
)
def matrix_features(profile_matrix: Matrix, matrix_preparation: Preparation) -> pl.DataFrame:
    return feature_rows(profile_matrix, matrix_preparation)


@result(schemas.PREPARED_MATRIX, group="matrix", pictured="value")
def prepared_matrix(profile_matrix: Matrix, matrix_preparation: Preparation) -> pl.DataFrame | None:
    projection = matrix_preparation.projection
    n_features = len(projection.names if projection else matrix_preparation.kept)
    if len(profile_matrix.values) * n_features > schemas.MOST_PREPARED_VALUES:
        return None
    return value_rows(profile_matrix, matrix_preparation)
