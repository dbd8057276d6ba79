"""Columns of the samples' annotation as numbers or as classes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.univariate import moments
from screen_platform.analysis.matrix.model import Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.spelling import name_key, respelled
from screen_platform.analysis.robust import Floats
from screen_platform.common.names import column_name
from screen_platform.common.problems import did_you_mean, listing

Kind = Literal["auto", "classes", "numbers"]


@dataclass(frozen=True)
class Variable:
    name: str
    values: Floats
    """A number, or an index into `classes`, per sample; NaN where there is none."""
    classes: list[str] | None = None

    @property
    def is_known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def take(self, rows: np.ndarray) -> "Variable":
        """With only the classes that these samples have."""
        values = self.values[rows]
        if self.classes is None:
            return replace(self, values=values)
        present = np.unique(values[~np.isnan(values)])
        codes = np.where(np.isnan(values), np.nan, np.searchsorted(present, values))
        return Variable(self.name, codes, [self.classes[int(code)] for code in present])


def find_name(name: str, names: list[str]) -> str | None:
    """The exact name, or else the only one that differs in case, spacing or punctuation."""
    if name in names:
        return name
    alike = [other for other in names if column_name(other) == column_name(name)]
    alike = alike or list(respelled([name], names).values())
    return alike[0] if len(alike) == 1 else None


def annotation(matrix: Matrix, name: str) -> pl.Series:
    return matrix.annotation(find_name(name, matrix.samples.columns) or name)


def as_classes(column: pl.Series) -> Variable:
    """Labels that differ only in case or spacing are one class, in its commonest spelling."""
    text = pl.col("text").str.strip_chars().replace("", None)
    labels = pl.DataFrame({"text": column.cast(pl.String)}).select(
        text.mode().max().over(name_key(text))
    )["text"]
    codes = (labels.rank("dense") - 1).cast(pl.Float64).to_numpy()
    return Variable(column.name, codes, labels.drop_nulls().unique().sort().to_list())


def as_variable(column: pl.Series, kind: Kind = "auto") -> Variable:
    """`auto` takes a column for numbers if it has three or more, and more of them than words."""
    labels = as_classes(column)
    text = pl.Series(labels.classes, dtype=pl.String)
    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    words = text.filter(~np.isfinite(numbers)).to_list()
    if kind == "classes" or (kind == "auto" and len(text) - len(words) <= max(2, len(words))):
        return labels
    if words:
        raise UnsuitableDataError(
            f"{column.name} should hold numbers, but also has {listing(words, 4)}. Correct that, "
            "or list it under missing in screen.yaml."
        )
    codes = np.nan_to_num(labels.values, nan=-1).astype(np.intp)
    return Variable(column.name, np.append(numbers, np.nan)[codes])


def with_outcome(matrix: Matrix, name: str, sensitivities: Matrix | None) -> Matrix:
    """If `name` is only a drug of cell lines x drugs, its value joins each sample's annotation."""
    is_there = find_name(name, matrix.samples.columns) or find_name(name, matrix.features)
    if is_there or sensitivities is None:
        return matrix
    drug = find_name(name, sensitivities.features)
    if drug is None:
        raise UnsuitableDataError(
            f"{name} is neither an annotation, a feature nor a drug. The drugs are "
            f"{listing(sensitivities.features)}.{did_you_mean(name, sensitivities.features)}"
        )
    key = "cell_line" if "cell_line" in matrix.samples.columns else "sample"
    values = pl.Series(
        sensitivities.values[:, sensitivities.features.index(drug)], nan_to_null=True
    )
    of_line = dict(zip(sensitivities.names, values.cast(pl.String), strict=True))
    lines = {
        line: line and find_name(line, sensitivities.names) for line in set(matrix.samples[key])
    }
    if not any(lines.values()):
        raise UnsuitableDataError(
            f"No {key} of the matrix is among the screen's cell lines "
            f"({listing(sensitivities.names, 3)}). Spell them alike."
        )
    column = pl.Series(
        drug, [of_line.get(lines[line] or "") for line in matrix.samples[key]], pl.String
    )
    # A line's samples share its response, however they were treated. Wider groups stay whole.
    groups = matrix.samples.select(key, _group=pl.Series(matrix.replicate_groups())).unique()
    is_wider = (
        matrix.replicate_columns not in [(), ("treatment",)]
        and groups[key].drop_nulls().is_unique().all()
    )
    replicates = matrix.replicate_columns if is_wider else (key,)
    return replace(
        matrix, samples=matrix.samples.with_columns(column), replicate_columns=replicates
    )


def split_off(matrix: Matrix, name: str, kind: Kind) -> tuple[Matrix, Variable]:
    """What is to be explained: an annotation, or a feature, which then explains nothing itself."""
    feature = None if find_name(name, matrix.samples.columns) else find_name(name, matrix.features)
    if feature is None:
        return matrix, as_variable(annotation(matrix, name), kind)
    place = matrix.features.index(feature)
    values = matrix.values[:, place]
    if matrix.before_normalising is not None:
        # An age or a drug response among the proteins has no loading, and would gain some.
        values = min(matrix.before_normalising[:, place], values, key=_variance)
    column = pl.Series(feature, values, nan_to_null=True)
    if matrix.categories is not None:
        column = pl.Series(feature, matrix.categories[place]).gather(column.cast(pl.Int64))
    return matrix.without_feature(place), as_variable(column, kind)


def _variance(values: Floats) -> float:
    return float(moments(values[:, None]).squares[0])
