"""Exact medians per well from cells that arrive in any order, in bounded memory."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO

import numpy as np

from screen_platform.analysis.morphology.profiles import Indices, Mask
from screen_platform.analysis.robust import Floats

MOST_WAITING_BYTES = 256 * 2**20
VALUES_AT_ONCE = 2_000_000

Features = tuple[str, ...]


@dataclass
class _Part:
    """Some cells of a well, as features by cells: in memory, or at an offset in the spill file."""

    layout: int
    n_cells: int
    values: Floats | int


class WellProfiles:
    """Cells wait until their well is complete, and on disk if too many are waiting."""

    def __init__(self, n_wells: int, method: str = "median") -> None:
        self._summarise = _mean if method == "mean" else _median
        self._column_of: dict[str, int] = {}
        self._layouts: dict[Features, int] = {}
        self._columns: list[Indices] = []
        self._profiles = np.full((n_wells, 0), np.nan)
        self._waiting: dict[int, list[_Part]] = defaultdict(list)
        self._waiting_bytes = 0
        self._spill: IO[bytes] | None = None
        # Of a method, it would keep the profiles alive in a cycle.
        self._shared = lru_cache(maxsize=32)(partial(_shared_columns, self._columns))

    def add(
        self, features: Features, values: Floats, cells: Indices, wells: Indices, is_complete: Mask
    ) -> None:
        """`values` is features by rows; `cells` picks rows, and `wells` gives the well of each.

        `is_complete` tells, by well, that these are its only cells with these features.
        """
        layout = self._layout(features)
        order = np.argsort(wells, kind="stable")
        cells, wells = cells[order], wells[order]
        if is_complete[wells].all() and np.diff(wells).all():
            # A row for each well, as in a table of profiles, is its own summary.
            self._profiles[np.ix_(wells, self._columns[layout])] = values.take(cells, axis=1).T
            return
        bounds = np.flatnonzero(np.diff(wells, prepend=-1, append=-1)).tolist()
        for start, stop in zip(bounds, bounds[1:], strict=False):  # noqa: RUF007
            well, own = int(wells[start]), values.take(cells[start:stop], axis=1)
            if is_complete[well]:
                self._profiles[well, self._columns[layout]] = self._summarise(own)
            else:
                self._waiting[well].append(_Part(layout, stop - start, own))
                self._waiting_bytes += own.nbytes
        if self._waiting_bytes > MOST_WAITING_BYTES:
            self._move_to_disk()

    def close(self, wells: Iterable[int]) -> None:
        """No more cells will come for the features that these wells have waiting."""
        for well in wells:
            parts = self._waiting.pop(well, [])
            for layouts, columns, rows in self._shared(tuple(sorted({p.layout for p in parts}))):
                holding = [part for part in parts if part.layout in layouts]
                step = VALUES_AT_ONCE // sum(part.n_cells for part in holding) + 1
                for start in range(0, len(columns), step):
                    block = slice(start, start + step)
                    values = np.hstack([self._read(p, rows[p.layout][block]) for p in holding])
                    self._profiles[well, columns[block]] = self._summarise(values)
            self._waiting_bytes -= sum(
                p.values.nbytes for p in parts if not isinstance(p.values, int)
            )

    def finish(self) -> tuple[list[str], Floats]:
        """The features, and wells by features."""
        self.close(list(self._waiting))
        if self._spill:
            self._spill.close()
        return list(self._column_of), self._profiles[:, : len(self._column_of)]

    def _layout(self, features: Features) -> int:
        if features not in self._layouts:
            self._layouts[features] = len(self._columns)
            known = self._column_of
            self._columns.append(np.array([known.setdefault(f, len(known)) for f in features]))
            if (lacking := len(known) - self._profiles.shape[1]) > 0:
                room = ((0, 0), (0, max(lacking, len(known) // 2)))
                self._profiles = np.pad(self._profiles, room, constant_values=np.nan)
        return self._layouts[features]

    def _in_memory(self) -> Iterator[tuple[_Part, Floats]]:
        for parts in self._waiting.values():
            yield from ((part, part.values) for part in parts if not isinstance(part.values, int))

    def _move_to_disk(self) -> None:
        self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115
        self._spill.seek(0, os.SEEK_END)
        for part, values in self._in_memory():
            part.values = self._spill.tell()
            self._spill.write(np.ascontiguousarray(values).data)
        self._waiting_bytes = 0

    def _read(self, part: _Part, rows: Indices) -> Floats:
        if not isinstance(part.values, int):
            return part.values[rows]
        assert self._spill
        first, row_bytes = int(rows.min()), 8 * part.n_cells
        self._spill.seek(part.values + first * row_bytes)
        stored = np.frombuffer(self._spill.read((int(rows.max()) + 1 - first) * row_bytes))
        return stored.reshape(-1, part.n_cells)[rows - first]


def _shared_columns(
    columns_of: list[Indices], layouts: tuple[int, ...]
) -> list[tuple[tuple[int, ...], Indices, dict[int, Indices]]]:
    """Features grouped by the layouts that hold them, with their rows in each of those."""
    rows_of: dict[int, dict[int, int]] = defaultdict(dict)
    for layout in layouts:
        for row, column in enumerate(columns_of[layout].tolist()):
            rows_of[column][layout] = row
    groups = defaultdict(list)
    for column, rows in rows_of.items():
        groups[tuple(rows)].append(column)
    return [
        (held, np.array(columns), {h: np.array([rows_of[c][h] for c in columns]) for h in held})
        for held, columns in groups.items()
    ]


def _median(values: Floats) -> Floats:
    """Of each row, past NaN. It sorts in place, which saves a third of the time."""
    values.sort(axis=1)
    counts = np.full(len(values), values.shape[1])
    gapped = np.isnan(values[:, -1])
    counts[gapped] -= np.isnan(values[gapped]).sum(axis=1)
    rows = np.arange(len(values))
    return (values[rows, (counts - 1) // 2] + values[rows, counts // 2]) / 2


def _mean(values: Floats) -> Floats:
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    return np.nansum(values, axis=1) / np.where(counts > 0, counts, np.nan)
