"""Tecan Magellan: grids or a well list, with the method's settings underneath."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from screen_platform.common.problems import InputError, Problem, counted
from screen_platform.readers.grids import cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WELL,
    WellsAcross,
    WellsDown,
    blank_read,
    cell_at,
    first_cell,
    grid_read,
    position_in,
    require_whole_grid,
    require_whole_row,
    split_reads,
    stated,
)
from screen_platform.readers.instruments.times import hours, required_hours
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet

WELLS = "well positions"
CYCLE = re.compile(r"(?i):\d\d:\d\d(?: [ap]m)? / (\d+(?:[.,]\d+)?) ?(sec|s|min|ms)\b")
"""Of a line such as `Monday, May 4, 2026: 16:27:40 / 900 sec / 37.2°C`."""
PLATES = ("barcode", "plate")
LAYOUT = {"replicate info", "original concentrations", "dilution factors"}


def recognises(glimpse: str) -> bool:
    return WELLS in glimpse or "date of measurement" in glimpse or bool(CYCLE.search(glimpse))


def read(sheet: Sheet) -> Iterator[Read]:
    rows = sheet.rows()
    barcode = stated(rows[-60:]).get("barcode", "")
    for one in _first_found(sheet, rows):
        names = (sheet.title,) if sheet.title else ()
        yield replace(one, plate=one.plate or barcode, also_called=names)


def _first_found(sheet: Sheet, rows: list[Row]) -> list[Read]:
    layouts = (list(layout(sheet, rows)) for layout in (_cycles_above, _list, _across, _grids))
    return next(filter(None, layouts), [])


def _cycles_above(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    """A line for each cycle, and below them each well's name, followed by a value per cycle."""
    cycles = [(row, match) for row in rows if (match := CYCLE.search(",".join(row.cells[:4])))]
    times = [required_hours(match[1], match[2], sheet, row.line) for row, match in cycles]
    wells, values, lines = [], [], []
    for line, cells in rows if times else ():
        starts = [i for i, cell in enumerate(cells) if cell[:1].isalpha() and WELL.fullmatch(cell)]
        for start, end in zip(starts, [*starts[1:], len(cells)], strict=False):
            own = cells[start + 1 : end]
            if any(own[len(times) : len(times) + 1]) or not is_mostly_numbers(own or ["0"]):
                message = (
                    f"well {cells[start]} should be followed by {counted(len(times), 'value')}, "
                    "one for each time listed above. Export one label at a time."
                )
                raise InputError(Problem(message, sheet.file, line))
            if len(own) < len(times) and sheet.ends_mid_line and sheet.ends_at(line):
                raise cut_short(sheet)
            wells.append(cells[start])
            values.append((own + [""] * len(times))[: len(times)])
            lines.append(line)
    for time_h, column in zip(times, zip(*values, strict=True), strict=False):
        yield Read("value", wells, column, lines, time_h=time_h)


def _across(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    """A column for each well. The labels are listed above, and each one's times start again."""
    if not rows or first_cell(rows[0].cells) != WELLS:
        return
    start = next((i for i, r in enumerate(rows[:20]) if len(WellsAcross.of(r.cells).wells) > 1), 0)
    across = WellsAcross.of(rows[start].cells)
    timed = [(row, h) for row in rows[start + 1 :] if (h := hours(row.cells[0])) is not None]
    labels = [row.cells[0] for row in rows[1:start]] or ["value"]
    numbers = list(accumulate(b <= a for (_, a), (_, b) in pairwise([(rows[0], -1.0), *timed])))
    if start and numbers and numbers[-1] + 1 == len(labels):
        require_whole_row(sheet, rows[start].cells, [row for row, _ in timed])
        for (row, time_h), number in zip(timed, numbers, strict=True):
            yield across.read(row, labels[number], time_h=time_h)


def _grids(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    grids = find_grids(sheet, rows)
    title = "value"
    for grid in grids:
        # A time course has a line such as `600s` between the title and each grid.
        texts = [cell for row in grid.above[-3:] for cell in row.cells if cell]
        time_h = next((time for time in map(hours, texts) if time is not None), None)
        titles = [t for t in texts if hours(t) is None and "°" not in t and ":" not in t]
        title = titles[-1] if titles else title
        found = grid_read(grid, title, time_h=time_h)
        if is_mostly_numbers(found.values) and title.lower() not in LAYOUT:
            yield found
    if grids:
        require_whole_grid(sheet, rows, grids[-1])


def _list(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    start = next(
        (i for i, row in enumerate(rows) if position_in(row.cells, WELLS) is not None), None
    )
    if start is None:
        return
    header, body = rows[start].cells, rows[start + 1 :]
    at = position_in(header, WELLS) or 0
    wells = [row for row in body if WELL.fullmatch(cell_at(row.cells, at))]
    if not wells:
        return
    times = {
        position: time_h
        for row in body[: body.index(wells[0])]
        for position, cell in enumerate(row.cells)
        if (time_h := hours(cell)) is not None
    }
    # Only the first column of a time course has a title.
    titles = _filled_on(header + [""] * max(times, default=0))
    width = max(len(header), max(times, default=0) + 1)
    table = WellsDown(sheet, [*header, *[""] * (width - len(header))], wells)
    ignored = {WELLS, *PLATES, *LAYOUT, *(titles[position].lower() for position in times)}
    reads = [
        *table.reads(table.columns[at], ignored, blank_read()),
        *(
            Read(
                titles[position], table.columns[at], table.columns[position], table.lines, time_h=h
            )
            for position, h in times.items()
        ),
    ]
    # The plate is not filled in on every row.
    named = table.column(*PLATES) or [""] * len(wells)
    plates = _filled_on([next(filter(None, named), ""), *named])
    for plate, one in split_reads(iter(reads), plates[1:]):
        yield replace(one, plate=plate)


def _filled_on(cells: list[str]) -> list[str]:
    """An empty cell repeats the one before it."""
    return list(accumulate(cells, _later))


def _later(earlier: str, later: str) -> str:
    return later or earlier


FORMAT = Format("Tecan Magellan", recognises, read)
