"""Print frames as aligned text."""

from datetime import datetime
from typing import Any

import polars as pl

from screen_platform.commands.console import console, plain

MOST_ROWS = 50


def print_rows(title: str, rows: pl.DataFrame, rest: str, most: int = MOST_ROWS) -> None:
    """Columns without a value are left out. `rest` says how to see more than `most` rows."""
    console.print(f"\n{plain(title)}", style="bold")
    columns = [column.head(most) for column in rows if column.null_count() < len(column)]
    texts = [[column.name, *map(_cell, column)] for column in columns]
    for column, cells in zip(columns, texts, strict=True):
        align, width = str.rjust if column.dtype.is_numeric() else str.ljust, max(map(len, cells))
        cells[:] = [align(cell, width) for cell in cells]
    for number, line in enumerate(zip(*texts, strict=True)):
        console.print("  " + "  ".join(line).rstrip(), style=None if number else "dim")
    if rows.height > most:
        console.print(f"  and {rows.height - most:,} more. {rest}", style="dim")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}".removesuffix(".0")
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return "-" if value is None else plain(value).replace("\n", " ")
