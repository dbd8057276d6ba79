"""Every feature against a numeric outcome, and the trends of the leading ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.differential import up_or_down
from screen_platform.analysis.comparison.loess import loess
from screen_platform.analysis.comparison.multiple_testing import adjust_p
from screen_platform.analysis.comparison.replicates import independent_units
from screen_platform.analysis.comparison.univariate import regress
from screen_platform.analysis.comparison.variables import find_name, split_off
from screen_platform.analysis.matrix.model import FeatureSets, Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.preparation import fit, prepare
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import did_you_mean

FEWEST_FOR_TREND = 8
MOST_TREND_POINTS = 2000


@dataclass(frozen=True)
class Pairing:
    """Prepared features beside an outcome, for the samples that have it."""

    name: str
    outcome: Floats
    matrix: Matrix
    dropped: dict[str, str]


def pair(
    matrix: Matrix,
    recipe: Recipe,
    sets: FeatureSets | None = None,
    *,
    outcome: str,
    prepare_outcome: bool = False,
) -> Pairing:
    """Features are prepared over all samples, those without an outcome too.

    Replicates that share their outcome are then averaged, under the name of the first.
    """
    matrix, variable = split_off(matrix, outcome, "numbers")
    known = variable.values[variable.is_known]
    if len(known) < 3 or known.min() == known.max():
        raise UnsuitableDataError(
            f"{variable.name} needs a value in three samples, and not all the same."
        )
    preparation = fit(matrix, recipe, sets)
    values = variable.values
    if prepare_outcome:
        done = preparation.recipe
        alike = Recipe(log=done.log, pseudocount=done.pseudocount, scaling=done.scaling)
        alike = replace(alike, clip=done.clip, max_missing=1, impute="none")
        values = prepare(Matrix(values[:, None], matrix.samples, [outcome]), alike).values[:, 0]
    dropped = preparation.dropped if recipe.features == "measured" else {}
    prepared, values = preparation.apply(matrix).take(variable.is_known), values[variable.is_known]
    units = independent_units(prepared, [known], fewest=3)
    averaged = replace(prepared.take(units.first), values=units.means(prepared.values))
    return Pairing(variable.name, values[units.first], averaged, dropped)


def screen_features(
    pairing: Pairing, *, method: str = "pearson", adjust: str = "BH", fdr: float = 0.05
) -> pl.DataFrame:
    """A row per feature, by rising p-value of the `pearson` or `spearman` correlation."""
    tests = regress(pairing.matrix.values, pairing.outcome)
    p_value, strength = tests[f"{method}_p"], tests["r" if method == "pearson" else "spearman"]
    is_significant = pl.col("p_adjusted") < fdr
    tests = tests.with_columns(
        feature=pl.Series(pairing.matrix.features),
        p_value=p_value,
        p_adjusted=pl.Series(adjust_p(p_value.to_numpy(), adjust), nan_to_null=True),
        strength=strength,
        note=pl.when(p_value.is_null()).then(pl.lit("fewer than three pairs, or no spread")),
    ).sort(p_value, -strength.abs(), nulls_last=True, maintain_order=True)
    untested = pl.DataFrame(
        list(pairing.dropped.items()), {"feature": pl.String, "note": pl.String}, orient="row"
    )
    return pl.concat([tests, untested], how="diagonal").with_columns(
        outcome=pl.lit(pairing.name),
        method=pl.lit(method),
        rank=pl.when(pl.col("p_value").is_not_null()).then(pl.int_range(pl.len()) + 1),
        is_significant=is_significant,
        direction=pl.when(is_significant).then(up_or_down(pl.col("strength"))),
    )


def trends(
    pairing: Pairing,
    features: Sequence[str],
    *,
    along: Literal["feature", "outcome"] = "feature",
    degree: int = 2,
    span: float = 0.75,
    family: str = "gaussian",
    seed: int,
) -> pl.DataFrame:
    """Each sample's point, and the LOESS curve there, with `along` on the x axis.

    The cost grows with the square of the samples, so a large set is thinned at random.
    """
    matrix, tables = pairing.matrix, []
    found = {name: find_name(name, matrix.features) for name in features}
    for name, feature in found.items():
        if feature is None:
            advice = did_you_mean(name, matrix.features)
            raise UnsuitableDataError(
                f"There is no usable feature {name} to draw a trend for.{advice}"
            )
    for feature in dict.fromkeys(map(str, found.values())):
        values = matrix.values[:, matrix.features.index(feature)]
        rows = np.flatnonzero(~np.isnan(values))
        rows = np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_TREND_POINTS])
        x, y = values[rows], pairing.outcome[rows]
        if along == "outcome":
            x, y = y, x
        is_enough = len(rows) >= FEWEST_FOR_TREND
        curve = loess(x, y, degree=degree, span=span, family=family) if is_enough else x * np.nan
        points = {"sample": matrix.samples["sample"].gather(rows), "x": x, "y": y, "loess": curve}
        tables.append(
            pl.DataFrame(points, nan_to_null=True)
            .sort("x", maintain_order=True)
            .with_columns(
                outcome=pl.lit(pairing.name),
                feature=pl.lit(feature),
                along=pl.lit(along),
                note=pl.lit(None if is_enough else "too few samples for a curve", pl.String),
            )
        )
    return pl.concat(tables)
