"""Run one clustering method: choose its distance and its k, then assess its clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from screen_platform.analysis.clustering import centres, indices, medoids, resampling
from screen_platform.analysis.clustering.distances import Space
from screen_platform.analysis.clustering.inputs import ClusterInputs, Options
from screen_platform.analysis.clustering.kernels import Labels
from screen_platform.analysis.clustering.trees import DIVISIVE, Tree, grow
from screen_platform.analysis.clustering.trials import judge, sensible_distances, try_trees
from screen_platform.analysis.matrix.engineered import components_reaching, principal_components
from screen_platform.analysis.matrix.model import UnsuitableDataError
from screen_platform.analysis.robust import Floats

MIXTURE_DIMENSIONS = 10
MIXTURE_PATIENCE = 5
"""Larger mixtures are tried until this many in a row have not improved on the best."""


@dataclass(frozen=True)
class Algorithm:
    method: str
    rng: np.random.Generator
    variant: str = ""
    """The linkage of a tree, or the covariance model of a mixture."""
    is_thorough: bool = True
    """False where it is run hundreds of times."""

    def __call__(self, space: Space, ks: Sequence[int]) -> list[Labels]:
        """A partition for each k, with fewer clusters where fewer samples differ."""
        distinct = len(np.unique(space.identities))
        ks = [min(k, distinct) for k in ks]
        if self.method in ("hierarchical", DIVISIVE):
            return list(map(grow(space, self.variant).cut, ks))
        return [self._one(space, k) if k > 1 else np.zeros(len(space), np.intp) for k in ks]

    def starts(self, space: Space) -> int:
        return int(np.clip(1e7 // space.filled.size, 4, 100)) if self.is_thorough else 3

    def _one(self, space: Space, k: int) -> Labels:
        starts = self.starts(space)
        if self.method == "kmeans":
            return centres.kmeans(space.filled, k, starts, self.rng)
        if self.method == "kmodes":
            return centres.kmodes(space.values, k, min(starts, 20), self.rng)[0]
        if self.method == "mixture":
            return centres.mixture(space.filled, k, self.variant, min(starts, 5), self.rng).labels
        if self.method == "pam":
            return space.square[medoids.pam(space.square, k)].argmin(axis=0)
        draws = medoids.CLARA_DRAWS if self.is_thorough else 5
        return space.nearest(medoids.clara(space, k, self.rng, draws))


@dataclass(frozen=True, eq=False)
class Solution:
    method: str
    space: Space
    """All the samples."""
    labels: Labels
    core: Labels
    """The samples behind the tree, the choice of k, the silhouettes and the stability."""
    separation: indices.Separation
    stability: Floats
    by_k: pl.DataFrame
    tree: Tree | None
    trials: pl.DataFrame | None


def solve(method: str, inputs: ClusterInputs, options: Options, seed: int) -> Solution:
    rng = np.random.default_rng(seed)
    spaces = _spaces(method, inputs, options)
    core = resampling.random_rows(len(inputs.rows), options.tree_samples, rng)
    cores = [space.take(core) for space in spaces]
    stated = options.k if isinstance(options.k, int) else None
    distinct = len(np.unique(cores[0].identities))
    if max(stated or 2, 2) > distinct:
        raise UnsuitableDataError(
            f"Only {distinct} of the samples differ: too few for {stated or 2} clusters."
        )
    span = min(options.max_k, max(len(core) // 2, 4), len(core))
    ks = range(1, max(min(span, distinct), stated or 2) + 1)

    chosen, tree, trials, fits = 0, None, None, []
    algorithm = Algorithm(method, rng)
    if method in ("hierarchical", DIVISIVE):
        tried = try_trees(cores, [DIVISIVE] if method == DIVISIVE else options.linkage, len(ks))
        trials = judge(tried, stated, span, options.min_cophenetic)
        best = tried[int(trials["is_chosen"].arg_true()[0])]
        chosen, tree = cores.index(best.space), best.tree
        algorithm = replace(algorithm, variant=best.linkage)
        partitions = list(map(tree.cut, ks))
    elif method == "mixture":
        fits = _mixtures(cores[0].filled, ks, stated, rng)
        partitions = [fit.labels for fit in fits]
    else:
        partitions = algorithm(cores[0], ks)
    space, subset = spaces[chosen], cores[chosen]
    if not subset.condensed.any() or not np.ptp(subset.coordinates, axis=0).any():
        raise UnsuitableDataError(
            f"The {space.distance} distance tells no samples apart (preparation: {inputs.steps}). "
            "Choose another distance or scaling."
        )

    by_k = _measure(subset, partitions, replace(algorithm, is_thorough=False), fits)
    choices = _choices(by_k, span)
    criterion = "setting" if stated else "bic" if fits else str(options.k)
    criterion = criterion if stated or criterion in choices else "elbow"
    k = stated or choices[criterion]
    algorithm = replace(algorithm, variant=fits[k - 1].model) if fits else algorithm
    labels = indices.renumbered(_for_all(space, core, partitions[k - 1], k, algorithm))
    quick = replace(algorithm, is_thorough=False)
    draws = options.bootstraps if k > 1 else 0
    stability = resampling.stability(subset, labels[core], labels.max() + 1, quick, draws, rng)
    (separation,) = indices.separations(subset, [labels[core]])
    preferred = [", ".join(name for name in choices if choices[name] == n) for n in by_k["k"]]
    by_k = by_k.with_columns(
        preferred_by=pl.Series(preferred).replace("", None),
        is_chosen=pl.col("k") == k,
        chosen_by=pl.when(pl.col("k") == k).then(pl.lit(criterion)),
        distance=pl.lit(space.distance),
        linkage=pl.lit(algorithm.variant if method == "hierarchical" else None, pl.String),
        n_samples=len(core),
        preparation=pl.lit(inputs.steps),
    ).with_columns(pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)))
    return Solution(method, space, labels, core, separation, stability, by_k, tree, trials)


def _spaces(method: str, inputs: ClusterInputs, options: Options) -> list[Space]:
    """One for each distance that the method is to try."""
    filled = inputs.prepared.values
    if method == "kmodes":
        if inputs.codes is None:
            raise UnsuitableDataError(
                "k-modes needs a supplied matrix of categories. Choose another method."
            )
        return [Space(inputs.codes, filled, "mismatch")]
    if method == "mixture" and filled.shape[1] > MIXTURE_DIMENSIONS:
        axes = principal_components(filled, MIXTURE_DIMENSIONS)
        filled = np.ascontiguousarray(axes.apply(filled)[:, : components_reaching(axes.variances)])
    if method in ("kmeans", "mixture"):
        return [Space(filled, filled)]
    if method in ("pam", "clara"):
        distances = options.distance[:1] or ["euclidean"]
    else:
        distances = options.distance or sensible_distances(inputs.gapped)
    if "correlation" in distances and filled.shape[1] < 3:
        raise UnsuitableDataError(
            "The correlation distance needs three features. Choose another distance."
        )
    return [Space(inputs.gapped, filled, name, options.p) for name in dict.fromkeys(distances)]


def _mixtures(
    points: Floats, ks: Sequence[int], stated: int | None, rng: np.random.Generator
) -> list[centres.Mixture]:
    fits: list[centres.Mixture] = []
    for k in ks:
        fits.append(centres.best_mixture(points, k, 3, rng))
        best = 1 + int(np.argmax([-np.inf if fit.bic is None else fit.bic for fit in fits]))
        if k >= max(best + MIXTURE_PATIENCE, stated or 0):
            break
    return fits


def _measure(
    space: Space, partitions: list[Labels], algorithm: Algorithm, fits: list[centres.Mixture]
) -> pl.DataFrame:
    """A row for each k. NaN is undefined; a mixture has its BIC in place of the gap."""
    cuts, unknown = indices.separations(space, partitions), np.full(len(partitions), np.nan)
    centroids = np.array([indices.centroid_indices(space.coordinates, p) for p in partitions])
    gaps, errors = unknown, unknown
    if not fits:
        gaps, errors = resampling.gap_statistic(space, algorithm, len(partitions), algorithm.rng)
    return pl.DataFrame(
        {
            "k": np.arange(1, len(partitions) + 1),
            "within_ss": [cut.within for cut in cuts],
            "silhouette": [cut.silhouettes.mean() for cut in cuts],
            "gap": gaps,
            "gap_se": errors,
            "calinski_harabasz": centroids[:, 0],
            "davies_bouldin": centroids[:, 1],
            "bic": np.array([fit.bic for fit in fits], float) if fits else unknown,
            "model": pl.Series([fit.model for fit in fits] or [None] * len(cuts), dtype=pl.String),
        }
    )


def _choices(by_k: pl.DataFrame, span: int) -> dict[str, int]:
    """The k that each criterion prefers, where it is defined."""
    by_k = by_k.head(span)
    is_mixture = by_k["model"].count() > 0
    choices = {
        "elbow": indices.elbow(by_k["within_ss"].to_list(), len(by_k) if is_mixture else span)
    }
    if peak := indices.first_gap_peak(by_k["gap"].to_numpy(), by_k["gap_se"].to_numpy()):
        choices["gap"] = peak
    signs = {"silhouette": 1, "calinski_harabasz": 1, "davies_bouldin": -1, "bic": 1}
    for name, sign in signs.items():
        if (best := (sign * by_k[name]).fill_nan(None).arg_max()) is not None:
            choices[name] = best + 1
    return choices | {"vote": indices.vote(choices)}


def _for_all(space: Space, core: Labels, labels: Labels, k: int, algorithm: Algorithm) -> Labels:
    """Samples outside a tree join their nearest in it. Other methods run again, PAM as CLARA."""
    if len(core) == len(space):
        return labels
    if algorithm.method in ("hierarchical", DIVISIVE):
        joined = labels[space.nearest(core)]
        joined[core] = labels
        return joined
    method = "clara" if algorithm.method == "pam" else algorithm.method
    return replace(algorithm, method=method)(space, [k])[0]
