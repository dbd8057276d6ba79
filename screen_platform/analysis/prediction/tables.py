"""A forest on all the labelled samples: its scores, importances and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.matrix.preparation import fit
from screen_platform.analysis.prediction.relief import relief
from screen_platform.analysis.prediction.scores import confusion, score
from screen_platform.analysis.prediction.task import Task
from screen_platform.analysis.prediction.validation import cross_validate
from screen_platform.analysis.robust import Floats

MOST_MISSING = 0.5


@dataclass(frozen=True)
class PredictionTables:
    scores: pl.DataFrame
    confusion: pl.DataFrame
    importance: pl.DataFrame
    predictions: pl.DataFrame


def run_forest(
    task: Task,
    models: Sequence[str] = (),
    *,
    folds: int = 5,
    select: int | None = None,
    by: str = "f_test",
) -> PredictionTables:
    """The forest gets every feature, as a selection made beforehand would flatter its out-of-bag
    error. `select` applies to the cross-validation of `models`."""
    preparation = fit(task.labelled, task.recipe, task.sets)
    prepared, truth = preparation.apply(task.labelled), task.target.values
    x = prepared.values
    forest = task.grow(x, truth, task.groups)
    answers, support = forest.predict(x, out_of_bag=True)
    scores = pl.DataFrame([score(truth, answers, task.n_classes)]).with_columns(
        model=pl.lit("forest"), validation=pl.lit("out_of_bag"), n_features=x.shape[1]
    )
    is_split_on = forest.is_split_on()
    permutation = forest.permutation_importance(x, truth, task.seed)
    importance = pl.DataFrame(
        {
            "feature": prepared.features,
            "gini": forest.gini_importance(),
            "permutation": np.where(is_split_on, permutation, np.nan),
            "relief": relief(x, truth, task.groups, has_classes=task.n_classes > 0, seed=task.seed),
        },
        nan_to_null=True,
    ).with_columns(
        pl.col(pl.Float64).rank("min", descending=True).name.suffix("_rank"),
        note=pl.when(~pl.Series(is_split_on)).then(
            pl.lit("no tree splits on it, so it was never shuffled")
        ),
    )
    dropped = preparation.dropped if task.recipe.features == "measured" else {}
    unused = pl.DataFrame(
        list(dropped.items()), {"feature": pl.String, "note": pl.String}, orient="row"
    )
    predictions = [_predictions(task, task.labelled, truth, answers, support, "out_of_bag")]
    if len(new := task.unlabelled.values):
        guesses, support = forest.predict(preparation.apply(task.unlabelled).values)
        is_empty = np.isnan(new).mean(axis=1) > np.isnan(task.labelled.values).mean() + MOST_MISSING
        is_empty |= ~task.unlabelled.is_measured
        guesses[is_empty], support[is_empty] = np.nan, np.nan
        nothing = np.full(len(new), np.nan)
        predictions.append(
            _predictions(task, task.unlabelled, nothing, guesses, support, "unlabelled")
        )
    if models:
        rivals = cross_validate(task, models, folds=folds, select=select, select_by=by)
        scores = pl.concat([scores, rivals], how="diagonal_relaxed")
    mtry = pl.Series([task.mtry_of(n) for n in scores["n_features"]])
    tables = (
        scores.with_columns(
            n_groups=len(np.unique(task.groups)),
            mtry=pl.when(model="forest").then(mtry),
        ),
        _confusion(task, answers),
        pl.concat([importance.sort("gini_rank", maintain_order=True), unused], how="diagonal"),
        pl.concat(predictions),
    )
    return PredictionTables(
        *(rows.with_columns(target=pl.lit(task.target.name)) for rows in tables)
    )


def _confusion(task: Task, answers: Floats) -> pl.DataFrame:
    is_scored, classes = ~np.isnan(answers), task.target.classes
    if not classes:
        return pl.DataFrame(schema={"observed": pl.String})
    counts = confusion(task.target.values[is_scored], answers[is_scored], len(classes))
    cells = {
        "observed": np.repeat(classes, len(classes)),
        "predicted": np.tile(classes, len(classes)),
        "n": counts.ravel(),
    }
    total = pl.col("n").sum().over("observed")
    return pl.DataFrame(cells).with_columns(share=pl.col("n") / pl.when(total > 0).then(total))


def _predictions(
    task: Task, samples: Matrix, truth: Floats, answers: Floats, support: Floats, basis: str
) -> pl.DataFrame:
    rows = pl.DataFrame(
        {"sample": samples.names, "truth": truth, "answer": answers, "support": support},
        nan_to_null=True,
    )
    observed, predicted = pl.col("truth"), pl.col("answer")
    cause = (
        "every tree has seen it" if basis == "out_of_bag" else "most of its features are missing"
    )
    notes = [pl.when(predicted.is_null()).then(pl.lit(cause))]
    if classes := task.target.classes:
        names = pl.lit(pl.Series(classes))
        columns = {
            "observed": names.gather(observed.cast(pl.Int64)),
            "predicted": names.gather(predicted.cast(pl.Int64)),
            "vote_share": pl.col("support"),
        }
        alone = [c for c in range(len(classes)) if len({*task.groups[task.target.values == c]}) < 2]
        unlearnable = pl.lit("no independent sample shares its class, so this cannot be right")
        notes.append(pl.when(observed.cast(pl.Int64).is_in(alone)).then(unlearnable))
    else:
        columns = {"observed_value": observed, "predicted_value": predicted}
        columns["tree_sd"] = pl.col("support")
    return rows.select("sample", **columns, basis=pl.lit(basis), note=pl.coalesce(notes))
