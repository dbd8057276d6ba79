"""A matrix of profiles with the description of its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screen_platform.analysis.groups import group_ids
from screen_platform.analysis.robust import Floats

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Profiles:
    rows: pl.DataFrame
    values: Floats
    """Rows by features; NaN is missing."""
    features: list[str]

    def keep(self, is_kept: Mask) -> "Profiles":
        if is_kept.all():
            return self
        names = [self.features[i] for i in np.flatnonzero(is_kept)]
        return Profiles(self.rows, self.values[:, is_kept], names)


@dataclass(frozen=True)
class TreatmentProfiles:
    cleaned: Profiles
    """After every step but the removal of redundant features, which PCA does for itself."""
    reduced: Profiles


def group_numbers(rows: pl.DataFrame, keys: Sequence[str]) -> Indices:
    """From 0, in the order in which the groups first appear."""
    return np.unique(group_ids(rows, keys).to_numpy(), return_inverse=True)[1]


def members(groups: Indices) -> list[Indices]:
    """The rows of each group, in rising order of group. Rows of group -1 are in none."""
    order = np.argsort(groups, kind="stable")
    order = order[groups[order] >= 0]
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []


def batches(groups: Sequence[Indices], most_rows: int) -> Iterator[tuple[Indices, Indices]]:
    """Groups of one size together: which they are, and their rows as groups by members."""
    by_size: dict[int, list[int]] = {}
    for index, rows in enumerate(groups):
        by_size.setdefault(len(rows), []).append(index)
    for size, alike in by_size.items():
        step = max(most_rows // size, 1)
        for start in range(0, len(alike), step):
            chosen = alike[start : start + step]
            yield np.array(chosen), np.array([groups[index] for index in chosen])


def without_gaps(robust_z: Floats) -> Floats:
    """A missing value is taken to be the controls' median."""
    is_missing = np.isnan(robust_z)
    return np.where(is_missing, 0.0, robust_z) if is_missing.any() else robust_z
