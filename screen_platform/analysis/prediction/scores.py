"""How well predictions match the truth."""

import numpy as np

from screen_platform.analysis.robust import Floats


def confusion(truth: Floats, predicted: Floats, n_classes: int) -> np.ndarray:
    """Counts of true class x predicted class."""
    cells = (truth * n_classes + predicted).astype(np.intp)
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def kappa(counts: np.ndarray) -> float | None:
    """Cohen's kappa: agreement beyond what the two margins give by chance."""
    total = counts.sum()
    chance = counts.sum(axis=0) @ counts.sum(axis=1) / total**2
    return float((counts.trace() / total - chance) / (1 - chance)) if chance < 1 else None


def score(truth: Floats, predicted: Floats, n_classes: int) -> dict[str, float | None]:
    """Over the samples that have a prediction."""
    is_scored = ~np.isnan(predicted)
    truth, predicted = truth[is_scored], predicted[is_scored]
    if not len(truth):
        return {"n": 0}
    if n_classes:
        counts = confusion(truth, predicted, n_classes)
        sizes = counts.sum(axis=1)
        return {
            "n": len(truth),
            "error": float(np.mean(truth != predicted)),
            "balanced_error": float(1 - np.mean(counts.diagonal()[sizes > 0] / sizes[sizes > 0])),
            "kappa": kappa(counts),
        }
    squares, variance = float(np.mean((truth - predicted) ** 2)), float(truth.var())
    return {
        "n": len(truth),
        "mae": float(np.abs(truth - predicted).mean()),
        "rmse": squares**0.5,
        "r2": 1 - squares / variance if variance > 0 else None,
    }
