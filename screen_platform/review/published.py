"""A screen's results as its last run left them, read without waiting for the next."""

from dataclasses import dataclass

import polars as pl

from screen_platform.common.problems import InputError
from screen_platform.review.versions import Files, InputSnapshot, files_of
from screen_platform.screen.provenance import digest
from screen_platform.tables import TABLES
from screen_platform.warehouse.store import ScreenState, ScreenStore

SHOWN = [name for name in TABLES if name != "result_status"]
"""That one changes when the input does, which makes no new result."""


@dataclass(frozen=True)
class Published:
    state: ScreenState
    tables: dict[str, pl.DataFrame]

    @property
    def edition(self) -> str:
        return edition_of(self.state)

    @property
    def snapshot(self) -> InputSnapshot:
        return InputSnapshot(last_files(self.tables["run_inputs"]), self.tables["decisions"])


def edition_of(state: ScreenState | None) -> str:
    """It names one set of results. It is empty while there are none."""
    if state is None or "runs" not in state.files:
        return ""
    return digest([state.files.get(name) for name in SHOWN])


def last_files(run_inputs: pl.DataFrame) -> Files:
    last = run_inputs.filter(pl.col("run_id") == pl.col("run_id").last())
    return files_of(last.select("file", "kind", "sha256").rows())


def read_published(store: ScreenStore, earlier: Published | None) -> Published | None:
    """Only the tables that differ from `earlier` are read."""
    while (state := store.state()) and edition_of(state):
        if earlier and earlier.edition == edition_of(state):
            return earlier
        same = {
            name: rows
            for name, rows in (earlier.tables if earlier else {}).items()
            if earlier and earlier.state.files.get(name) == state.files.get(name)
        }
        try:
            rest = {name: store.table(state, name) for name in TABLES if name not in same}
        except InputError:
            # A run that commits meanwhile takes the files away.
            if store.state() == state:
                raise
        else:
            return Published(state, same | rest)
    return None
