"""Plate results on an executor's workers, a batch of plates a task."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import polars as pl

from screen_platform.common.problems import InputError, Problem
from screen_platform.engine import RESULTS, STEPS
from screen_platform.engine.calls import FAILURES, Calls, cause_of
from screen_platform.graph import Result
from screen_platform.screen.load import Screen

FEWEST_PLATES = 4
"""Of a batch. A call on one plate takes nearly as long as one on a few."""
MOST_BATCHES = 64
"""Each costs this machine a pass over the result's inputs."""

Batch = tuple[str, ...]
Answer = pl.DataFrame | InputError


class PlateBatches:
    """`calls_on` gives the inputs of some plates."""

    def __init__(
        self, workers: Executor, screen: Screen, calls_on: Callable[[Batch], Calls]
    ) -> None:
        self._workers, self._calls_on = workers, calls_on
        # A worker is sent the settings, and learns which frames there are.
        frames = dict.fromkeys(screen.frames, pl.DataFrame())
        self._outline = replace(screen, files=[], problems=[], plates={}, frames=frames)
        self._answers: dict[tuple[str, Batch], Answer] = {}

    def computed(self, result: Result, plates: Sequence[str]) -> Callable[[], pl.DataFrame]:
        """Waits for the workers, and raises if they cannot be used, which is no plate's fault.

        What it returns gives the rows, or raises why there are none.
        """
        size = max(FEWEST_PLATES, -(-len(plates) // MOST_BATCHES))
        batches = [tuple(plates[start : start + size]) for start in range(0, len(plates), size)]
        names, (_, tables) = _made_together(result), _sources(result.name)
        started = {}
        for batch in batches:
            if (result.name, batch) not in self._answers:
                given = {name: self._calls_on(batch).value(name) for name in tables}
                started[batch] = self._workers.submit(compute_batch, names, self._outline, given)
        for batch, task in started.items():
            found = task.result()
            answers = [found] * len(names) if isinstance(found, InputError) else found
            self._answers |= {(n, batch): one for n, one in zip(names, answers, strict=True)}
        return partial(_stacked, [self._answers.pop((result.name, batch)) for batch in batches])


def compute_batch(
    names: list[str], screen: Screen, given: dict[str, pl.DataFrame | None]
) -> list[Answer]:
    """On a worker: the rows of each result, or why there are none."""
    calls, answers = Calls(screen, given.__getitem__), list[Answer]()
    for name in names:
        try:
            answers.append(calls.table(RESULTS[name]))
        except FAILURES as error:
            # In words, as not every exception can travel.
            answers.append(InputError(Problem(cause_of(name, error))))
    return answers


def _stacked(answers: list[Answer]) -> pl.DataFrame:
    parts = []
    for answer in answers:
        if isinstance(answer, InputError):
            raise answer
        parts.append(answer)
    return pl.concat(parts, how="diagonal")


def _made_together(result: Result) -> list[str]:
    """Itself, and the later results from the same shared values, which are then made only once."""
    sources, order = _sources(result.name), list(RESULTS)
    later = (RESULTS[name] for name in order[order.index(result.name) + 1 :] if sources[0])
    alike = (r for r in later if r.is_of_plates and not r.sees_all_plates)
    return [result.name, *(r.name for r in alike if _sources(r.name) == sources)]


def _sources(name: str) -> tuple[set[str], set[str]]:
    """The shared values that are computed for a step, and the tables that it or they read."""
    shared = {n for n in STEPS[name].sources if n in STEPS and n not in RESULTS}
    tables = set(STEPS[name].sources) - shared
    for its_shared, its_tables in [_sources(one) for one in shared]:
        shared, tables = shared | its_shared, tables | its_tables
    return shared, tables
