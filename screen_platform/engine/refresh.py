"""One run on one screen: read it, update what was asked for, record the run, and publish."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass

import duckdb

from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.engine import RESULTS, kept_results, run_records
from screen_platform.engine.deliverables import WRITERS, deliver, expect_delivery
from screen_platform.engine.evaluator import Evaluator, Plates
from screen_platform.engine.fingerprints import deliverable_code
from screen_platform.engine.result_status import put_statuses
from screen_platform.engine.transaction import Outcome, Transaction
from screen_platform.engine.workers import DaskWorkers
from screen_platform.screen.load import Screen, load_screen
from screen_platform.screen.plates import LoadOptions
from screen_platform.screen.provenance import Inputs, StillArrivingError, digest
from screen_platform.settings.home import HomeSettings, home_settings
from screen_platform.warehouse.archives import note_changed_files
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.outbox import notify
from screen_platform.warehouse.publish import prepare
from screen_platform.warehouse.readings import reading_sources
from screen_platform.warehouse.repair import repair
from screen_platform.warehouse.store import WHOLE_SCREEN, ScreenStore

Progress = Callable[[str, float], None]
"""Told what is being done, and the share that is finished."""

LONG_ROWS, LONG_PROFILED = 200_000, 10_000
"""Readings or values of a matrix; and imaged wells, of which each has hundreds of values."""
HISTORY = {"runs", "run_inputs", "hit_changes"}
STOPPING = (InputError, OSError, duckdb.OperationalError)
"""What stops a screen through no fault in the code."""


def refresh(
    store: ScreenStore,
    assets: Collection[str],
    *,
    plates: Plates = None,
    run_id: str,
    progress: Progress = lambda *_: None,
    announce: Callable[[Transaction], None] = lambda _: None,
    commit: Callable[[Transaction], None] = Transaction.commit,
) -> Transaction:
    """Updates the assets, and whatever they need, and returns what was committed.

    `announce` is told as soon as it is known what will be, and again should that change.
    If the screen cannot be read at all, its results are kept but marked, and InputError is raised.
    """
    store.home.create()
    settings = home_settings(store.home.root)
    cluster = DaskWorkers(settings.dask, store.home.store / "dask") if settings.dask else None
    with store.locked(), ThreadPoolExecutor(1) as beside, cluster or nullcontext() as workers:
        beside.submit(prepare, store.home)
        run = ScreenRun(
            store, assets, plates, run_id, settings, workers, beside, progress, announce
        )
        try:
            transaction = run.update(on_trust=True)
        except StillArrivingError:
            transaction = run.update(on_trust=False)
        progress("publishing", 0.9)
        # What it prepares names files that the commit may delete.
        beside.shutdown()
        commit(transaction)
    for event, text, its_plates in transaction.alerts:
        notify(store.home, event, store.screen, text, its_plates)
    return transaction


@dataclass(frozen=True)
class ScreenRun:
    store: ScreenStore
    assets: Collection[str]
    plates: Plates
    run_id: str
    settings: HomeSettings
    workers: Executor | None
    beside: Executor
    """Fills the warehouse's draft."""
    progress: Progress
    announce: Callable[[Transaction], None]

    def update(self, *, on_trust: bool) -> Transaction:
        """Files that have just changed can be taken `on_trust`: they then settle while they are
        analysed, and nothing is shown until they have."""
        store = self.store
        transaction = Transaction(store, state := store.claim(store.folder()), self.run_id)
        lost = _losses(repair(store, state))
        if kept_results.is_frozen(transaction):
            kept_results.freeze(transaction)
            transaction.note_all_unchanged()
            self.announce(transaction)
            return transaction

        self.progress("reading files", 0)
        known_input = state.input_fingerprint
        try:
            inputs, screen = _read(transaction, self.settings, self.workers, on_trust=on_trust)
        except InputError as error:
            kept_results.mark_unreadable(transaction, error)
            transaction.commit()
            raise
        kept_results.end_outage(transaction)
        state.changed_files, state.archive_lacks = [], None

        earlier_hits = transaction.entries("hits").get(WHOLE_SCREEN)
        evaluator = self._evaluate(transaction, screen)
        failures = [failure for failure in transaction.failures() if failure[0] not in WRITERS]
        shown = digest(inputs.contents, evaluator.wanted, failures)
        fingerprints = {name: digest(shown, deliverable_code(name)) for name in WRITERS}
        stale = _stale_deliverables(transaction, self.assets, fingerprints)
        if stale or inputs.fingerprint != known_input or transaction.has_acted:
            run_records.record_run(transaction, screen, inputs.files, inputs.checksums)
            run_records.record_hit_changes(
                transaction, earlier_hits.run_id if earlier_hits else None
            )
        run_records.put_plate_statuses(transaction, screen, evaluator.held_back)
        run_records.raise_alerts(transaction)
        state.plates, state.headlines = list(screen.plates), run_records.headlines(transaction)
        wanted = evaluator.wanted | {name: {WHOLE_SCREEN: f} for name, f in fingerprints.items()}

        def conclude() -> None:
            run_records.put_problems(transaction, screen, lost)
            put_statuses(transaction, wanted, evaluator.held_back)
            state.is_archived = screen.settings.archived and state.is_complete
            inputs.confirm()
            self.announce(transaction)

        expect_delivery(transaction, stale)
        conclude()
        if stale:
            self.progress("report and workbook", 0.8)
            self._publish_ahead(transaction)
            if not deliver(transaction, stale, screen.settings):
                conclude()
        return transaction

    def _evaluate(self, transaction: Transaction, screen: Screen) -> Evaluator:
        """A long screen's bulk goes to the warehouse's draft while the rest is made from it."""
        evaluator = Evaluator(screen, transaction, self.workers)
        results, done = _results_behind(self.assets), 0.0
        if results is RESULTS and (first := _bulkiest(screen)):
            done = 0.4
            evaluator.update(first, self.plates, _part_of(self.progress, 0, done))
            evaluator.empty_unneeded_frames()
            self._publish_ahead(transaction)
        evaluator.update(results, self.plates, _part_of(self.progress, done, 0.8))
        # The evaluator is in a cycle of references, so they would outlast it.
        screen.frames.clear()
        return evaluator

    def _publish_ahead(self, transaction: Transaction) -> None:
        if (files := transaction.write_ahead()) != transaction.state.files:
            self.beside.submit(prepare, self.store.home, {self.store.screen: files})


def _bulkiest(screen: Screen) -> list[str]:
    """The results to make first if the screen is long. All plate results come with any."""
    height = defaultdict(int, {name: rows.height for name, rows in screen.frames.items()})
    has_many_wells = height["readings"] > LONG_ROWS or height["imaged_wells"] > LONG_PROFILED
    return [
        *(reading_sources() if has_many_wells else ()),
        *(["prepared_matrix"] if height["supplied_values"] > LONG_ROWS else ()),
    ]


def _part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda doing, share: progress(doing, start + (end - start) * share)


def _read(
    transaction: Transaction, settings: HomeSettings, workers: Executor | None, *, on_trust: bool
) -> tuple[Inputs, Screen]:
    store, state, folder = transaction.store, transaction.state, transaction.store.folder()
    settle_s = settings.settle_seconds
    inputs = Inputs.of(folder, state.checksums, settle_s, workers, on_trust=on_trust)
    state.input_fingerprint, state.input_stamp = inputs.fingerprint, inputs.stamp
    state.checksums = inputs.remembered
    note_changed_files(store, state, inputs)
    try:
        options = LoadOptions(store.cache, inputs.arriving, executor=workers)
        screen = load_screen(folder, options)
        kept_results.check_reachable(transaction, inputs)
    except Exception:
        inputs.confirm()
        raise
    if time.time() > inputs.settles_at:
        # It costs no wait now, and may save analysing a large screen twice.
        inputs.confirm()
    return inputs, screen


def _results_behind(assets: Collection[str]) -> Collection[str]:
    if not WRITERS.keys().isdisjoint(assets):
        return RESULTS
    models = load_models()
    tables = {
        table for name in assets for table in (models[name].tables if name in models else [name])
    }
    return tables | ({"hits"} if "hit_changes" in tables else set())


def _stale_deliverables(
    transaction: Transaction, assets: Collection[str], fingerprints: Mapping[str, str]
) -> dict[str, str]:
    stale = {}
    for name, path in transaction.store.home.deliverables(transaction.store.screen).items():
        entries = transaction.entries(name)
        if not path.exists():
            entries.clear()
        if name in assets and transaction.is_current(name, WHOLE_SCREEN, fingerprints[name]):
            transaction.note(name, WHOLE_SCREEN, Outcome("unchanged", entries[WHOLE_SCREEN].rows))
        elif name in assets:
            entries.clear()
            stale[name] = fingerprints[name]
    return stale


def _losses(tables: Collection[str]) -> list[Problem]:
    history = sorted(HISTORY.intersection(tables))
    message = (
        f"the store's file of {listing(history)} was damaged and had no copy, so it starts anew."
    )
    return [Problem(message, severity="warning")] if history else []
