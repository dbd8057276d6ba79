"""Data platform for a high-throughput screening facility."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from screen_platform.api import Analysis


def analyse(folder: str | os.PathLike[str]) -> "Analysis":
    """Read a screen folder. `analyse(folder)["hits"]` is a Polars frame; nothing is written."""
    from screen_platform.api import Analysis

    return Analysis(folder)
