"""An export that no reader knows, read as `format` in screen.yaml describes it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from screen_platform.common.problems import InputError, Problem, counted, did_you_mean, listing
from screen_platform.readers.grids import find_grids
from screen_platform.readers.instruments import Export, Format, Read, Skipped, read_as
from screen_platform.readers.instruments.bare_grids import bare_read, wells_in
from screen_platform.readers.instruments.series import kept_apart, time_course
from screen_platform.readers.instruments.shapes import (
    WellsAcross,
    WellsDown,
    cell_at,
    grid_read,
    require_whole_row,
    split_reads,
)
from screen_platform.readers.instruments.times import hours, hours_in, required_hours, unit_of
from screen_platform.readers.numbers import is_mostly_numbers, is_reading
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.text_tables import GAP
from screen_platform.readers.unread import BOOKKEEPING
from screen_platform.screen.parsing.columns import position_of
from screen_platform.settings.base import DescribedFormat

NAME = "format of screen.yaml"
WELL = re.compile(r"([A-Za-z]{1,2})[ :_-]?(\d{1,2}):?")


def read_described(sheet: Sheet, described: DescribedFormat) -> Export | None:
    if described.separator and sheet.separator:
        lines = (record.replace(GAP, sheet.separator) for record in sheet.records)
        mark = None if described.separator == "spaces" else described.separator
        sheet = replace(sheet, records=[GAP.join(line.split(mark)) for line in lines])
    reader = _Reader(sheet, described)
    return read_as(Format(NAME, bool, lambda _: reader.read()), sheet)


def nothing_found(name: str, described: DescribedFormat) -> InputError:
    where = f" after a line with {described.after}" if described.after else ""
    message = (
        f"there are no values in the shape {described.shape}{where}. "
        "Compare the file with format: in screen.yaml."
    )
    return InputError(Problem(message, name))


@dataclass
class _Reader:
    sheet: Sheet
    described: DescribedFormat
    headers: set[int] = field(default_factory=set)
    """Lines in which a label was found to head a column."""
    too_long: set[int] = field(default_factory=set)
    """Lines that go on with numbers after the last well, which the description does not explain."""

    def read(self) -> Iterator[Read | Skipped]:
        rows = self.sheet.rows()
        shape = {"grid": self._grids, "list": self._lists, "across": self._across}
        found = [
            one
            for above, section in self._sections(rows)
            for one in shape[self.described.shape](section, above)
        ]
        yield from kept_apart(map(_Labels(self, rows).apply, found))
        what = "the columns that format: does not name" if self.described.values else ""
        lines = set().union(*(one.lines for one in found))
        yield Skipped(what, sorted(lines - self.too_long))

    def _sections(self, rows: list[Row]) -> Iterator[tuple[list[Row], list[Row]]]:
        """The rows that may hold values, each stretch with the line that opens it."""
        after, until = self.described.after, self.described.until
        starts = [i + 1 for i, row in enumerate(rows) if _has(row, after)] if after else [0]
        for start, end in zip(starts, [*(s - 1 for s in starts[1:]), len(rows)], strict=False):
            start += self.described.skip
            ends = (i for i in range(start, end) if until and _has(rows[i], until))
            yield rows[max(start - 1, 0) : start], rows[start : next(ends, end)]

    def _blocks(
        self, rows: list[Row], above: list[Row], is_data: Callable[[Row], object]
    ) -> Iterator[tuple[Row | None, list[Row]]]:
        """Each run of data with the line above it. After a marker, only the first."""
        header = above[-1] if above else None
        for is_run, group in groupby(rows, key=lambda row: bool(is_data(row))):
            run = list(group)
            if is_run:
                yield header, run
                if self.described.after:
                    return
            header = run[-1]

    def _wells(self) -> Sequence[str]:
        top, left, n_rows, n_columns = self.described.corners or (1, 1, 0, 0)
        wells = wells_in(n_rows, n_columns, top, left)
        by_column = [well for column in range(n_columns) for well in wells[column::n_columns]]
        return wells if self.described.order == "rows" else by_column

    def _values_of(self, row: Row) -> Row:
        return Row(row.line, row.cells[(self.described.first_column or 1) - 1 :])

    def _is_values(self, row: Row, fewest: int) -> bool:
        cells = list(filter(None, self._values_of(row).cells))
        return len(cells) >= fewest and is_mostly_numbers(cells, share=0.5)

    def _mismatch(self, found: str, line: int) -> InputError:
        message = (
            f"format: in screen.yaml gives the wells {self.described.wells}, but here are {found}. "
            "Correct wells, skip or first_column, or export the file again."
        )
        return InputError(Problem(message, self.sheet.file, line))

    def _note_rest(self, rows: list[Row], end: int) -> None:
        self.too_long |= {line for line, cells in rows if any(map(is_reading, cells[end:]))}

    def _grids(self, rows: list[Row], above: list[Row]) -> Iterator[Read]:
        if not self.described.corners:
            grids = find_grids(self.sheet, rows)[: 1 if self.described.after else None]
            for labelled in grids:
                self._note_rest(labelled.rows, labelled.end)
            found = (grid_read(grid, "") for grid in grids)
            yield from (one for one in found if is_mostly_numbers(one.values))
            return
        top, left, n_rows, width = self.described.corners
        for _, run in self._blocks(rows, above, lambda row: self._is_values(row, min(width, 2))):
            # Grids may follow each other with nothing but an empty line between them.
            for _, part in groupby(enumerate(run), key=lambda pair: pair[1].line - pair[0]):
                grid = [self._values_of(row) for _, row in part]
                packed = [Row(line, list(filter(None, cells))) for line, cells in grid]
                # Where every well has a value, empty cells are padding.
                grid = packed if all(len(row.cells) == width for row in packed) else grid
                widest = max(len(row.cells) for row in grid)
                has_more = any(is_reading(cell_at(row.cells, width)) for row in grid)
                is_too_wide = has_more and not self.described.first_column
                is_cut = len(grid[-1].cells) < width and self.sheet.ends_at(grid[-1].line)
                if len(grid) != n_rows or widest < width or is_too_wide or is_cut:
                    shape = f"{counted(len(grid), 'line')} of {counted(widest, 'cell')}"
                    raise self._mismatch(shape, grid[0].line)
                self._note_rest(grid, width)
                yield bare_read(grid, "", width, top, left)

    def _across(self, rows: list[Row], above: list[Row]) -> Iterator[Read]:
        wells, start = self._wells(), (self.described.first_column or 1) - 1
        across = WellsAcross(list(range(start, start + len(wells))), list(wells))
        for header, run in self._blocks(rows, above, lambda row: self._is_values(row, 2)):
            if not wells and header and (named := WellsAcross.of(header.cells)).wells:
                across = named
                require_whole_row(self.sheet, header.cells, run)
            self._note_rest(run, max(across.positions, default=0) + 1)
            for row in run if across.wells else ():
                n_cells = sum(map(bool, row.cells[start:]))
                if wells and (len(row.cells) - start < len(wells) or n_cells > len(wells)):
                    raise self._mismatch(counted(n_cells, "value"), row.line)
                labels = row.cells[: across.positions[0]]
                at = self._position(self.described.time, header, is_needed=False)
                step = next(filter(None, labels), "") if at is None else cell_at(labels, at)
                yield self._at_step(across.read(row, ""), step, header, at)

    def _at_step(self, one: Read, step: str, header: Row | None, at: int | None) -> Read:
        """What stands before a line or above a column is its time, or else its name."""
        unit = self.described.time_unit or unit_of(cell_at(header.cells, at) if header else "")
        time_h = hours(step, unit)
        return replace(one, readout=step) if time_h is None else replace(one, time_h=time_h)

    def _position(self, column: str | None, header: Row | None, *, is_needed: bool) -> int | None:
        names = header.cells if header else []
        if column and column.isdecimal() and int(column) > 0:
            return int(column) - 1
        at = position_of(column, names) if column else None
        if header and at is not None:
            self.headers.add(header.line)
        if column and at is None and is_needed:
            message = (
                f"format: in screen.yaml names the column {column}, but the header has "
                f"{listing(list(filter(None, names))) or 'none'}.{did_you_mean(column, names)}"
            )
            raise InputError(Problem(message, self.sheet.file, header.line if header else None))
        return at

    def _lists(self, rows: list[Row], above: list[Row]) -> Iterator[Read]:
        described, well_at = self.described, None
        if described.well:
            headers = (self._position(described.well, r, is_needed=False) for r in above + rows)
            if (well_at := next((at for at in headers if at is not None), None)) is None:
                return

        def is_data(row: Row) -> object:
            if well_at is None:
                return self._is_values(row, 1)
            return WELL.fullmatch(cell_at(row.cells, well_at))

        for header, run in self._blocks(rows, above, is_data):
            yield from self._list(header, run, well_at)

    def _list(self, header: Row | None, rows: list[Row], well_at: int | None) -> Iterator[Read]:
        described, width = self.described, max(len(row.cells) for row in rows)
        # A title or a marker is narrower than a header.
        if header and sum(map(bool, header.cells)) <= max(1, width // 2) and width > 1:
            header = None
        names = [*(header.cells if header else []), *[""] * width][:width]
        table = WellsDown(self.sheet, names, rows)
        if well_at is not None:
            wells = [WELL.sub(r"\1\2", well) for well in table.columns[well_at]]
        elif len(wells := list(self._wells())) != len(rows):
            raise self._mismatch(counted(len(rows), "line"), rows[0].line)
        plate_at, readout_at, time_at = (
            self._position(column, header, is_needed=False)
            for column in (described.plate, described.readout, described.time)
        )
        chosen = [self._position(c, header, is_needed=True) or 0 for c in described.values] or [
            at
            for at in range((described.first_column or 1) - 1, width)
            if at not in (well_at, plate_at, readout_at, time_at)
            and is_mostly_numbers(table.columns[at])
            and not BOOKKEEPING.fullmatch(names[at])
        ]
        plates, readouts, times = (
            table.columns[at] if at is not None and at < width else [""] * len(rows)
            for at in (plate_at, readout_at, time_at)
        )
        unit = described.time_unit or unit_of(cell_at(names, time_at))
        for at in (at for at in chosen if at < width):
            name = names[at] or (f"column {at + 1}" if len(chosen) > 1 else "")
            listed = Read("", wells, table.columns[at], table.lines, described={"time": times})
            keys = list(zip(plates, readouts, strict=True))
            for (plate, readout), part in split_reads(iter([listed]), keys):
                one = replace(part, plate=plate, described={})
                if readout:
                    one = replace(one, readout=f"{readout} {name}" if len(chosen) > 1 else readout)
                elif time_at is None:
                    one = self._at_step(one, name, None, None)
                else:
                    one = replace(one, readout=name)
                if time_at is None:
                    yield one
                else:
                    own = hours_in(part.described["time"], unit, self.sheet, one.lines)
                    is_one_time = len(set(own)) == 1
                    yield from (
                        [replace(one, time_h=own[0])] if is_one_time else time_course(one, own)
                    )


class _Labels:
    """What the lines above a block say of its plate, readout and time."""

    def __init__(self, reader: _Reader, rows: list[Row]) -> None:
        self._reader = reader
        described = reader.described
        rows = [row for row in rows if row.line not in reader.headers]
        self._stated = {
            key: [(row.line, _after(row, label)) for row in rows if _has(row, label)]
            for key in ("plate", "readout", "time")
            if (label := getattr(described, key)) and not label.isdecimal()
        }
        if described.heading:
            filled = ((row.line, list(dict.fromkeys(filter(None, row.cells)))) for row in rows)
            self._stated[described.heading] = [(n, c[0]) for n, c in filled if len(c) == 1]

    def _latest(self, key: str, line: int) -> tuple[int, str]:
        stated = self._stated.get(key, [])
        index = bisect_left(stated, (line, ""))
        return stated[index - 1] if index else (0, "")

    def apply(self, one: Read) -> Read:
        """A column of the block goes before a line above it."""
        described, line = self._reader.described, one.lines[0]
        if one.time_h is None:
            at, time = self._latest("time", line)
            if time:
                unit = described.time_unit or unit_of(described.time or "")
                one = replace(one, time_h=required_hours(time, unit, self._reader.sheet, at))
        label = self._latest("readout", line)[1]
        readout = " ".join(filter(None, (label, one.readout))) or "value"
        return replace(one, readout=readout, plate=one.plate or self._latest("plate", line)[1])


def _has(row: Row, text: str) -> bool:
    return text.casefold() in " ".join(row.cells).casefold()


def _after(row: Row, label: str) -> str:
    """The rest of the cell that holds the label, or else the next cell."""
    text = GAP.join(row.cells)
    match = re.search(re.escape(label).replace(r"\ ", r"\s+") + rf"[\s:=]*([^{GAP}]*)", text, re.I)
    return match[1] if match else ""
