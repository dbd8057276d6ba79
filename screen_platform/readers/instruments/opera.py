"""PerkinElmer Opera (Acapella): a grid per parameter, or a table."""

from collections.abc import Iterator
from dataclasses import replace

from screen_platform.readers.grids import cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WellsDown,
    blank_read,
    first_cell,
    grid_read,
    require_whole_grid,
    stated,
)
from screen_platform.readers.sheets import Sheet

TALLY = "number of analyzed image fields"


def recognises(glimpse: str) -> bool:
    return "barcode:" in glimpse and "\nmeasurement:" in glimpse


def read(sheet: Sheet) -> Iterator[Read]:
    rows = sheet.rows()
    plate = ""
    start = next((i for i, row in enumerate(rows) if first_cell(row.cells) == "row"), None)
    grids = find_grids(sheet, rows) if start is None else []
    for grid in grids:
        details = stated(grid.above)
        plate, parameter = details.get("barcode", plate), details.get("parameter", "value")
        yield grid_read(grid, parameter, plate=plate, is_calculated=parameter.lower() == TALLY)
    if grids:
        require_whole_grid(sheet, rows, grids[-1])
    if first_cell(rows[-1].cells).startswith("parameter"):
        raise cut_short(sheet)
    if start is not None:
        table = WellsDown(sheet, rows[start].cells, rows[start + 1 :])
        if wells := table.wells(["row"], ["column"]):
            plate = stated(rows[:start]).get("barcode", "")
            for one in table.reads(wells, {"row", "column"}, blank_read(plate=plate)):
                yield replace(one, is_calculated=one.readout.lower() == TALLY)


FORMAT = Format("Opera", recognises, read)
