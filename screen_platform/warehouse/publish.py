"""Bring warehouse.duckdb in line with the store, on a copy, so that no client is in the way."""

import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from screen_platform.common.files import (
    PAUSES_S,
    FileInUseError,
    draft_of,
    flush,
    put_in_place,
    unless_in_use,
)
from screen_platform.common.problems import InputError
from screen_platform.common.stamps import file_stamp
from screen_platform.tables import TABLES
from screen_platform.warehouse.catalogue import alter_warehouse, create_warehouse
from screen_platform.warehouse.catalogue import create_tables as create_tables
from screen_platform.warehouse.catalogue import create_views as create_views
from screen_platform.warehouse.file_system import clone
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import (
    Ledger,
    models_stamp,
    read_ledger,
    warehouse_mark,
    write_ledger,
)
from screen_platform.warehouse.own_models import create_own_views
from screen_platform.warehouse.readings import READINGS
from screen_platform.warehouse.rows import annotations_in, tables_to_write, write_rows
from screen_platform.warehouse.spare import Spare
from screen_platform.warehouse.sql import connect, literal
from screen_platform.warehouse.store import ScreenStore, publishing_lock, stored_screens

FILLED_APART = {READINGS, "dose_points", "well_profiles"}
"""About half of any screen's data."""
INSERTING_COST = 50
"""Inserting a byte of Parquet takes about as long as copying this many."""
Files = dict[str, str]


class Changes(NamedTuple):
    """What a database lacks."""

    files: dict[ScreenStore, Files]
    """All the files of each screen that differs."""
    states: dict[str, str]
    """The stamps of the states seen."""
    n_bytes: int
    damaged: set[str]
    """Screens with a damaged file. Each stays as it was, until its next run repairs it."""


def publish(home: Home, pauses: Sequence[float] = PAUSES_S) -> Ledger:
    """Replaces what differs from the store. A missing or foreign warehouse is rebuilt whole.

    If a program that has the warehouse open keeps it from being replaced, the new one waits.
    """
    with publishing_lock(home):
        _sweep(home)
        published, spare = read_ledger(home), Spare(home)
        changes = _changes(home, published or Ledger())
        if published and _is_current(home, published, changes):
            if published.states != changes.states:
                published.states = changes.states
                write_ledger(home, published)
            if not spare.is_worth_keeping():
                spare.drop()
            warehouse_mark(home).unlink(missing_ok=True)
            return published
        with draft_of(home.warehouse) as draft:
            ledger = _build(home, draft, published, changes)
            is_held = published and spare.is_worth_keeping() and spare.hold_warehouse()
            try:
                _swap_in(home, draft, pauses)
            except FileInUseError:
                warehouse_mark(home).touch()
                spare.keep(draft, ledger)
                return ledger
        write_ledger(home, ledger)
        warehouse_mark(home).unlink(missing_ok=True)
        # The results are out, and a disk with no room for a spare must not fail their run.
        with suppress(OSError):
            if published and is_held:
                spare.note(published, was_published=True)
            elif not published and len(ledger.files) > 1 and spare.is_worth_keeping():
                _prepare(home)
        return ledger


def prepare(home: Home) -> None:
    """Does ahead of `publish` what needs no new result. Call it in a thread, as a run starts.

    That is a new home's tables and views, or the copying or catching up of a large warehouse.
    Whatever fails here is left for `publish`, which reports it.
    """
    with suppress(OSError, InputError, duckdb.Error), publishing_lock(home):
        _sweep(home)
        if not home.warehouse.exists() or Spare(home).is_large():
            _prepare(home)


def _prepare(home: Home) -> None:
    published = read_ledger(home)
    with draft_of(home.warehouse) as draft:
        ledger = _build(home, draft, published, _changes(home, published or Ledger()))
        Spare(home).keep(draft, ledger)


def _sweep(home: Home) -> None:
    for leftover in home.root.glob(".draft-*.duckdb*"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def _swap_in(home: Home, draft: Path, pauses: Sequence[float]) -> None:
    draft.chmod(0o444)
    with unless_in_use(home.warehouse):
        # A client that opened the old file for writing may have left a log meant for that file.
        Path(f"{home.warehouse}.wal").unlink(missing_ok=True)
    put_in_place(draft, home.warehouse, pauses)


def _is_current(home: Home, ledger: Ledger, changes: Changes) -> bool:
    return not changes.files and ledger.own_models == models_stamp(home)


def _changes(home: Home, ledger: Ledger) -> Changes:
    stores = {store.screen: store for store in stored_screens(home)}
    files = {ScreenStore(home, screen): Files() for screen in ledger.files.keys() - stores.keys()}
    stamps, n_bytes, damaged = {}, 0, set()
    for screen, store in stores.items():
        stamp = str(file_stamp(store.path / "state.json"))
        if ledger.states.get(screen) != stamp and (state := store.state()):
            published = ledger.files.get(screen, {})
            new = set(state.files.values()) - set(published.values())
            if not all(map(store.is_whole, new)):
                damaged.add(screen)
                continue
            if state.files != published:
                files[store] = state.files
                n_bytes += sum((store.path / file).stat().st_size for file in new)
        stamps[screen] = stamp
    return Changes(files, stamps, n_bytes, damaged)


def _start(
    home: Home, draft: Path, published: Ledger | None, changes: Changes
) -> tuple[Ledger | None, Changes]:
    """Makes the draft of the spare, or else of a copy. Returns what it holds, and what it lacks."""
    spare = Spare(home)
    # Whoever deletes the warehouse wants it made anew.
    if (record := spare.usable()) and (published or not record.was_published):
        lacks = _changes(home, record.ledger)
        copying = home.warehouse.stat().st_size if published else 0
        # A damaged screen would stay as the spare has it, and so could go back in time.
        if not lacks.damaged and (lacks.n_bytes - changes.n_bytes) * INSERTING_COST <= copying:
            spare.take(draft)
            return record.ledger, lacks
    spare.drop()
    if published:
        clone(home.warehouse, draft)
    return published and published.model_copy(deep=True), changes


def _build(home: Home, draft: Path, published: Ledger | None, changes: Changes) -> Ledger:
    """Returns what the draft holds, once it is on the disk and has all that the store has."""
    ledger, changes = _start(home, draft, published, changes)
    if not (ledger and _is_current(home, ledger, changes)):
        own_models = models_stamp(home)
        with connect() as database:
            # The oldest storage format, so that any DuckDB 1.x client opens the file.
            database.execute(
                f"attach {literal(draft)} as warehouse (storage_version 'v1.0.0'); "
                f"use warehouse; set temp_directory = {literal(f'{draft}.tmp')}; "
                # Each file is read once, so nothing is worth keeping in memory.
                "set enable_external_file_cache = false; set write_buffer_row_group_count = 1; "
                # It saves 3% of the disk, and adds a sixth to both writing and reading.
                "set disabled_compression_methods = 'fsst'"
            )
            ledger = _update(database, ledger, changes.files)
            if ledger.own_models != own_models:
                ledger.model_columns, ledger.model_errors = create_own_views(
                    database, home, _annotation_union(ledger)
                )
            ledger.own_models = own_models
            database.execute("checkpoint warehouse")
    ledger.states = changes.states
    flush(draft)
    return ledger


def _update(
    database: DuckDBPyConnection, ledger: Ledger | None, files: Mapping[ScreenStore, Files]
) -> Ledger:
    is_new, ledger = ledger is None, ledger or Ledger()
    before, known = _annotation_union(ledger), set(ledger.files)
    changes = {store: tables_to_write(_record(store, files[store], ledger)) for store in files}
    annotations = _annotation_union(ledger)
    if is_new:
        # Two thousand tiny statements, to which optimising and waking threads add a third.
        database.execute("pragma disable_optimizer; set threads = 1; begin")
        create_warehouse(database, annotations)
        database.execute("commit; pragma enable_optimizer; reset threads")
    elif annotations != before:
        alter_warehouse(database, before, annotations)
        ledger.own_models = ""

    def fill(apart: bool) -> None:
        with database.cursor() as cursor:
            cursor.execute("use warehouse; begin")
            for store, tables in changes.items():
                paths = {table: store.path / file for table, file in files[store].items()}
                for table in tables:
                    if (table in FILLED_APART) == apart:
                        is_new = store.screen not in known
                        write_rows(cursor, table, store.screen, paths, is_new=is_new)
            cursor.commit()

    # An insert that keeps the order of its rows takes one core. No client sees this copy yet.
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, (True, False)))
    return ledger


def _record(store: ScreenStore, files: Files, ledger: Ledger) -> list[str]:
    """Enters the screen's files in the ledger, and returns the tables that differ."""
    published = ledger.files.get(store.screen, {})
    ledger.files[store.screen] = files
    ledger.annotations[store.screen] = {
        table: annotations_in(table, store.path / files[table])
        for table, schema in TABLES.items()
        if table in files and not schema.strict
    }
    if not files:
        del ledger.files[store.screen], ledger.annotations[store.screen]
    return [table for table in TABLES if files.get(table) != published.get(table)]


def _annotation_union(ledger: Ledger) -> dict[str, list[str]]:
    return {
        table: sorted(
            {name for of in ledger.annotations.values() for name in of.get(table, {}).values()}
        )
        for table, schema in TABLES.items()
        if not schema.strict
    }
