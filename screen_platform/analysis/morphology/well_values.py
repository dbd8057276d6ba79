"""The profiles of many plates as one matrix, which is read from their table and never copied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screen_platform.analysis.robust import Floats


@dataclass(frozen=True, eq=False)
class StackedPlates:
    """Wells by features. Indexing by wells reads an array, with NaN for what is missing."""

    plates: list[pl.Series]
    """Each plate's values, well after well."""
    columns: NDArray[np.intp]
    """Plates by features: the place within a well's values, or -1."""
    plate_of: NDArray[np.intp]
    start_of: NDArray[np.intp]
    """Of each well, within its plate's values."""

    @classmethod
    def of(
        cls, wells: pl.DataFrame, column: str, scales: pl.DataFrame, features: Sequence[str]
    ) -> Self:
        """From a list `column`, which for each plate is in the order of its `scales`."""
        listed = scales.filter(pl.col("position").is_first_distinct().over("plate"))
        at = listed["feature"].cast(pl.Enum(features), strict=False).to_physical()
        places = listed.select("plate", "position", at=at).drop_nulls().partition_by("plate")
        places_of = {own["plate"][0]: own for own in places}
        runs, lists = wells["plate"].rle().struct.unnest(), wells[column]
        plates, starts, first = [], [np.empty(0, np.intp)], 0
        columns = np.full((runs.height, len(features)), -1)
        for index, (length, plate) in enumerate(runs.rows()):
            plates.append(lists.slice(first, length).explode())
            starts.append(np.arange(length) * (len(plates[-1]) // length))
            first += length
            if (own := places_of.get(plate)) is not None:
                columns[index, own["at"].to_numpy()] = own["position"].to_numpy() - 1
        plate_of = np.repeat(np.arange(runs.height), runs["len"].to_numpy())
        return cls(plates, columns, plate_of, np.concatenate(starts))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.plate_of), self.columns.shape[1]

    def of_wells(self, wells: NDArray[np.integer]) -> Self:
        return replace(self, plate_of=self.plate_of[wells], start_of=self.start_of[wells])

    def __getitem__(self, wells: np.ndarray | slice) -> Floats:
        plate_of, start_of = self.plate_of[wells], self.start_of[wells]
        values = np.empty((len(plate_of), self.shape[1]))
        order = np.argsort(plate_of, kind="stable")
        for rows in filter(len, np.split(order, np.flatnonzero(np.diff(plate_of[order])) + 1)):
            plate = plate_of[rows[0]]
            columns = self.columns[plate]
            places = start_of[rows, None].astype(np.uint32) + columns.clip(0).astype(np.uint32)
            found = self.plates[plate].gather(pl.Series(places.ravel()))
            values[rows] = found.to_numpy().reshape(places.shape)
            if (columns < 0).any():
                values[np.ix_(rows, columns < 0)] = np.nan
        return values


WellValues = Floats | StackedPlates


def of_features(values: WellValues, features: NDArray[np.bool_] | slice) -> WellValues:
    if isinstance(values, StackedPlates):
        return replace(values, columns=values.columns[:, features])
    return values[:, features]
