"""What the long-table reader and the grid reader both produce."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from screen_platform.readers.sheets import Sheet


@dataclass
class Block:
    """One table or grid of a sheet, as columns of text. A grid's are its wells and its cells."""

    sheet: Sheet
    headers: list[str]
    columns: list[Sequence[str]]
    lines: Sequence[int]
    details: dict[str, str] = field(default_factory=dict)
    """The `key: value` lines above it."""
    overflowing_lines: set[int] = field(default_factory=set)
    """Rows with more cells than the header."""
    is_grid: bool = False
    corner: str | None = None
    heading: str | None = None
    """The line of text right above a grid."""


def filled_cells(row: Sequence[str]) -> list[str]:
    """Without repeats, as a merged title fills every cell that it covers."""
    return list(dict.fromkeys(filter(None, map(str.strip, row))))


def read_details(rows: Sequence[Sequence[str]]) -> dict[str, str]:
    """`Barcode: X` in one cell, or in two."""
    details = {}
    for cells in filter(None, map(filled_cells, rows)):
        pair = re.split(r"\s*[:=]\s*", cells[0], maxsplit=1) if len(cells) == 1 else cells
        if len(pair) == 2 and pair[1]:
            details[pair[0].rstrip(": ")] = pair[1]
    return details
