"""CSV in which text stays text when a spreadsheet opens it."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

# What a spreadsheet would run. A lone sign and a plain negative number are not among it.
FORMULA = re.compile(r"[@\t\r]|=(?!\Z)|[+-](?![\d.]*$)")


def as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def guarded(rows: "pl.DataFrame") -> "pl.DataFrame":
    """With an apostrophe before each text that would be taken for a formula."""
    import polars as pl

    for column in rows.select(pl.col(pl.String)):
        suspects = column.filter(column.str.contains(r"^[^\w]")).unique()
        if changes := {text: as_text(text) for text in suspects if FORMULA.match(text)}:
            rows = rows.with_columns(column.replace(changes))
    return rows.rename(as_text)


def write_csv(rows: "pl.DataFrame", to: Path | IO[bytes]) -> None:
    """A list becomes one cell, with semicolons between its items."""
    import polars as pl

    items = pl.element().cast(pl.String).fill_null("")
    lists = [c.list.eval(items).list.join(";") for c in rows if c.dtype == pl.List]
    rows = guarded(rows.with_columns(lists))
    if isinstance(to, Path):
        rows.write_csv(to, include_bom=True)
    else:
        # Polars would report a pipe that `head` has closed as a failure of the disk.
        to.write(rows.write_csv(include_bom=needs_mark(to)).encode())


def needs_mark(to: IO[Any]) -> bool:
    """Excel reads a file as UTF-8 only after a byte order mark, which a program at the end of a
    pipe would take for text."""
    with suppress(OSError):
        status = os.fstat(to.fileno())
        return stat.S_ISREG(status.st_mode) and status.st_size == 0
    return False
