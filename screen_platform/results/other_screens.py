"""The screens that `other_screens` names, for comparisons."""

from collections.abc import Mapping
from typing import Protocol

import polars as pl

from screen_platform import analyse
from screen_platform.results.graph import shared


class Tables(Protocol):
    def __getitem__(self, name: str) -> pl.DataFrame: ...


@shared
def compared_screens(other_screen_folders: pl.DataFrame) -> Mapping[str, Tables]:
    """By name. Each is analysed from its own files, so it is never out of date."""
    return {name: analyse(folder) for name, folder, _ in other_screen_folders.rows()}
