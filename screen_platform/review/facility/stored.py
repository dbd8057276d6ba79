"""Read many screens from the store. The warehouse would not do: a SQL client may have it locked."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from screen_platform.tables import TABLES
from screen_platform.tables.columns import empty
from screen_platform.warehouse.store import ScreenState, ScreenStore, until_committed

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


@until_committed
def glance_at(store: ScreenStore) -> Glance:
    """Raises InputError if a file of the store is damaged, or a run has just replaced it."""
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


def stacked(name: str, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Several screens' rows of a table, without their annotations."""
    columns = list(TABLES[name].columns)
    return pl.concat([empty(TABLES[name]), *(part.select(columns) for part in parts)])
