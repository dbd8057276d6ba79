"""M-dist of every treatment and every well from the negative controls of its own plates."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import cached_property, partial
from itertools import islice

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from screen_platform.analysis.fitting.threads import on_all_cores
from screen_platform.analysis.imaging.images import CONTROL_GROUP
from screen_platform.analysis.morphology.mahalanobis import (
    Distance,
    distances,
    distances_among,
    scale_rows,
)
from screen_platform.analysis.morphology.normalise import robust_z
from screen_platform.analysis.morphology.profiles import (
    Indices,
    batches,
    group_numbers,
    members,
    without_gaps,
)
from screen_platform.analysis.morphology.well_values import WellValues
from screen_platform.analysis.robust import Floats, gapped_median

DISTANCE = {
    "n_control_wells": pl.Int64,
    "m_dist": pl.Float64,
    "mp_value": pl.Float64,
    "smallest_p": pl.Float64,
    "is_exact": pl.Boolean,
    "n_components": pl.Int64,
    "note": pl.String,
}
WELLS_AT_ONCE = 384
SENT_AT_ONCE = 256

Work = Callable[[], list[Distance]]
"""It holds its own wells' values, and so can travel."""
Task = tuple[Indices, Callable[[], Work]]
"""Rows of the result, and what reads their wells."""


def _on_one_core(work: Work) -> list[Distance]:
    """As on this machine's threads, so that the last digit is the same."""
    with threadpool_limits(1):
        return work()


def _sent(workers: Executor, works: Iterator[Work]) -> Iterator[list[Distance]]:
    while started := [workers.submit(_on_one_core, one) for one in islice(works, SENT_AT_ONCE)]:
        for task in started:
            # A task that kills its workers answers with why.
            if isinstance(answer := task.result(), Exception):
                raise answer
            yield answer


class Distances:
    """`values` holds the sound features of the `wells`, and gains any cell count."""

    def __init__(
        self,
        wells: pl.DataFrame,
        values: WellValues,
        variant: str = "raw",
        workers: Executor | None = None,
    ) -> None:
        self._values, self._variant, self._workers = values, variant, workers
        self._plates = group_numbers(wells, CONTROL_GROUP)
        self._is_control = wells["is_reference"].to_numpy()
        self._controls = [rows[self._is_control[rows]] for rows in members(self._plates)]
        self._counts = np.empty((wells.height, 0))
        if wells["cell_count"].count():
            self._counts = wells["cell_count"].to_numpy()[:, None]
            if variant == "robust_z":
                self._counts = robust_z(self._counts, self._plates, self._is_control).robust_z

    def of_treatments(self, treatments: Indices, *, permutations: int, seed: int) -> pl.DataFrame:
        """Those with as many wells on the same plates are taken together."""
        replicates, alike = members(treatments), defaultdict(list)
        for treatment, wells in enumerate(replicates):
            alike[tuple(sorted(set(self._plates[wells].tolist())))].append(treatment)
        tasks: list[Task] = []
        # The largest first, so that no core is left alone with one at the end.
        for plates, own in sorted(alike.items(), key=lambda pair: -len(pair[0])):
            controls = np.concatenate([self._controls[plate] for plate in plates])
            for chosen, wells in batches([replicates[row] for row in own], WELLS_AT_ONCE):
                read = partial(self._from, controls, wells, permutations, seed)
                tasks.append((np.array(own)[chosen], read))
        return self._computed(tasks)

    def of_wells(self) -> pl.DataFrame:
        """A control is compared with the other controls."""
        tasks: list[Task] = []
        for wells, controls in zip(members(self._plates), self._controls, strict=True):
            others = wells[~self._is_control[wells]]
            for start in range(0, len(others), WELLS_AT_ONCE):
                rows = others[start : start + WELLS_AT_ONCE]
                tasks.append((rows, partial(self._from, controls, rows[:, None], 0, 0)))
            tasks.append((controls, partial(self._among, controls)))
        return self._computed(tasks)

    def _computed(self, tasks: list[Task]) -> pl.DataFrame:
        def done_here(read: Callable[[], Work]) -> list[Distance]:
            return read()()

        found = (
            _sent(self._workers, (read() for _, read in tasks))
            if self._workers
            else on_all_cores([partial(done_here, read) for _, read in tasks])
        )
        order = np.argsort(np.concatenate([np.empty(0, np.intp), *(rows for rows, _ in tasks)]))
        rows = [tuple(row) for part in found for row in part]
        return pl.DataFrame(rows, DISTANCE, orient="row")[order]

    def _from(self, controls: Indices, wells: Indices, permutations: int, seed: int) -> Work:
        treated = self._filled(wells.ravel())
        treated = treated.reshape(*wells.shape, treated.shape[1])
        return partial(
            distances, treated, self._filled(controls), permutations=permutations, seed=seed
        )

    def _among(self, controls: Indices) -> Work:
        return partial(distances_among, self._filled(controls))

    def _read(self, wells: Indices) -> Floats:
        return np.hstack([self._values[wells], self._counts[wells]])

    def _filled(self, wells: Indices) -> Floats:
        values = self._read(wells)
        if self._variant != "robust_z" and (is_gap := np.isnan(values)).any():
            values = np.where(is_gap, self._centres[self._plates[wells]], values)
        values = without_gaps(values)
        return scale_rows(values) if self._variant == "raw_row_scaled" else values

    @cached_property
    def _centres(self) -> Floats:
        """What fills a plate's gaps: the median of its controls, or else of all controls."""
        centres = np.array([gapped_median(self._read(rows).T) for rows in self._controls])
        if np.isnan(centres).any():
            overall = gapped_median(self._read(np.flatnonzero(self._is_control)).T)
            centres = np.where(np.isnan(centres), overall, centres)
        return centres
