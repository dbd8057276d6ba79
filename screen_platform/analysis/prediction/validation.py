"""Cross-validation of the forest beside other models."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.univariate import moments, pearson, ratio
from screen_platform.analysis.matrix.preparation import fit
from screen_platform.analysis.prediction.relief import relief
from screen_platform.analysis.prediction.scores import score
from screen_platform.analysis.prediction.task import Task
from screen_platform.analysis.robust import Floats

NEIGHBOURS = 5
MOST_FOR_SVM = 5000
"""Its time grows with the square of its training samples, or faster."""


def assign_folds(target: Floats, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold per sample. Groups are dealt out in order of their target, so folds are stratified."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(first)), target[first]))
    fold_of = np.empty(len(first), dtype=np.intp)
    fold_of[order] = np.arange(len(first)) % folds
    return fold_of[group_of]


def cross_validate(
    task: Task,
    models: Sequence[str],
    *,
    folds: int = 5,
    select: int | None = None,
    select_by: str = "f_test",
) -> pl.DataFrame:
    """A row of scores per model, after one for guessing the commonest class or the mean.

    Gap filling, scaling, components and the choice of `select` features are all learnt from each
    fold's training samples.
    """
    truth = task.target.values
    fold_of = assign_folds(truth, task.groups, folds, task.seed)
    held_out = [fold_of == fold for fold in np.unique(fold_of)]
    names = ["baseline", *dict.fromkeys(models)]
    predicted = {name: np.full(len(truth), np.nan) for name in names}
    notes: dict[str, str] = {}
    for is_test in held_out:
        training, groups = task.labelled.take(~is_test), task.groups[~is_test]
        preparation = fit(training, task.recipe, task.sets)
        x, new = (preparation.apply(m).values for m in (training, task.labelled.take(is_test)))
        classes, codes = np.unique(truth[~is_test], return_inverse=True)
        y = codes.astype(np.float64) if task.n_classes else truth[~is_test]
        if select:
            best = np.argsort(-_merit(task, x, y, groups, select_by), kind="stable")[:select]
            x, new = x[:, best], new[:, best]
        if len(x) > MOST_FOR_SVM:
            notes["svm"] = f"trained on about {MOST_FOR_SVM:,} samples of each fold"
        for name in names:
            if task.n_classes or name != "naive_bayes":
                answers = _predict(name if np.ptp(y) else "baseline", task, x, y, groups, new)
                predicted[name][is_test] = (
                    classes[answers.astype(int)] if task.n_classes else answers
                )

    main = "error" if task.n_classes else "mae"
    rows: list[dict[str, Any]] = []
    for name, answers in predicted.items():
        if np.isnan(answers).all():
            rows.append({"model": name, "n": 0, "note": "naive Bayes predicts classes only"})
            continue
        by_fold = [score(truth[part], answers[part], task.n_classes)[main] for part in held_out]
        spread = float(np.std(np.array(by_fold), ddof=1))
        scores = score(truth, answers, task.n_classes)
        rows.append({"model": name, **scores, "fold_sd": spread, "note": notes.get(name)})
    return pl.DataFrame(rows).with_columns(
        validation=pl.lit("cross_validation"), folds=len(held_out), n_features=x.shape[1]
    )


def _merit(task: Task, x: Floats, y: Floats, groups: np.ndarray, select_by: str) -> Floats:
    """Relief's weight, or the share of variance that goes with the target, which orders as F."""
    if select_by == "relief":
        return relief(x, y, groups, has_classes=task.n_classes > 0, seed=task.seed)
    if not task.n_classes:
        return np.nan_to_num(pearson(x, np.broadcast_to(y[:, None], x.shape))[0] ** 2)
    within = sum(moments(x[y == code]).squares for code in np.unique(y))
    return np.nan_to_num(1 - ratio(np.asarray(within), moments(x).squares))


def _predict(
    name: str, task: Task, x: Floats, y: Floats, groups: np.ndarray, new: Floats
) -> Floats:
    if name == "baseline":
        return np.full(
            len(new), np.bincount(y.astype(int)).argmax() if task.n_classes else y.mean()
        )
    if name == "forest":
        return task.grow(x, y, groups).predict(new)[0]
    if name == "svm" and len(x) > MOST_FOR_SVM:
        rows = _spread_over(y, MOST_FOR_SVM, task.seed)
        x, y = x[rows], y[rows]
    model = _model(name, task, len(x))
    with warnings.catch_warnings():
        # Many small classes are usual for mechanisms, and scikit-learn takes them for numbers.
        warnings.filterwarnings("ignore", "The number of unique classes")
        if task.n_classes:
            return model.fit(x, y.astype(int)).predict(new)
    # The SVM's margin is a fixed width, so the target needs a standard scale.
    return model.fit(x, (y - y.mean()) / y.std()).predict(new) * y.std() + y.mean()


def _spread_over(target: Floats, count: int, seed: int) -> np.ndarray:
    """Samples at even steps from the least target to the greatest, so classes keep their shares."""
    order = np.lexsort((np.random.default_rng(seed).random(len(target)), target))
    return order[np.linspace(0, len(target) - 1, count).astype(np.intp)]


def _model(name: str, task: Task, n_samples: int) -> Any:
    from sklearn import naive_bayes, neighbors, svm, tree

    has_classes = task.n_classes > 0
    if name == "tree":
        grower = tree.DecisionTreeClassifier if has_classes else tree.DecisionTreeRegressor
        return grower(min_samples_leaf=1 if has_classes else 3, random_state=task.seed % 2**32)
    if name == "neighbours":
        voter = neighbors.KNeighborsClassifier if has_classes else neighbors.KNeighborsRegressor
        return voter(min(NEIGHBOURS, n_samples), weights="distance")
    if name == "svm":
        return svm.SVC() if has_classes else svm.SVR()
    return naive_bayes.GaussianNB()
