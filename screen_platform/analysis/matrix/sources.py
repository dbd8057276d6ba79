"""A screen's own results as a matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS, TREATMENT
from screen_platform.analysis.labels import joined, plain, treatment_name
from screen_platform.analysis.matrix.model import Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.recipe import Sensitivity
from screen_platform.analysis.matrix.spelling import name_keys, respelled
from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import listing

DRUGS = [drug for drug, _, _ in DRUG_SLOTS]
CONDITIONS = ["cell_line", "time_h", "split"]


def name_of(rows: pl.DataFrame, keys: Sequence[str]) -> pl.Expr:
    """Such as `Nutlin 10 uM | A549 | 72 h`. Later keys that never vary are left out."""
    parts: list[pl.Expr] = []
    for key in keys:
        part = pl.col(key)
        if key == "treatment":
            part = treatment_name()
        elif key == "time_h":
            part = plain(part) + " h"
        if not parts or rows.select(part.n_unique()).item() > 1:
            parts.append(part)
    return joined(*parts, separator=" | ").fill_null("unnamed")


def of_treatments(
    rows: pl.DataFrame, values: Floats, features: list[str], source: str, annotation: Sequence[str]
) -> Matrix:
    """Robust Z-scores, with a row of `rows` for each treatment, dose, cell line and time."""
    named = rows.with_columns(sample=name_of(rows, ["treatment", *CONDITIONS]))
    samples = _as_text(named, [*TREATMENT, *CONDITIONS, *annotation])
    drugs = tuple(drug for drug in DRUGS if drug in samples.columns)
    return Matrix(values, samples, features, source, is_robust_z=True, replicate_columns=drugs)


def of_readouts(hits: pl.DataFrame, annotation: Sequence[str]) -> Matrix:
    """Each treatment's score in each readout."""
    cells = hits.select(
        *TREATMENT,
        *CONDITIONS,
        *annotation,
        sample=name_of(hits, ["treatment", *CONDITIONS]),
        _feature="readout",
        _value=_if_sound("score"),
    )
    rows, values, features = _spread(cells)
    return of_treatments(rows, values, features, "readouts", annotation)


def of_sensitivity(
    results: pl.DataFrame, metric: Sensitivity, *, by_cell_line: bool, annotation: Sequence[str]
) -> Matrix:
    """Cell lines x treatments, or the reverse, from a row for each curve or each single dose.

    A potency is taken as its log10, and at the end of the tested range where it lies beyond.
    """
    value = _if_sound(metric) if metric == "fold" else pl.col(metric)
    is_bound = pl.coalesce(pl.col(f"^{metric}_bound$"), pl.lit(None, pl.String)).is_not_null()
    if metric in ("ic50", "gr50"):
        relation = pl.col(f"{metric}_relation")
        bound = pl.when(relation == ">").then("dose_max").when(relation == "<").then("dose_min")
        is_bound = value.is_null() & bound.is_not_null()
        value = pl.coalesce(value, bound).log10()
    has_several_units = pl.col("dose_unit").n_unique().over("treatment") > 1
    results = results.with_columns(
        pl.lit(None, pl.String).alias(key) for key in TREATMENT if key not in results.columns
    ).with_columns(
        dose_unit=pl.when(has_several_units | pl.col("dose").is_not_null()).then("dose_unit")
    )
    lines = pl.col("cell_line").fill_null("unnamed")
    drugs = name_of(results, ["treatment", "time_h", "split", "readout"])
    described = ["cell_line"] if by_cell_line else [*DRUGS, "time_h", "split", "readout"]
    cells = results.select(
        *described,
        *annotation,
        sample=lines if by_cell_line else drugs,
        _feature=drugs if by_cell_line else lines,
        _value=value,
        _is_bound=is_bound,
    )
    rows, values, features = _spread(cells)
    samples = _as_text(rows, [*described, *annotation])
    replicates = tuple(drug for drug in DRUGS if drug in samples.columns)
    bounds = _spread(cells.with_columns(_value="_is_bound"))[1] == 1
    return Matrix(
        values, samples, features, "sensitivity", replicate_columns=replicates, is_bound=bounds
    )


def tested(hits: pl.DataFrame) -> pl.DataFrame:
    """Without the treatments of excluded plates, which may be another client's."""
    return hits.filter(pl.col("status") != "not tested")


def _if_sound(column: str) -> pl.Expr:
    """A column of `hits`. Failed and undecided wells keep a fold there, which nothing may use."""
    return pl.when(~pl.col("status").is_in(["failed QC", "undecided"])).then(column)


def agreed(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """A row for each group, with the values that its rows agree in."""
    known = pl.exclude(*by, "^_.*$").drop_nulls()
    return rows.group_by(by, maintain_order=True).agg(
        pl.when(known.n_unique() == 1).then(known.first())
    )


def annotated(matrix: Matrix, descriptions: pl.DataFrame) -> Matrix:
    """With more columns, from a table whose `sample` holds samples, treatments or cell lines.

    An id that the table spells in another case or spacing is kept as `described_as`.
    """
    keys = [key for key in ("sample", "treatment", "cell_line") if key in matrix.samples.columns]
    ids = name_keys(descriptions["sample"]).implode()
    matches = {key: name_keys(matrix.samples[key]).is_in(ids).sum() for key in keys}
    key = max(keys, key=matches.__getitem__)
    if not matches[key]:
        raise UnsuitableDataError(
            f"No id in the samples table ({listing(descriptions['sample'].to_list(), 3)}) is among "
            f"the samples ({listing(matrix.names, 3)}). Put the same ids in its first column."
        )
    added = descriptions.rename({"sample": "_id"}).drop(key, strict=False)
    if spellings := respelled(added["_id"], matrix.samples[key]):
        theirs = pl.col("_id")
        added = added.with_columns(
            theirs.replace(spellings),
            described_as=pl.when(theirs.is_in(list(spellings))).then(theirs),
        )
    samples = matrix.samples.drop(added.columns, strict=False).join(
        added, left_on=key, right_on="_id", how="left", validate="m:1", maintain_order="left"
    )
    unreduced = matrix.unreduced and replace(matrix.unreduced, samples=samples)
    return replace(matrix, samples=samples, unreduced=unreduced)


def _spread(cells: pl.DataFrame) -> tuple[pl.DataFrame, Floats, list[str]]:
    """A row for each `sample`, its `_value` for each `_feature`, and the features.

    Both are sorted, as seeded methods would otherwise depend on the order of the files.
    """
    rows = agreed(cells, ["sample"]).sort("sample")
    features = cells["_feature"].unique().sort()
    row = cells["sample"].cast(pl.Enum(rows["sample"])).to_physical().to_numpy()
    column = cells["_feature"].cast(pl.Enum(features)).to_physical().to_numpy()
    values = np.full((rows.height, len(features)), np.nan)
    values[row, column] = cells["_value"]
    return rows, values, features.to_list()


def _as_text(rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    filled = [
        name for name in dict.fromkeys(columns) if name in rows.columns and rows[name].count()
    ]
    return rows.select(
        "sample",
        *(
            plain(pl.col(name)) if rows[name].dtype.is_float() else pl.col(name).cast(pl.String)
            for name in filled
            if name != "sample"
        ),
    )
