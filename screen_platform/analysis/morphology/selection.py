"""Which features to drop, and why."""

import re
from dataclasses import dataclass

import numpy as np

from screen_platform.analysis.fitting.threads import run_in_chunks
from screen_platform.analysis.morphology.correlation import (
    gapped_mean,
    pearson_in_parts,
    replicate_r,
)
from screen_platform.analysis.morphology.profiles import Indices, Mask, batches, members
from screen_platform.analysis.morphology.well_values import WellValues, of_features
from screen_platform.analysis.robust import Floats

BOOKKEEPING = re.compile(
    r"_Location_|_Parent_|_Children_|Object_?Number|_Center_[XYZ]|BoundingBox(Min|Max)imum"
    r"|Object No\b|(?i:centroid|position [xyz]\b)"
)
"""Where an object lies, and which object it is."""
STEPS = (
    "bookkeeping",
    "zero MAD",
    "missing values",
    "low variance",
    "few distinct values",
    "extreme values",
    "replicates disagree",
    "redundant",
)
FEWEST_REPLICATED = 5
FEWEST_FEATURES = 2
VALUES_AT_ONCE = 2**20
WELLS_AT_ONCE = 8192


@dataclass(frozen=True)
class Limits:
    max_missing: float = 0.05
    min_variance: float = 1e-6
    min_frequency_ratio: float = 0.05
    min_distinct: float = 0.01
    max_abs_z: float = 500
    min_replicate_r: float | None = 0.3
    max_correlation: float = 0.9


@dataclass(frozen=True)
class Selection:
    reasons: list[str | None]
    """The first of the `STEPS` that each feature fails."""
    is_sound: Mask
    """Measured well enough to enter a distance."""
    is_cleaned: Mask
    is_reduced: Mask
    is_reduced_blind: Mask
    """Reduced without regard to replicates, for tests of whether replicates agree."""
    replicate_r: Floats
    skipped: str | None
    """Why the replicate step was left out."""


def select_features(
    scores: WellValues,
    features: list[str],
    has_zero_mad: Mask,
    treatments: Indices | None = None,
    limits: Limits | None = None,
) -> Selection:
    """The steps in order, on robust Z of wells by features."""
    limits = limits or Limits()
    step = np.full(len(features), len(STEPS))
    agreement = np.full(len(features), np.nan)
    is_bookkeeping = np.array([bool(BOOKKEEPING.search(name)) for name in features], bool)
    skipped = _why_no_replicates(treatments)
    n_wells, means = scores.shape[0], np.empty(len(features))
    groups = [] if treatments is None or skipped else members(treatments)
    replicates = [wells for _, wells in batches([g for g in groups if len(g) > 1], n_wells)]
    width = min(max(VALUES_AT_ONCE // n_wells, 8), 64)

    def judge(start: int, stop: int) -> None:
        for first in range(start, stop, width):
            block = slice(first, first + width)
            by_feature = np.ascontiguousarray(of_features(scores, block)[:].T)
            fails = [is_bookkeeping[block], has_zero_mad[block], *failures(by_feature, limits)]
            step[block] = np.where(np.any(fails, axis=0), np.argmax(fails, axis=0), len(STEPS))
            means[block] = gapped_mean(by_feature)
            if replicates:
                agreement[block] = replicate_r(by_feature, replicates)

    run_in_chunks(judge, len(features), width)

    is_sound, is_left = step >= STEPS.index("extreme values"), step == len(STEPS)
    is_cleaned = is_left.copy()
    if limits.min_replicate_r is not None and not skipped:
        agrees = is_left & (agreement >= limits.min_replicate_r)
        if agrees.sum() >= FEWEST_FEATURES:
            is_cleaned = agrees
        else:
            skipped = "hardly any feature would be left, as when no treatment is active"
    step[is_left & ~is_cleaned] = STEPS.index("replicates disagree")

    left = of_features(scores, is_left)
    parts = (left[first : first + WELLS_AT_ONCE].T for first in range(0, n_wells, WELLS_AT_ONCE))
    r = pearson_in_parts(parts, means[is_left])
    is_reduced, is_reduced_blind = is_cleaned.copy(), is_left.copy()
    is_reduced_blind[is_left] = ~redundant(r, limits.max_correlation)
    among = np.ix_(is_cleaned[is_left], is_cleaned[is_left])
    is_reduced[is_cleaned] = ~redundant(r[among], limits.max_correlation)
    step[is_cleaned & ~is_reduced] = STEPS.index("redundant")
    return Selection(
        [(*STEPS, None)[index] for index in step],
        is_sound,
        is_cleaned,
        is_reduced,
        is_reduced_blind,
        agreement,
        skipped if limits.min_replicate_r is not None else None,
    )


def _why_no_replicates(treatments: Indices | None) -> str | None:
    n = 0 if treatments is None else (np.bincount(treatments[treatments >= 0]) > 1).sum()
    if n >= FEWEST_REPLICATED:
        return None
    return f"fewer than {FEWEST_REPLICATED} treatments have replicates"


def failures(by_feature: Floats, limits: Limits) -> tuple[Mask, Mask, Mask, Mask]:
    """Which rows have too many missing, too little variance, too few distinct or extreme values."""
    ordered = np.sort(by_feature, axis=1)
    n_features, n_wells = ordered.shape
    is_missing = np.isnan(ordered)
    counts = n_wells - is_missing.sum(axis=1)
    largest = np.fmax(-ordered[:, 0], ordered[np.arange(n_features), counts - 1])

    # Repeats are few, so count them rather than the distinct values.
    feature, position = np.nonzero(ordered[:, 1:] == ordered[:, :-1])
    starts = np.flatnonzero(np.diff(feature * n_wells + position, prepend=-2) != 1)
    owner, length = feature[starts], np.diff(starts, append=len(feature)) + 1
    distinct = counts - np.bincount(feature, minlength=n_features)
    commonest, second = np.ones(n_features), (distinct > 1).astype(float)
    order = np.lexsort((-length, owner))
    rank = np.arange(len(order)) - np.searchsorted(owner, owner)
    for place, tally in enumerate((commonest, second)):
        tally[owner[rank == place]] = length[order][rank == place]

    ordered[is_missing] = 0
    ordered -= (ordered.sum(axis=1) / counts.clip(1))[:, None]
    ordered[is_missing] = 0
    variance = np.einsum("ij,ij->i", ordered, ordered) / counts.clip(1)
    return (
        (n_wells - counts) / n_wells > limits.max_missing,
        variance <= limits.min_variance,
        (second / commonest < limits.min_frequency_ratio)
        | (distinct / n_wells < limits.min_distinct),
        largest > limits.max_abs_z,
    )


def redundant(r: Floats, most: float) -> Mask:
    """Of every pair that correlates above `most`, the one that is more like all the others.

    Of two identical features the second goes, whatever rounding makes of their sums.
    """
    likeness = np.nansum(np.abs(r), axis=1).round(8)
    rank = np.argsort(np.argsort(likeness, kind="stable"))
    return np.asarray(((r > most) & (rank[:, None] > rank)).any(axis=1))
