"""Replace a damaged table file of the store from the warehouse, which holds the same rows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from screen_platform.common.problems import InputError, Problem
from screen_platform.tables import TABLES
from screen_platform.warehouse.file_system import clone
from screen_platform.warehouse.ledger import read_ledger
from screen_platform.warehouse.sql import connect, identifier, literal
from screen_platform.warehouse.store import ScreenState, ScreenStore, publishing_lock


def repair(store: ScreenStore, state: ScreenState) -> list[str]:
    """Changes the state. Returns the tables that had no second copy, and so start empty."""
    lost = []
    for table, file in list(state.files.items()):
        if store.is_whole(file):
            continue
        if (rows := _published(store, table, file)) is not None:
            state.files[table] = store.write(table, rows)
        elif state.is_archived:
            message = (
                "the file is damaged, and the screen is archived. Restore the file from a "
                "backup, or bring back the raw files and unset archived."
            )
            raise InputError(Problem(message, str(store.path / file)))
        else:
            del state.files[table]
            state.entries.pop(table, None)
            lost.append(table)
    return lost


def _published(store: ScreenStore, table: str, file: str) -> pl.DataFrame | None:
    with publishing_lock(store.home), TemporaryDirectory(dir=store.home.store) as folder:
        ledger = read_ledger(store.home)
        if (
            not ledger
            or table not in TABLES
            or ledger.files.get(store.screen, {}).get(table) != file
        ):
            return None
        annotations = ledger.annotations[store.screen].get(table, {})
        names = [*TABLES[table].columns, *annotations.values()]
        # From a copy, as a client may have the file itself locked.
        clone(store.home.warehouse, copy := Path(folder, "copy.duckdb"))
        with connect(str(copy), read_only=True) as database:
            columns = ", ".join(map(identifier, names))
            query = f"select {columns} from {table} where screen = {literal(store.screen)}"
            rows = pl.DataFrame(database.sql(query))
        return rows.rename({published: name for name, published in annotations.items()})
