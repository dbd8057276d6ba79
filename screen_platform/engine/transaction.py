"""A screen's stored tables with the changes of one run, until they are committed together."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from screen_platform.engine.workspace import Outcome, Workspace
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.store import ScreenState, ScreenStore

MOST_ROWS_HELD = 2_000_000
MUCH_READ = {"normalised_wells", "hits"}
"""By the report, so they are held however long they are."""


class Transaction(Workspace):
    """Use it only while holding the screen's lock."""

    is_stored = True

    def __init__(self, store: ScreenStore, state: ScreenState, run_id: str) -> None:
        super().__init__(store.screen, store.home.root / state.folder, run_id)
        self.store, self.state = store, state
        self.alerts: list[tuple[str, str, list[str]]] = []
        """What is new and needs a person: event, text and plates."""
        self._written: dict[str, str] = {}
        """The files of tables that are in the store but not committed."""
        self._last_read: dict[str, pl.DataFrame] = {}

    def table(self, name: str) -> pl.DataFrame:
        if name not in self.released:
            return super().table(name)
        if name not in self._last_read:
            self._last_read.clear()
            written = self.state.model_copy(update={"files": self.state.files | self._written})
            self._last_read[name] = self.store.table(written, name)
        return self._last_read[name].clone()

    def release(self, names: Iterable[str]) -> None:
        for name in (self._tables.keys() - MUCH_READ).intersection(names):
            if self._tables[name].height > MOST_ROWS_HELD:
                if self.has_changed(name):
                    self._write(name)
                del self._tables[name]
                self.released.add(name)

    def _replace(self, name: str, rows: pl.DataFrame) -> None:
        super()._replace(name, rows)
        self._written.pop(name, None)
        self._last_read.pop(name, None)
        self.released.discard(name)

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
        self.state.files = self.write_ahead()
        self._changed.clear()
        self._written.clear()
        self.store.commit(self.state)

    def write_ahead(self) -> dict[str, str]:
        """Writes the changed tables, unseen. Returns the files that a commit would name now."""
        names = list(self._changed)
        with ThreadPoolExecutor(2) as threads:
            return self.state.files | dict(zip(names, threads.map(self._write, names), strict=True))

    def outline(self) -> "Transaction":
        """As it will be once saved, and light enough to send: its tables are in the store."""
        state = self.state.model_copy(update={"files": self.write_ahead()})
        outline = Transaction(self.store, state, self.run_id)
        outline.outcomes = self.outcomes
        return outline

    def columns(self, name: str, wanted: Sequence[str]) -> pl.DataFrame:
        """If the table has to be read, that is only for these, and it is not kept."""
        if name in self._tables:
            return self.table(name).select(wanted)
        return self.store.columns(self.state, name, wanted)

    def _write(self, name: str) -> str:
        if name not in self._written:
            # Of a clone, as Polars lets no thread read a frame that another is writing out.
            self._written[name] = self.store.write(name, self.table(name))
        return self._written[name]

    def forget_tables(self) -> None:
        """Once saved. Any that is asked for is read from the store."""
        self._tables.clear()
        self._last_read.clear()
