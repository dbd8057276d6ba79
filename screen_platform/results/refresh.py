"""One run on one screen: read it, update what was asked for, keep the books, and publish."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping

import polars as pl

from screen_platform.problems import InputError, Problem
from screen_platform.provenance import Inputs, code_version, digest, library_versions
from screen_platform.results import RESULTS
from screen_platform.results.checks import schema_failure
from screen_platform.results.compute import Computation, Plates, with_upstream
from screen_platform.results.deliverables import WRITERS, deliver
from screen_platform.results.draft import Draft, Outcome
from screen_platform.results.records import from_rows, plate_status_table, problems_table
from screen_platform.screen.load import Screen, load_screen
from screen_platform.screen.plates import Circumstances
from screen_platform.screen.settings import Settings
from screen_platform.tables import TABLES, records
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.store import WHOLE_SCREEN, ScreenStore

Progress = Callable[[str, float], None]
"""Told what is being done, and the share that is finished."""

BOOKS = [name for name in TABLES if name not in RESULTS]
"""The tables that every run rewrites."""


def refresh(
    store: ScreenStore,
    assets: Collection[str],
    *,
    plates: Plates = None,
    run_id: str,
    progress: Progress = lambda *_: None,
) -> Draft:
    """Updates the assets, and whatever they need, and returns what was committed.

    If the screen cannot be read at all, its results are kept but marked, and InputError is raised.
    """
    store.home.create()
    with store.locked():
        folder = store.folder()
        draft = Draft(store, store.claim(folder), run_id)
        progress("reading files", 0)
        inputs = Inputs.of(folder)
        try:
            screen = load_screen(folder, Circumstances(store.cache))
        except InputError as error:
            _mark_unreadable(draft, inputs, error)
            raise

        computation = Computation(screen, draft)
        computation.withdraw_absent()
        needed = with_upstream(_results_behind(assets), plates)
        for step, (name, its_plates) in enumerate(needed.items(), 1):
            progress(name, step / (len(needed) + 4))
            computation.update(name, its_plates)

        wanted = computation.wanted | _update_deliverables(computation, inputs, assets, progress)
        _put_book(
            draft,
            "result_status",
            from_rows(
                records.RESULT_STATUS, store.screen, _statuses(draft, wanted, computation.held_back)
            ),
        )
        draft.state.plates = list(screen.plates)
        draft.state.headlines = dict(_headlines(draft))
        draft.state.input_fingerprint, draft.state.input_stamp = inputs.fingerprint, inputs.stamp
        draft.state.is_complete = bool(draft.table("result_status")["is_current"].all())
        progress("publishing", 0.9)
        draft.commit()
        return draft


def _results_behind(assets: Collection[str]) -> Collection[str]:
    if not WRITERS.keys().isdisjoint(assets):
        return RESULTS
    models = load_models()
    return {
        table for name in assets for table in (models[name].tables if name in models else [name])
    }


def _update_deliverables(
    computation: Computation, inputs: Inputs, assets: Collection[str], progress: Progress
) -> dict[str, dict[str, str]]:
    """Writes the books that the client's files quote, then those files; returns their
    fingerprints."""
    draft, screen = computation.draft, computation.screen
    fingerprint = digest(inputs.fingerprint, [f for f in draft.failures() if f[0] not in WRITERS])
    stale = []
    for name, path in draft.store.home.deliverables(screen.name).items():
        if not path.exists():
            draft.entries(name).clear()
        if name in assets and draft.is_current(name, WHOLE_SCREEN, fingerprint):
            draft.note(
                name, WHOLE_SCREEN, Outcome("unchanged", draft.entries(name)[WHOLE_SCREEN].rows)
            )
        elif name in assets:
            draft.entries(name).clear()
            stale.append(name)

    has_acted = any(
        o.action != "unchanged" for by_plate in draft.outcomes.values() for o in by_plate.values()
    )
    if stale or has_acted or inputs.fingerprint != draft.state.input_fingerprint:
        _record_run(draft, screen, inputs)
    rejected = {plate: ("rejected", cause) for plate, cause in computation.held_back.items()}
    _put_book(draft, "plate_status", plate_status_table(screen.name, screen.plates | rejected))
    _put_problems(draft, screen)
    if stale:
        progress("report and workbook", 0.8)
        deliver(draft, stale, screen.settings, fingerprint)
        if any(asset in WRITERS for asset, *_ in draft.failures()):
            _put_problems(draft, screen)
    return {name: {WHOLE_SCREEN: fingerprint} for name in WRITERS}


def _headlines(draft: Draft) -> Iterator[tuple[str, str]]:
    for name, result in RESULTS.items():
        if result.headline and draft.table(name).height:
            label, sum_up = result.headline
            yield label, sum_up(draft.table(name))


def _put_book(draft: Draft, name: str, rows: pl.DataFrame) -> None:
    if failure := schema_failure(rows, TABLES[name]):
        raise RuntimeError(failure)
    draft.put(name, rows)


def _put_problems(draft: Draft, screen: Screen) -> None:
    failures = [Problem(cause, plate=plate or None) for _, plate, cause in draft.failures()]
    remarks = [
        problem
        for name, result in RESULTS.items()
        if result.remarks and draft.table(name).height
        for problem in result.remarks(draft.table(name), screen.settings)
    ]
    _put_book(
        draft, "problems", problems_table(screen.name, [*screen.problems, *failures, *remarks])
    )


def _record_run(draft: Draft, screen: Screen, inputs: Inputs) -> None:
    settings, run_id = screen.settings, draft.run_id
    run = (
        run_id,
        draft.started_at,
        str(draft.store.folder()),
        settings.model_dump_json(),
        settings.seed,
        code_version(),
        json.dumps(library_versions()),
    )
    files = [
        (run_id, file.name, file.kind, checksum)
        for file, checksum in zip(inputs.files, inputs.checksums, strict=True)
    ]
    for name, rows in (("runs", [run]), ("run_inputs", files)):
        earlier = draft.table(name).filter(pl.col("run_id") != run_id)
        _put_book(
            draft,
            name,
            pl.concat(
                [earlier, from_rows(TABLES[name], screen.name, rows)], how="diagonal_relaxed"
            ),
        )


def _statuses(
    draft: Draft, wanted: Mapping[str, Mapping[str, str]], held_back: Mapping[str, str]
) -> Iterator[tuple]:
    behind = set()
    for asset, fingerprints in wanted.items():
        for partition, fingerprint in fingerprints.items():
            entry = draft.entries(asset).get(partition)
            reason: str | None
            if entry is None:
                reason = held_back.get(partition, "not computed yet")
            elif entry.fingerprint != fingerprint:
                reason = "its input, its settings or the code has changed since"
            else:
                reason = entry.failure
            if reason:
                behind.add(asset)
            yield (
                asset,
                partition or None,
                not reason,
                reason,
                entry and entry.computed_at,
                entry and entry.run_id,
            )
    for name, model in load_models().items():
        table = next((table for table in model.tables if table in behind), None)
        yield (
            name,
            None,
            table is None,
            table and f"it reads {table}, which is not current",
            None,
            None,
        )


def mark_out_of_date(draft: Draft, reason: str) -> None:
    """Says of every result that it may no longer hold, until the next run looks closer."""
    statuses = draft.table("result_status")
    if statuses.is_empty():
        statuses = from_rows(
            records.RESULT_STATUS,
            draft.store.screen,
            [(name, None, False, None, None, None) for name in (*RESULTS, *WRITERS)],
        )
    draft.put("result_status", statuses.with_columns(is_current=False, reason=pl.lit(reason)))
    draft.state.is_complete = False


def _mark_unreadable(draft: Draft, inputs: Inputs, error: InputError) -> None:
    """Nothing is deleted, for a share may be down; but nothing is left looking current either."""
    screen, reason = draft.store.screen, f"the screen cannot be read: {error.problems[0]}"
    mark_out_of_date(draft, reason)
    draft.put("problems", problems_table(screen, error.problems))
    runs = draft.table("runs")
    delivered = [
        name for name, path in draft.store.home.deliverables(screen).items() if path.exists()
    ]
    if delivered and runs.height:
        settings = Settings.model_validate_json(runs["settings"][-1])
        deliver(
            draft,
            delivered,
            settings,
            inputs.fingerprint,
            outdated_because=error.problems[0].message,
        )
    draft.put(
        "plate_status",
        plate_status_table(screen, dict.fromkeys(draft.state.plates, ("rejected", reason))),
    )
    draft.state.input_fingerprint, draft.state.input_stamp = inputs.fingerprint, inputs.stamp
    draft.commit()
