"""Tecan Magellan: grids or a well list, with the method's settings underneath."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from screen_platform.readers.grids import find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WELL,
    WellsDown,
    blank_read,
    cell_at,
    grid_read,
    position_in,
    require_whole_grid,
    split_reads,
    stated,
)
from screen_platform.readers.instruments.times import hours
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet

WELLS = "well positions"
PLATES = ("barcode", "plate")
LAYOUT = {"replicate info", "original concentrations", "dilution factors"}


def recognises(glimpse: str) -> bool:
    return WELLS in glimpse or "date of measurement" in glimpse


def read(sheet: Sheet) -> Iterator[Read]:
    rows = sheet.rows()
    barcode = stated(rows[-60:]).get("barcode", "")
    for one in list(_list(sheet, rows)) or _grids(sheet, rows):
        names = (sheet.title,) if sheet.title else ()
        yield replace(one, plate=one.plate or barcode, also_called=names)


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
