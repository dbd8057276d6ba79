"""Change a database file that no client has open, and its ledger."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from duckdb import DuckDBPyConnection

from screen_platform.tables import TABLES
from screen_platform.warehouse.catalogue import alter_warehouse, create_warehouse
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import (
    Ledger,
    models_stamp,
)
from screen_platform.warehouse.own_models import create_own_views
from screen_platform.warehouse.readings import READINGS
from screen_platform.warehouse.rows import annotations_in, tables_to_write, write_rows
from screen_platform.warehouse.sql import connect, literal
from screen_platform.warehouse.store import ScreenStore

FILLED_APART = {READINGS, "dose_points", "well_profiles"}
"""About half of any screen's data."""
Files = dict[str, str]


def update(
    home: Home,
    draft: Path,
    ledger: Ledger | None,
    files: Mapping[ScreenStore, Files],
    memory_limit: str | None,
) -> Ledger:
    """Gives it these screens' files, and the facility's models. Without a ledger it is new."""
    own_models = models_stamp(home)
    with connect() as database:
        database.execute(
            # The oldest storage format, so that any DuckDB 1.x client opens the file.
            f"attach {literal(draft)} as warehouse (storage_version 'v1.0.0', "
            # A draft that is cut short is thrown away, so it needs no log.
            "recovery_mode 'no_wal_writes'); "
            f"use warehouse; set temp_directory = {literal(f'{draft}.tmp')}; "
            # Each file is read once, so nothing is worth keeping in memory.
            "set enable_external_file_cache = false; set write_buffer_row_group_count = 1; "
            # Merging part-filled row groups all at once would rewrite whole tables.
            "set max_vacuum_tasks = 1; "
            # It is flushed once, when it is whole.
            "set fsync_mode = 'none'; "
            # It saves 3% of the disk, and adds a sixth to both writing and reading.
            "set disabled_compression_methods = 'fsst'"
        )
        if memory_limit:
            database.execute(f"set memory_limit = {literal(memory_limit)}")
        ledger = _update_screens(database, ledger, files)
        if ledger.own_models != own_models:
            ledger.model_columns, ledger.model_errors = create_own_views(
                database, home, _annotation_union(ledger)
            )
        ledger.own_models = own_models
        database.execute("checkpoint warehouse")
    return ledger


def _update_screens(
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
