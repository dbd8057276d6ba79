"""Many tables as one frame of trimmed text, in a few vectorised steps however many they are."""

from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
import polars as pl

from screen_platform.readers.sheets import GAP
from screen_platform.screen.columns import Table

BOOKKEEPING = ["_table", "_file", "_line", "_separator", "_error"]
OVERFLOW = (
    "the row has more cells than the header. "
    "Quote cells that hold the separator, such as a decimal comma, or name the extra column."
)


def stack(
    tables: Sequence[Table], missing: Collection[str], *, empty: str | None = None
) -> pl.DataFrame:
    """Every column and constant of the tables, and the `BOOKKEEPING` columns that place each row.

    An absent column is null. An empty cell, or one of the `missing` placeholders, is `empty`.
    """
    cells = _Cells(tables)
    sheets = [table.block.sheet for table in tables]
    columns = {
        "_table": pl.lit(cells.table),
        "_file": cells.per_table([sheet.file for sheet in sheets]),
        "_line": pl.lit(cells.lines),
        "_separator": cells.per_table([sheet.separator or "" for sheet in sheets]),
        "_error": pl.when(pl.lit(cells.is_overflowing)).then(pl.lit(OVERFLOW)),
    }
    for name in dict.fromkeys(name for t in tables for name in (*t.columns, *t.constants)):
        column = cells.per_table([table.constants.get(name) for table in tables])
        if (text := cells.column(name)) is not None:
            # A measurement keeps its placeholder, which becomes its flag.
            is_empty = text.is_in([""] if name == "_cell" else ["", *missing])
            column = (
                pl.when(is_empty)
                .then(column.fill_null(pl.lit(empty)))
                .otherwise(pl.coalesce(text, column))
            )
        columns[name] = column
    return pl.DataFrame(height=len(cells.table)).with_columns(**columns)


class _Cells:
    """All cells of all blocks in one series. A block that several tables share is split once."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        blocks = list({id(table.block): table.block for table in tables}.values())
        records = pl.Series(
            list(chain.from_iterable(block.records for block in blocks)), dtype=pl.String
        )
        rows = records.str.strip_chars_end(f"{GAP} \t").str.split(GAP)
        widths = rows.list.len().to_numpy().astype(np.int64)
        # The last two stand for a cell that a short row lacks, and for a column that a table lacks.
        self._flat = rows.explode().str.strip_chars().append(pl.Series(["", None]))

        ends = np.cumsum([len(block.records) for block in blocks])
        spans = {
            id(b): np.arange(end - len(b.records), end) for b, end in zip(blocks, ends, strict=True)
        }
        row = np.concatenate([np.arange(0), *(spans[id(table.block)] for table in tables)])
        self._sizes = [len(table.block.records) for table in tables]
        self._starts, self._widths = (np.cumsum(widths) - widths)[row], widths[row]

        self.table = pl.Series(np.repeat(np.arange(len(tables), dtype=np.uint32), self._sizes))
        self.lines = pl.Series(
            np.concatenate([np.arange(0), *(_as_array(block.lines) for block in blocks)])[row]
        )
        # Beside a table in a workbook there may be notes, but in a text file nothing.
        limits = [len(t.block.headers) if t.block.sheet.separator else np.inf for t in tables]
        self.is_overflowing = pl.Series(self._widths > np.repeat(limits, self._sizes))

    def per_table(self, values: list[str | None]) -> pl.Expr:
        if len(set(values)) < 2:
            return pl.lit(next(iter(values), None), pl.String)
        return pl.lit(pl.Series(values, dtype=pl.String).gather(self.table))

    def column(self, name: str) -> pl.Expr | None:
        positions = [table.columns.get(name, []) for table in self._tables]
        parts = [
            self._at(
                np.repeat([at[part] if part < len(at) else -1 for at in positions], self._sizes)
            )
            for part in range(max(map(len, positions)))
        ]
        if len(parts) < 2:
            return next(iter(parts), None)
        is_incomplete = pl.any_horizontal(part == "" for part in parts)
        joined = pl.concat_str(parts, separator="_", ignore_nulls=True)
        return pl.when(is_incomplete).then(pl.lit("")).when(parts[0].is_not_null()).then(joined)

    def _at(self, position: np.ndarray) -> pl.Expr:
        index = np.where(position < self._widths, self._starts + position, len(self._flat) - 2)
        index[position < 0] = len(self._flat) - 1
        return pl.lit(self._flat.gather(index))


def _as_array(lines: Sequence[int]) -> np.ndarray:
    return (
        np.arange(lines.start, lines.stop)
        if isinstance(lines, range)
        else np.array(lines, np.int64)
    )
