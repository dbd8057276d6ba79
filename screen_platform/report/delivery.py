"""What the report and the workbook are made from."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from screen_platform.screen.settings import Settings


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
