"""The one evaluator, for Python, `check` and runs: it computes, validates, and lets no bad plate
or result stop the others."""

from collections.abc import Callable, Collection
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from screen_platform.analysis.groups import by_group
from screen_platform.common.problems import InputError, Problem
from screen_platform.engine import GRAPH, RESULTS, STEPS, upstream
from screen_platform.engine.batches import PlateBatches
from screen_platform.engine.calls import FAILURES, Calls, cause_of
from screen_platform.engine.fingerprints import Fingerprints, contents_by_plate
from screen_platform.engine.validation import schema_failure
from screen_platform.engine.workers import NoWorkersError
from screen_platform.engine.workspace import Outcome, Workspace
from screen_platform.graph import ANALYSE_FOLDER, WORKERS, Result
from screen_platform.screen.load import Screen, load_screen
from screen_platform.tables.columns import empty
from screen_platform.warehouse.store import WHOLE_SCREEN

Plates = Collection[str] | None
"""None stands for all."""
PLATE_RESULTS = [name for name, result in RESULTS.items() if result.is_of_plates]


def with_upstream(targets: Collection[str], plates: Plates) -> dict[str, Plates]:
    """The results to bring up to date for these, in order, each with the plates needed of it.

    A screen result needs every plate result, as any of them may reject a plate.
    """
    needed: dict[str, Plates] = {name: plates for name in targets if name in RESULTS}
    for name, result in reversed(RESULTS.items()):
        if name in needed and not result.is_of_plates:
            needed |= dict.fromkeys([*upstream(name), *PLATE_RESULTS])
        elif name in needed:
            wants_all = result.sees_all_plates or needed[name] is None
            for source in upstream(name):
                needed[source] = None if wants_all else needed.get(source, needed[name])
    return {name: needed[name] for name in RESULTS if name in needed}


class Evaluator:
    def __init__(
        self, screen: Screen, workspace: Workspace, workers: Executor | None = None
    ) -> None:
        self.screen, self.workspace, self._workers = screen, workspace, workers
        self._batches = PlateBatches(workers, screen, self._on) if workers else None
        self._fingerprints = Fingerprints(screen, is_stored=workspace.is_stored)
        self.wanted = self._fingerprints.wanted(self.held_back)
        self._calls: dict[tuple[frozenset[str], bool], Calls] = {}
        self._errors: dict[str, BaseException] = {}
        """Behind each cause of a failure."""
        self._finished: set[str] = set()
        self._withdraw_absent()
        self._steps = {
            name: [step.name for step in self._fingerprints.steps_of(result)]
            for name, result in RESULTS.items()
            if self.wanted[name]
        }

    @classmethod
    def in_memory(cls, screen: Screen, folder: Path) -> "Evaluator":
        return cls(screen, Workspace(screen.name, folder, uuid4().hex))

    def __getitem__(self, name: str) -> pl.DataFrame:
        """A result, computed if need be. One that failed raises, so as not to pass for empty."""
        self.update([name])
        entry = self.workspace.entries(name).get(WHOLE_SCREEN)
        if entry and entry.failure:
            raise InputError(Problem(entry.failure)) from self._errors.get(entry.failure)
        return self.workspace.table(name)

    @property
    def held_back(self) -> dict[str, str]:
        """Plates that a plate result failed on, with the cause."""
        return {plate: cause for _, plate, cause in reversed(self.workspace.failures()) if plate}

    def update(
        self,
        targets: Collection[str],
        plates: Plates = None,
        progress: Callable[[str, float], None] = lambda *_: None,
    ) -> None:
        """Brings these results up to date, and whatever they need."""
        needed = {
            name: its_plates
            for name, its_plates in with_upstream(targets, plates).items()
            if self.wanted[name] and name not in self._finished
        }
        for step, (name, its_plates) in enumerate(needed.items(), 1):
            progress(name, step / (len(needed) + 1))
            if RESULTS[name].is_of_plates:
                before = self.held_back
                self._update_plates(RESULTS[name], its_plates)
                if self.held_back != before:
                    self.wanted = self._fingerprints.wanted(self.held_back)
            else:
                self._update_screen(RESULTS[name])
            if its_plates is None:
                self._finished.add(name)
                self._release_unneeded()

    def _still_needed(self) -> set[str]:
        """The steps of the results that are yet to be made, and all that those read."""
        steps = {s for name, own in self._steps.items() if name not in self._finished for s in own}
        return steps.union(*(STEPS[step].sources for step in steps))

    def _release_unneeded(self) -> None:
        """A shared value or a long table goes once the last result that needs it is made."""
        needed = self._still_needed()
        for calls in self._calls.values():
            calls.keep_only(needed)
        self.workspace.release(self._finished - needed)

    def empty_unneeded_frames(self) -> None:
        """Only for a screen that nothing else will read."""
        frames = self.screen.frames
        frames |= {name: frames[name].clear() for name in frames.keys() - self._still_needed()}

    def _withdraw_absent(self) -> None:
        """Whichever result is asked for, what is gone, rejected or turned off loses its rows."""
        before = self.held_back
        for name in RESULTS:
            self._withdraw(name, self.workspace.entries(name).keys() - self.wanted[name].keys())
        if self.held_back != before:
            self.wanted = self._fingerprints.wanted(self.held_back)

    def _on(self, plates: Collection[str], *, all_but: bool = False) -> Calls:
        """Results that see the same plates share their shared values."""
        is_named = pl.col("plate").is_in(list(plates))
        is_seen = (~is_named if all_but else is_named).fill_null(True)

        def given(name: str) -> Any:
            if name == ANALYSE_FOLDER:
                return _analyse_folder
            if name == WORKERS:
                return self._workers
            rows = self.workspace.table(name) if name in RESULTS else self.screen.frames[name]
            return rows.filter(is_seen) if plates and "plate" in rows.columns else rows.clone()

        if (key := (frozenset(plates), all_but)) not in self._calls:
            self._calls[key] = Calls(self.screen, given)
        return self._calls[key]

    def _attempt(self, result: Result, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame | str:
        """The checked rows, or why there are none."""
        try:
            rows = compute()
            return schema_failure(rows, result.schema) or rows
        except NoWorkersError:
            raise
        except FAILURES as error:
            cause = cause_of(result.name, error)
            self._errors[cause] = error
            return cause

    def _update_screen(self, result: Result) -> None:
        name, workspace = result.name, self.workspace
        fingerprint = self.wanted[name][WHOLE_SCREEN]
        if workspace.is_current(name, WHOLE_SCREEN, fingerprint):
            workspace.note(
                name,
                WHOLE_SCREEN,
                Outcome("unchanged", workspace.entries(name)[WHOLE_SCREEN].rows),
            )
            return
        causes = [
            cause
            for asset, plate, cause in workspace.failures()
            if not plate and asset in upstream(name)
        ]
        # The plates are settled by now, so what their results shared can go.
        self._calls = {key: calls for key, calls in self._calls.items() if key[1]}
        calls = self._on(self.held_back, all_but=True)
        rows = causes[0] if causes else self._attempt(result, lambda: calls.table(result))
        if isinstance(rows, str):
            workspace.put(name, empty(result.schema))
            workspace.record(name, WHOLE_SCREEN, fingerprint, failure=rows)
        else:
            workspace.put(name, rows)
            workspace.record(name, WHOLE_SCREEN, fingerprint, rows=rows.height)

    def _update_plates(self, result: Result, plates: Plates) -> None:
        name, workspace, wanted = result.name, self.workspace, self.wanted[result.name]
        earlier = GRAPH.ancestors(name)
        blocked = {plate for asset, plate, _ in workspace.failures() if asset in earlier}
        self._withdraw(name, blocked & workspace.entries(name).keys())
        stale = []
        for plate, fingerprint in wanted.items():
            if plate not in blocked and (plates is None or plate in plates):
                if workspace.is_current(name, plate, fingerprint):
                    workspace.note(
                        name, plate, Outcome("unchanged", workspace.entries(name)[plate].rows)
                    )
                else:
                    stale.append(plate)
        if not stale:
            return
        parts, failures = self._compute_plates(result, stale, blocked)
        fresh = pl.concat([empty(result.schema), *parts], how="diagonal")
        contents = contents_by_plate(fresh) if workspace.is_stored else {}
        sizes = dict(by_group(fresh[["plate"]], ["plate"], pl.len()).rows())
        for plate in stale:
            entry = workspace.entries(name).get(plate)
            if (
                result.sees_all_plates
                and entry
                and plate in contents
                and entry.content == contents[plate]
            ):
                entry.fingerprint = wanted[plate]
                workspace.note(name, plate, Outcome("unchanged", entry.rows))
            else:
                workspace.record(
                    name,
                    plate,
                    wanted[plate],
                    rows=sizes.get(plate, 0),
                    content=contents.get(plate),
                    failure=failures.get(plate),
                )
        kept = workspace.table(name).filter(~pl.col("plate").is_in(stale))
        if parts and kept.columns != fresh.columns:
            kept = self._with_columns_of(fresh, kept, name)
        order = pl.col("plate").cast(pl.Enum(list(self.screen.plates)))
        workspace.put(
            name,
            pl.concat([fresh, kept], how="diagonal_relaxed").sort(order, maintain_order=True)
            if kept.height
            else fresh,
        )

    def _with_columns_of(self, fresh: pl.DataFrame, kept: pl.DataFrame, name: str) -> pl.DataFrame:
        """Plates from before the annotation changed lose the columns that have gone. They must
        then be computed again, even if those come back."""
        for plate in kept["plate"].unique():
            self.workspace.entries(name)[plate].fingerprint = ""
        return kept.select(column for column in fresh.columns if column in kept.columns)

    def _compute_plates(
        self, result: Result, plates: list[str], blocked: Collection[str]
    ) -> tuple[list[pl.DataFrame], dict[str, str]]:
        """All in one call; only if that fails are they halved, until the bad plates stand alone."""
        is_asked = pl.col("plate").is_in(plates)
        calls = self._on(blocked, all_but=True) if result.sees_all_plates else self._on(plates)
        compute: Callable[[], pl.DataFrame] = partial(calls.table, result)
        if self._batches and not result.sees_all_plates:
            compute = self._batches.computed(result, plates)
        rows = self._attempt(result, lambda: compute().filter(is_asked))
        if not isinstance(rows, str):
            return [rows], {}
        if len(plates) == 1:
            return [], {plates[0]: rows}
        middle = len(plates) // 2
        (first, first_failures), (second, second_failures) = (
            self._compute_plates(result, half, blocked)
            for half in (plates[:middle], plates[middle:])
        )
        return first + second, first_failures | second_failures

    def _withdraw(self, name: str, plates: Collection[str]) -> None:
        for plate in plates:
            del self.workspace.entries(name)[plate]
            self.workspace.note(name, plate, Outcome("withdrawn"))
        if not plates:
            return
        # Without rows it has no annotation columns either.
        no_rows = empty(RESULTS[name].schema)
        rows = no_rows
        if WHOLE_SCREEN not in plates:
            rows = self.workspace.table(name).filter(~pl.col("plate").is_in(list(plates)))
        self.workspace.put(name, rows if rows.height else no_rows)


def _analyse_folder(folder: str) -> Evaluator:
    return Evaluator.in_memory(load_screen(Path(folder)), Path(folder))
