"""Each group against a reference group, feature by feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.linear_models import moderated_t, orthonormal
from screen_platform.analysis.comparison.multiple_testing import adjust_p
from screen_platform.analysis.comparison.replicates import independent_units
from screen_platform.analysis.comparison.univariate import moments, welch
from screen_platform.analysis.comparison.variables import (
    Kind,
    Variable,
    annotation,
    as_classes,
    as_variable,
)
from screen_platform.analysis.comparison.voom import is_expressed, voom
from screen_platform.analysis.matrix.model import FeatureSets, Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.preparation import fit
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform.analysis.matrix.spelling import name_keys
from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import did_you_mean, listing

Method = Literal["auto", "limma", "voom", "welch"]
CONTROL_NAMES = {"control", "ctrl", "untreated", "vehicle", "dmso", "mock", "wt", "negative"}
MOST_GROUPS = 1000


@dataclass(frozen=True)
class Design:
    group: Variable
    reference: int
    covariates: list[Variable]

    @property
    def levels(self) -> list[str]:
        return self.group.classes or []

    @property
    def others(self) -> list[int]:
        return [level for level in range(len(self.levels)) if level != self.reference]

    @property
    def formula(self) -> str:
        terms = [f"{v.name} ({'classes' if v.classes else 'numbers'})" for v in self.covariates]
        return " + ".join([self.group.name, *terms])

    def matrices(self) -> tuple[Floats, Floats]:
        """The model matrix, with a mean per group, and each other group minus the reference."""
        model = np.column_stack(
            [
                v.values[:, None] == np.arange(len(v.classes)) if v.classes else v.values
                for v in (self.group, *self.covariates)
            ]
        ).astype(np.float64)
        unit = np.eye(model.shape[1])
        return model, unit[:, self.others] - unit[:, [self.reference]]


@dataclass(frozen=True)
class Measures:
    """What is tested: samples x features, and why the other features are not."""

    values: Floats
    features: list[str]
    unit: str
    dropped: dict[str, str]
    weights: Floats | None = None


def compare_groups(
    matrix: Matrix,
    recipe: Recipe,
    sets: FeatureSets | None = None,
    *,
    group: str,
    reference: str | None = None,
    covariates: Mapping[str, Kind] = {},
    within: str | None = None,
    method: Method = "auto",
    keep_scaling: bool = False,
    adjust: str = "BH",
    fdr: float = 0.05,
    min_log_fc: float = 0,
) -> pl.DataFrame:
    """A row per contrast and feature, best first. P-values are adjusted within a contrast.

    With `within`, each value of that column has its own model and contrasts. Replicates of one
    group and the same covariates are averaged, or their counts added.
    """
    if method == "auto":
        method = "voom" if matrix.is_counts and recipe.features == "measured" else "limma"
    groups = as_classes(annotation(matrix, group))
    reference = _reference(groups, reference)
    terms = [_covariate(annotation(matrix, name), kind) for name, kind in covariates.items()]
    if method != "voom":
        recipe = _on_log_scale(matrix, recipe)
    elif matrix.before_normalising is not None:
        matrix = replace(matrix, values=matrix.before_normalising, before_normalising=None)
    tables = []
    for stratum, rows in _strata(matrix, within):
        is_used = rows & np.all([term.is_known for term in (groups, *terms)], axis=0)
        left_out = int((rows & ~is_used).sum())
        try:
            used, columns = matrix.take(is_used), [v.values[is_used] for v in (groups, *terms)]
            units = independent_units(used, columns, fewest=len(np.unique(columns[0])) + 1)
            design = _design(groups, reference, terms, np.flatnonzero(is_used)[units.first])
            if method == "voom":
                summed = replace(used.take(units.first), values=units.sums(used.values))
                measures = _counts(summed, design)
            else:
                measures = _prepared(used, recipe, sets, keep_scaling)
                measures = replace(measures, values=units.means(measures.values))
            found = list(_contrasts(measures, design, method))
        except UnsuitableDataError as error:
            if stratum is None:
                raise
            found = [pl.DataFrame({"feature": matrix.features, "note": str(error)})]
        tables += [
            table.with_columns(within=pl.lit(stratum, pl.String), n_left_out=left_out)
            for table in found
        ]
    if not any("p_value" in table.columns for table in tables):
        raise UnsuitableDataError(f"No {within} allows a comparison. {tables[0]['note'][0]}")
    rows_of_all = pl.concat([_adjusted(table, adjust) for table in tables], how="diagonal_relaxed")
    is_significant = (pl.col("p_adjusted") < fdr) & (pl.col("log_fc").abs() >= min_log_fc)
    against = pl.format("{} vs {}", pl.col("group_name").fill_null("any"), pl.lit(reference))
    return rows_of_all.with_columns(
        contrast=pl.concat_str(against, "within", separator=" in ", ignore_nulls=True),
        reference=pl.lit(reference),
        method=pl.lit(method),
        is_significant=is_significant,
        direction=pl.when(is_significant).then(up_or_down(pl.col("log_fc"))),
    )


def up_or_down(effect: pl.Expr) -> pl.Expr:
    return pl.when(effect > 0).then(pl.lit("up")).when(effect < 0).then(pl.lit("down"))


def _adjusted(table: pl.DataFrame, adjust: str) -> pl.DataFrame:
    if "p_value" not in table.columns:
        return table
    adjusted = pl.Series(adjust_p(table["p_value"].to_numpy(), adjust), nan_to_null=True)
    return table.with_columns(p_adjusted=adjusted).sort(
        "p_value", nulls_last=True, maintain_order=True
    )


def _reference(groups: Variable, stated: str | None) -> str:
    levels = groups.classes or []
    if not 2 <= len(levels) <= MOST_GROUPS:
        raise UnsuitableDataError(
            f"{groups.name} has {len(levels):,} different values, and a comparison takes 2 to "
            f"{MOST_GROUPS:,} groups. Name another column as group."
        )
    if stated is None:
        return next((level for level in levels if level.lower() in CONTROL_NAMES), levels[0])
    for level in levels:
        if name_keys([level, stated]).n_unique() == 1:
            return level
    choices = did_you_mean(stated, levels) or f" {groups.name} has {listing(levels)}."
    raise UnsuitableDataError(f"No sample is in the group {stated}.{choices}")


def _covariate(column: pl.Series, kind: Kind) -> Variable:
    """Whole numbers that mostly recur, such as batches 1, 2 and 3, are names and not amounts."""
    variable = as_variable(column, kind)
    known = variable.values[variable.is_known]
    is_coded = (known % 1 == 0).all() and len(np.unique(known)) <= min(len(known) / 2, 12)
    return as_classes(column) if kind == "auto" and is_coded else variable


def _strata(matrix: Matrix, within: str | None) -> Iterator[tuple[str | None, np.ndarray]]:
    if within is None:
        yield None, np.ones(len(matrix.values), dtype=bool)
        return
    strata = as_classes(annotation(matrix, within))
    for code, name in enumerate(strata.classes or []):
        yield name, strata.values == code
    if not strata.is_known.all():
        yield f"samples with no {strata.name}", ~strata.is_known


def _design(groups: Variable, reference: str, terms: list[Variable], rows: np.ndarray) -> Design:
    present = groups.take(rows)
    levels = present.classes or []
    if reference not in levels or len(levels) < 2:
        raise UnsuitableDataError(
            f"A comparison needs fully annotated samples of {reference} and of another group."
        )
    design = Design(present, levels.index(reference), [term.take(rows) for term in terms])
    basis, _, is_estimable = orthonormal(*design.matrices())
    if not is_estimable.any():
        raise UnsuitableDataError(
            f"The effect of {groups.name} cannot be told from that of "
            f"{listing([term.name for term in terms])}: they change together. Drop that covariate."
        )
    if basis.shape[1] == len(basis):
        raise UnsuitableDataError(
            f"The model {design.formula} uses up all {len(basis)} samples, leaving none to measure "
            "noise. Add replicates, or drop a covariate."
        )
    return design


def _on_log_scale(matrix: Matrix, recipe: Recipe) -> Recipe:
    """Intensities that span orders of magnitude are logged unless the recipe says otherwise."""
    values = matrix.values[~np.isnan(matrix.values)]
    is_open = matrix.source == "matrix" and recipe.log is None and not matrix.is_robust_z
    if not is_open or recipe.settled(matrix).log != "none" or not len(values) or values.min() < 0:
        return recipe
    is_raw = values.max() > 100 and values.max() > 10 * np.median(values)
    return replace(recipe, log="log2") if is_raw else recipe


def _prepared(
    matrix: Matrix, recipe: Recipe, sets: FeatureSets | None, keep_scaling: bool
) -> Measures:
    """Scaling serves only to place the clip, and is undone so that effects keep their unit."""
    is_measured = recipe.features == "measured"
    is_unscaled = is_measured and not keep_scaling
    if is_unscaled and recipe.clip is None:
        recipe = replace(recipe, scaling="none")
    preparation = fit(matrix, recipe, sets)
    prepared, settled = preparation.apply(matrix), preparation.recipe
    if is_unscaled or (is_measured and settled.scaling == "none"):
        values = prepared.values * preparation.divisor + preparation.shift
        as_given = "robust Z" if matrix.is_robust_z else "as given"
        unit = as_given if settled.log == "none" else str(settled.log)
        return Measures(values, prepared.features, unit, preparation.dropped)
    dropped = preparation.dropped if is_measured else {}
    return Measures(prepared.values, prepared.features, "scaled", dropped)


def _counts(matrix: Matrix, design: Design) -> Measures:
    counts = matrix.values
    if (counts < 0).any():
        raise UnsuitableDataError(
            "voom needs raw counts, and some values are negative. Use method: limma."
        )
    is_complete = ~np.any(np.isnan(counts), axis=0)
    smallest = np.bincount(design.group.values.astype(np.intp)).min()
    is_kept = is_complete.copy()
    is_kept[is_complete] = is_expressed(counts[:, is_complete], smallest)
    if is_kept.sum() < 2:
        raise UnsuitableDataError(
            "Fewer than two features have enough counts for voom. Are they raw counts?"
        )
    if not (has_reads := counts[:, is_kept].any(axis=1)).all():
        raise UnsuitableDataError(
            f"{listing(matrix.take(~has_reads).names)} has no counts. Remove it."
        )
    dropped = {
        matrix.features[column]: "too few counts" if is_complete[column] else "a count is missing"
        for column in np.flatnonzero(~is_kept)
    }
    weighted = voom(counts[:, is_kept], design.matrices()[0])
    features = [matrix.features[column] for column in np.flatnonzero(is_kept)]
    return Measures(weighted.log_cpm, features, "log2", dropped, weighted.weights)


def _contrasts(measures: Measures, design: Design, method: Method) -> Iterator[pl.DataFrame]:
    values, (model, contrasts) = measures.values, design.matrices()
    groups = [moments(values[design.group.values == code]) for code in range(len(design.levels))]
    reference = groups[design.reference]
    if method == "welch":
        average = pl.Series(moments(values).mean, nan_to_null=True)
        tests = [
            welch(groups[level], reference)
            .rename({"difference": "log_fc"})
            .with_columns(average=average, log_odds=None, prior_df=None)
            for level in design.others
        ]
    else:
        tests, prior = moderated_t(values, model, contrasts, measures.weights)
        prior_df = pl.lit(prior.df if np.isfinite(prior.df) else None, pl.Float64)
        tests = [test.with_columns(prior_df=prior_df) for test in tests]
    untested = pl.DataFrame(
        list(measures.dropped.items()), {"feature": pl.String, "note": pl.String}, orient="row"
    )
    is_estimable = orthonormal(model, contrasts)[2]
    for level, test, is_separate in zip(design.others, tests, is_estimable, strict=True):
        cause = "too few values, or no spread" if is_separate else "confounded with a covariate"
        tested = test.with_columns(
            feature=pl.Series(measures.features),
            n=groups[level].n,
            n_reference=reference.n,
            note=pl.when(pl.col("p_value").is_null()).then(pl.lit(cause)),
        )
        yield pl.concat([tested, untested], how="diagonal").with_columns(
            group_name=pl.lit(design.levels[level]),
            model=pl.lit(design.formula),
            unit=pl.lit(measures.unit),
        )
