"""A screen's tables in memory, with how each partition of each came about."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import polars as pl

from screen_platform.analysis.compact import compacted
from screen_platform.tables import TABLES
from screen_platform.tables.columns import empty
from screen_platform.warehouse.store import Entry, ScreenState


@dataclass(frozen=True)
class Outcome:
    """What a run did about one partition of one asset."""

    action: Literal["computed", "unchanged", "withdrawn", "failed"]
    rows: int = 0
    reason: str | None = None


class Workspace:
    """It starts empty and is never stored, unless it is a `Transaction`."""

    is_stored = False

    def __init__(self, screen: str, folder: Path, run_id: str) -> None:
        self.screen, self.folder, self.run_id = screen, folder, run_id
        self.state = ScreenState(folder=str(folder))
        self.started_at = datetime.now(UTC).replace(tzinfo=None)
        self.outcomes: dict[str, dict[str, Outcome]] = {}
        self._tables: dict[str, pl.DataFrame] = {}
        self._changed: set[str] = set()
        self.released: set[str] = set()

    def stored(self, name: str) -> pl.DataFrame:
        """As the last run left it."""
        return empty(TABLES[name])

    def table(self, name: str) -> pl.DataFrame:
        """A clone, so that the one kept here stays `compacted`."""
        if name not in self._tables:
            self._tables[name] = compacted(self.stored(name))
        return self._tables[name].clone()

    def put(self, name: str, rows: pl.DataFrame) -> None:
        """Rows equal to the stored ones are neither written nor published again."""
        if not rows.clone().equals(self.table(name)):
            self._replace(name, compacted(rows))

    def _replace(self, name: str, rows: pl.DataFrame) -> None:
        self._tables[name] = rows
        self._changed.add(name)

    def release(self, names: Iterable[str]) -> None:
        """No further result needs these, so those that are very long may be left to the disk."""

    def has_changed(self, name: str) -> bool:
        return name in self._changed

    def entries(self, asset: str) -> dict[str, Entry]:
        return self.state.entries.setdefault(asset, {})

    def is_current(self, asset: str, partition: str, fingerprint: str) -> bool:
        """A failure is never current, as its cause may have passed."""
        entry = self.entries(asset).get(partition)
        return entry is not None and entry.fingerprint == fingerprint and entry.failure is None

    def record(
        self,
        asset: str,
        partition: str,
        fingerprint: str,
        *,
        rows: int = 0,
        content: str | None = None,
        failure: str | None = None,
    ) -> None:
        self.entries(asset)[partition] = Entry(
            fingerprint=fingerprint,
            computed_at=self.started_at,
            run_id=self.run_id,
            rows=rows,
            content=content,
            failure=failure,
        )
        self.note(asset, partition, Outcome("failed" if failure else "computed", rows, failure))

    def note(self, asset: str, partition: str, outcome: Outcome) -> None:
        self.outcomes.setdefault(asset, {})[partition] = outcome

    @property
    def has_acted(self) -> bool:
        return any(
            o.action != "unchanged"
            for by_plate in self.outcomes.values()
            for o in by_plate.values()
        )

    def failures(self) -> list[tuple[str, str, str]]:
        """Asset, partition and cause."""
        return [
            (asset, partition, entry.failure)
            for asset, entries in self.state.entries.items()
            for partition, entry in entries.items()
            if entry.failure
        ]
