"""What the report and the workbook are made from."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from screen_platform.settings import Settings
from screen_platform.tables import TABLES
from screen_platform.tables.columns import empty

T = TypeVar("T")


@dataclass(frozen=True)
class Delivery:
    screen: str
    settings: Settings
    """Those that the tables were computed with."""
    tables: Mapping[str, pl.DataFrame]
    """This screen's rows of every table in `screen_platform.tables` but result_status. Any may be
    empty; `runs` and `run_inputs` hold the latest run only."""
    outdated_because: str | None = None
    """Set when the input can no longer be read, so that the tables are from an earlier one."""
    cache: Path | None = None
    """A folder in which what is slow to draw may be kept. It need not exist yet."""
    made: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """By `once_a_delivery`."""

    def has(self, name: str) -> bool:
        return name in self.tables and self.tables[name].height > 0

    def rows(self, name: str) -> pl.DataFrame:
        """A table that was not delivered has no rows."""
        return self.tables[name] if name in self.tables else empty(TABLES[name])

    def with_tables(self, **tables: pl.DataFrame) -> "Delivery":
        """These in place of its own. The others are still read only when they are asked for."""
        others: Any = self.tables
        return replace(self, tables=ChainMap(tables, others))


def once_a_delivery(make: Callable[[Delivery], T]) -> Callable[[Delivery], T]:
    """For what is small, slow to make, and asked for again. Do not alter what it returns."""

    @wraps(make)
    def kept(delivery: Delivery) -> T:
        if make not in delivery.made:
            delivery.made[make] = make(delivery)
        made: T = delivery.made[make]
        return made

    return kept
