"""A screen's stored tables with the changes of one run, until they are committed together."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl

from screen_platform.engine.workspace import Outcome, Workspace
from screen_platform.warehouse.publish import prepare, publish
from screen_platform.warehouse.store import ScreenState, ScreenStore


class Transaction(Workspace):
    """Use it only while holding the screen's lock."""

    is_stored = True

    def __init__(self, store: ScreenStore, state: ScreenState, run_id: str) -> None:
        super().__init__(store.screen, store.home.root / state.folder, run_id)
        self.store, self.state = store, state
        self.alerts: list[tuple[str, str, list[str]]] = []
        """What is new and needs a person: event, text and plates."""
        self._written: dict[str, tuple[pl.DataFrame, str]] = {}
        """Rows that are in the store but not committed, with their file."""

    def stored(self, name: str) -> pl.DataFrame:
        return self.store.table(self.state, name)

    def note_all_unchanged(self) -> None:
        for asset, entries in self.state.entries.items():
            for partition, entry in entries.items():
                self.outcomes.setdefault(asset, {}).setdefault(
                    partition, Outcome("unchanged", entry.rows)
                )

    def commit(self) -> None:
        self.save()
        publish(self.store.home)

    def save(self) -> None:
        """To the store alone."""
        names = list(self._changed)
        with ThreadPoolExecutor(2) as threads:
            self.state.files |= zip(names, threads.map(self._write, names), strict=True)
        self._changed.clear()
        self._written.clear()
        self.store.commit(self.state)

    def write_ahead(self) -> None:
        """Does most of the work of `commit`, unseen. No table may change meanwhile."""
        files = {name: self._write(name) for name in self._changed}
        prepare(self.store.home, {self.screen: self.state.files | files})

    def _write(self, name: str) -> str:
        rows = self._tables[name]
        if name not in self._written or self._written[name][0] is not rows:
            # Of a clone, as Polars lets no thread read a frame that another is writing out.
            self._written[name] = rows, self.store.write(name, rows.clone())
        return self._written[name][1]

    def forget_tables(self) -> None:
        """Once saved. Any that is asked for is read from the store."""
        self._tables.clear()
