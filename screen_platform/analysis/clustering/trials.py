"""Try distances and linkages, and choose a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.indices import Separation, elbow, separations
from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.clustering.trees import Tree, grow
from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.robust import Floats

FEWEST_TO_CORRELATE = 10
"""With fewer features, the correlation of two samples is mostly chance."""
BULK = 0.8
FEWEST_IN_A_GROUP = 5


@dataclass(frozen=True, eq=False)
class Trial:
    space: Space
    linkage: str
    tree: Tree
    cophenetic: float | None
    cuts: list[Separation]
    """Into 1, 2, 3... clusters."""


def sensible_distances(values: Floats) -> list[str]:
    distances = ["euclidean", "manhattan"]
    if is_presence(values):
        distances.append("binary")
    if values.shape[1] >= FEWEST_TO_CORRELATE:
        distances.append("correlation")
    return distances


def sensible_linkages(space: Space) -> list[str]:
    """Single linkage chains, and centroid and median trees invert. Ward's needs squares."""
    return ["complete", "average", "mcquitty", "ward.D" if space.is_squared else "ward.D2"]


def is_presence(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def try_trees(spaces: Sequence[Space], linkages: Sequence[str], most: int) -> list[Trial]:
    """Every space with every linkage, or with its sensible ones, cut into up to `most` clusters."""
    pairs = [(space, name) for space in spaces for name in linkages or sensible_linkages(space)]
    distances = {space: space.condensed for space in spaces}
    trials: dict[int, Trial] = {}

    def attempt(start: int, stop: int) -> None:
        for index in range(start, stop):
            space, linkage = pairs[index]
            tree = grow(space, linkage)
            cuts = separations(space, [tree.cut(k) for k in range(1, most + 1)])
            cophenetic = tree.cophenetic_correlation(distances[space])
            trials[index] = Trial(space, linkage, tree, cophenetic, cuts)

    # Each linkage copies its distances, so no more than four run at once.
    run_in_chunks(attempt, len(pairs), -(-len(pairs) // 4))
    return [trials[index] for index in range(len(pairs))]


def peels_off_outliers(sizes: Labels) -> bool:
    """Most samples stay together, and what parts from them is mostly too small to be a group."""
    n = sizes.sum()
    is_small = len(sizes) > 1 and np.median(sizes[1:]) < max(FEWEST_IN_A_GROUP, n / 100)
    return bool(sizes[0] > BULK * n and is_small)


def judge(trials: Sequence[Trial], k: int | None, most: int, min_cophenetic: float) -> pl.DataFrame:
    """A row for each trial, with the one that is chosen.

    All are compared at one k: the user's, or the median of their elbows. The highest cophenetic
    correlation would be a poor guide, as outliers raise it.
    """
    elbows = [elbow([cut.within for cut in trial.cuts], most) for trial in trials]
    common = max(k or int(np.median(elbows)), 2)
    rows = []
    for trial, own in zip(trials, elbows, strict=True):
        cut = trial.cuts[common - 1]
        if peels_off_outliers(cut.sizes) or (
            not k and peels_off_outliers(trial.cuts[own - 1].sizes)
        ):
            verdict = "peels off outliers"
        else:
            verdict = "passes" if (trial.cophenetic or 0) > min_cophenetic else "low cophenetic"
        rows.append(
            {
                "distance": trial.space.distance,
                "linkage": trial.linkage,
                "cophenetic": trial.cophenetic,
                "verdict": verdict,
                "elbow_k": own,
                "compared_at_k": common,
                "largest_cluster": cut.sizes[0],
                "silhouette": cut.silhouettes.mean(),
                "evenness": cut.evenness,
            }
        )
    judged = pl.DataFrame(rows, schema_overrides={"cophenetic": pl.Float64})
    merit = (pl.col("silhouette") * pl.col("evenness")).round(9)
    best_first = pl.arg_sort_by(
        pl.col("verdict") == "passes",
        pl.col("verdict") == "low cophenetic",
        merit,
        pl.col("cophenetic").round(9),
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    return judged.with_columns(is_chosen=pl.int_range(pl.len()) == best_first.first())
