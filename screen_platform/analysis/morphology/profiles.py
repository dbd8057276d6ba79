"""A matrix of profiles with the description of its rows."""

from collections.abc import Sequence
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

    def take(self, rows: Indices | Mask) -> "Profiles":
        chosen = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Profiles(self.rows[chosen], self.values[chosen], self.features)

    def keep(self, is_kept: Mask) -> "Profiles":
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


def without_gaps(robust_z: Floats) -> Floats:
    """A missing value is taken to be the controls' median."""
    is_missing = np.isnan(robust_z)
    return np.where(is_missing, 0.0, robust_z) if is_missing.any() else robust_z
