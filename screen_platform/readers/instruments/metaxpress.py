"""Molecular Devices MetaXpress: a few lines about the plate, then a line per well or site."""

import re
from collections.abc import Iterator
from dataclasses import replace

from screen_platform.readers.grids import find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WELL,
    WellsDown,
    blank_read,
    cell_at,
    first_cell,
    grid_read,
    position_in,
    require_whole_grid,
    split_reads,
    stated,
)
from screen_platform.readers.sheets import Row, Sheet

NAMES = ("barcode", "plate name", "plate id")
WELLS = ("well name", "well")
IDENTIFIERS = {*NAMES, *WELLS, "site id", "measurement set id", "run settings id", "time point"}


def recognises(glimpse: str) -> bool:
    is_log = "measurement set id" in glimpse or "[plate info]" in glimpse
    return is_log or ("acquisition user" in glimpse and "plate id" in glimpse)


def read(sheet: Sheet) -> Iterator[Read]:
    rows = sheet.rows()
    # Logs in Axon Text Format state `Barcode [Plate Info]=...`.
    rows = [
        Row(line, re.split(r" ?\[Plate Info\]=", cells[0]))
        if "Info]=" in cells[0]
        else Row(line, cells)
        for line, cells in rows
    ]
    key = next((first_cell(r.cells) for r in rows if first_cell(r.cells) in ("atf", *NAMES)), None)
    starts = [i for i, row in enumerate(rows) if first_cell(row.cells) == key][1:]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        yield from _section(sheet, rows[start:end])


def _section(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    below_header = (i for i in range(1, len(rows)) if _is_header(rows[i - 1].cells))
    first = next((i for i in below_header if any(map(WELL.fullmatch, rows[i].cells[:4]))), None)
    details = stated(rows[: first - 1 if first else 12])
    plate, *others = [details[name] for name in NAMES if details.get(name)] or [""]
    like = blank_read(plate=plate, also_called=tuple(others))
    measurement = details.get("measurement") or sheet.title or "value"
    if not first:
        for grid in find_grids(sheet, rows):
            measurement = stated(grid.above).get("measurement", measurement)
            yield grid_read(grid, measurement, plate=plate, also_called=like.also_called)
            require_whole_grid(sheet, rows, grid)
        return
    header = rows[first - 1].cells
    table = WellsDown(sheet, header, rows[first:])
    wells = table.column(*WELLS) or table.columns[0]
    if _is_numbered(header):
        yield from _numbered(table, replace(like, readout=measurement), rows[: first - 1])
        return
    if sites := table.column("site id"):
        like = replace(like, described={"field": sites})
    points = table.column("time point") or [""] * len(wells)
    plates = ([plate] * len(wells) if plate else table.column(*NAMES)) or [""] * len(wells)
    keys, has_points = list(zip(plates, points, strict=True)), len(set(points)) > 1
    for (plate, point), one in split_reads(table.reads(wells, IDENTIFIERS, like), keys):
        readout = f"{one.readout}, time point {point}" if has_points else one.readout
        yield replace(one, plate=plate, readout=readout)


def _is_numbered(header: list[str]) -> bool:
    return any(header[1:]) and all(cell.isdigit() for cell in header[1:] if cell)


def _is_header(cells: list[str]) -> bool:
    is_numbered = _is_numbered(cells) and first_cell(cells) not in NAMES
    return is_numbered or position_in(cells, *WELLS) is not None


def _numbered(table: WellsDown, like: Read, above: list[Row]) -> Iterator[Read]:
    """Columns are plates if each has a name of its own, and sites if the corner says so."""
    filled = [i for i, cells in enumerate(table.columns) if i and any(cells)]
    named = {first_cell(row.cells): row.cells for row in above}
    like = replace(like, wells=table.columns[0], lines=table.lines)
    listed = ([cell_at(named.get(name, []), i) for i in filled] for name in NAMES)
    plates = next((names for names in listed if len(set(names) - {""}) == len(filled) > 1), None)
    for index, position in enumerate(filled):
        one, number = replace(like, values=table.columns[position]), cell_at(table.header, position)
        if plates:
            yield replace(one, plate=plates[index], also_called=())
        elif len(filled) == 1:
            yield one
        elif "site" in table.header[0].lower():
            yield replace(one, described={"field": [number] * len(one.wells)})
        else:
            yield replace(one, readout=f"{like.readout}, column {number}")


FORMAT = Format("MetaXpress", recognises, read)
