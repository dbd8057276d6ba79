"""Read many screens from the store. The warehouse would not do: a SQL client may have it locked."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from screen_platform.common.stamps import until_changed
from screen_platform.tables import TABLES
from screen_platform.tables.columns import empty
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.store import ScreenState, ScreenStore

SMALL_TABLES = ["screen_record", "plate_status", "plate_qc", "plate_dates", "problems"]


@dataclass(frozen=True)
class Glance:
    """The little of a screen that is kept in memory, for every screen."""

    store: ScreenStore
    state: ScreenState
    """Without its entries."""
    tables: dict[str, pl.DataFrame]
    last_run: str | None
    n_doubtful_curves: int


@until_changed
def _glance(state_file: Path) -> Glance:
    store = ScreenStore(Home(state_file.parents[3]), state_file.parent.name)
    state = store.state() or ScreenState(folder="")
    state.entries, state.checksums = {}, {}
    last_run = store.table(state, "runs")["started_at"].dt.to_string("%FT%TZ").last()
    curves = store.table(state, "dose_response_metrics")
    return Glance(
        store,
        state,
        {name: store.table(state, name) for name in SMALL_TABLES},
        None if last_run is None else str(last_run),
        int(curves["needs_review"].sum()),
    )


def glance_at(store: ScreenStore) -> Glance:
    """Raises InputError if a file of the store is damaged, or a run has just replaced it."""
    return _glance(state_file(store))


def state_file(store: ScreenStore) -> Path:
    return store.path / "state.json"


def stacked(name: str, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Several screens' rows of a table, without their annotations."""
    columns = list(TABLES[name].columns)
    return pl.concat([empty(TABLES[name]), *(part.select(columns) for part in parts)])
