"""The ways in which exports lay out wells: as a grid, across a line, or down a column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest
from typing import Any

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.grids import Grid, cut_short
from screen_platform.readers.instruments.interface import Read
from screen_platform.readers.instruments.series import part_of
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.text_tables import GAP

WELL = re.compile(r"[A-Za-z]{1,2} ?\d{1,2}")


def first_cell(cells: Sequence[str]) -> str:
    """The first that is filled, in lower case and without a closing colon."""
    return next(filter(None, cells), "").lower().rstrip(": ")


def cell_at(cells: Sequence[str], position: int | None) -> str:
    return cells[position] if position is not None and position < len(cells) else ""


def position_in(header: Sequence[str], *names: str) -> int | None:
    """Of the first of these lower-case names that the header has."""
    spelled = [cell.lower() for cell in header]
    return next((spelled.index(name) for name in names if name in spelled), None)


def without_margin(rows: list[Row]) -> list[Row]:
    """An export that was pasted into a sheet may start in any column."""
    if not rows or any(row.cells[0] for row in rows):
        return rows
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(line, cells[margin:]) for line, cells in rows]


def stated(rows: Sequence[Row]) -> dict[str, str]:
    """`Key: value` in any cell, and a row's first cell with the next. Keys are in lower case."""
    details: dict[str, str] = {}
    for row in rows:
        filled = list(filter(None, row.cells))
        pairs = [cell.split(":", 1) for cell in filled if ":" in cell]
        if len(filled) > 1 and ":" not in filled[0].rstrip(":"):
            pairs.append(filled[:2])
        details |= {key.lower().rstrip(": "): value.strip() for key, value in pairs}
    return details


def grid_read(grid: Grid, readout: str, **identity: Any) -> Read:
    return Read(readout, *grid.unfold(), lacks_last_rows=grid.lacks_last_rows, **identity)


def require_whole_grid(sheet: Sheet, rows: Sequence[Row], grid: Grid) -> None:
    """For instruments that print every row of a plate: text must not end inside a line of a grid.

    Whether one that ends between two rows is whole, only its plate map can tell.
    """
    if not sheet.separator:
        return
    after = [row for row in rows[-3:] if row.line > grid.rows[-1].line]
    if grid.lacks_last_rows and len(after) == 1 and sheet.ends_mid_line:
        raise cut_short(sheet)
    # The numbers of a further grid, with no row under them.
    if after and after[-1].cells[grid.side + 1 : grid.side + 3] in (["1", "2"], ["01", "02"]):
        raise cut_short(sheet)


def require_whole_row(sheet: Sheet, header: Sequence[str], rows: Sequence[Row]) -> None:
    """A table under this header must not end in half a row."""
    width = max((i for i, cell in enumerate(header, 1) if cell), default=0)
    if not sheet.separator or not rows:
        return
    is_last_short = sheet.ends_mid_line and sheet.records[-1].count(GAP) + 1 < width
    if is_last_short and rows[-1].line >= sheet.lines[-1] - 1:
        raise cut_short(sheet)
    if len(rows) > 1 and len(rows[-1].cells) < width <= min(len(r.cells) for r in rows[:-1]):
        raise cut_short(sheet, rows[-1].line)


@dataclass(frozen=True)
class WellsAcross:
    """A header that names a well in each column. Every line under it is one read."""

    positions: list[int]
    wells: list[str]

    @classmethod
    def of(cls, header: Sequence[str]) -> "WellsAcross":
        positions = [i for i, cell in enumerate(header) if WELL.fullmatch(cell)]
        return cls(positions, [header[i] for i in positions])

    def read(self, row: Row, readout: str, **identity: Any) -> Read:
        cells = row.cells + [""] * (self.positions[-1] + 1 - len(row.cells))
        values = [cells[i] for i in self.positions]
        return Read(readout, self.wells, values, [row.line] * len(values), **identity)


def rows_of_wells(rows: Sequence[Row], position: int) -> list[Row]:
    """The first rows, as long as they have a well at this position."""
    return list(takewhile(lambda row: WELL.fullmatch(cell_at(row.cells, position)), rows))


class WellsDown:
    """A table with a line per well, as columns."""

    def __init__(self, sheet: Sheet, header: Sequence[str], rows: Sequence[Row]) -> None:
        require_whole_row(sheet, header, rows)
        if sheet.separator and (
            wide := next((r for r in rows if any(r.cells[len(header) :])), None)
        ):
            message = "the row has more cells than the header. Export the file again."
            raise InputError(Problem(message, sheet.file, wide.line))
        self.header = header
        self.lines = [row.line for row in rows]
        self.columns: list[Sequence[str]] = list(
            zip_longest(*(r.cells for r in rows), fillvalue="")
        )
        self.columns += [[""] * len(rows)] * (len(header) - len(self.columns))
        self._named = dict(reversed([*zip(map(str.lower, header), self.columns, strict=False)]))

    def column(self, *names: str) -> Sequence[str] | None:
        """The first of these lower-case names that the table has."""
        return next((self._named[name] for name in names if name in self._named), None)

    def wells(self, row_names: Sequence[str], column_names: Sequence[str]) -> list[str] | None:
        """From a column of rows, as letters or as numbers from 1, and one of columns."""
        rows, columns = self.column(*row_names), self.column(*column_names)
        if rows is None or columns is None:
            return None
        return [
            f"r{row}c{column}" if row[:1].isdigit() else row + column
            for row, column in zip(rows, columns, strict=True)
        ]

    def reads(self, wells: Sequence[str], ignored: set[str], like: Read) -> Iterator[Read]:
        """A read per column of numbers. Columns of text describe the wells.

        `like` gives what the reads share, and the descriptions that are already known.
        """
        others = [
            (name, cells)
            for name, cells in zip(self.header, self.columns, strict=False)
            if name and name.lower() not in ignored and any(cells)
        ]
        measured = [(name, cells) for name, cells in others if is_mostly_numbers(cells)]
        texts = {name: cells for name, cells in others if name not in dict(measured)}
        like = replace(like, wells=wells, lines=self.lines, described={**texts, **like.described})
        return (replace(like, readout=name, values=cells) for name, cells in measured)


def blank_read(**identity: Any) -> Read:
    return Read("", [], [], [], **identity)


def split_reads(reads: Iterator[Read], keys: Sequence[Any]) -> Iterator[tuple[Any, Read]]:
    """Each read cut into one per key, such as the plate or time that each line states."""
    groups: dict[Any, list[int]] = {}
    for index, key in enumerate(keys):
        groups.setdefault(key, []).append(index)
    for read in reads:
        for key, at in groups.items():
            yield key, part_of(read, at) if len(groups) > 1 else read
