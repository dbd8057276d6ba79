"""Molecular Devices MetaXpress: a few lines about the plate, then a line per well, site or cell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from screen_platform.common.problems import Problem
from screen_platform.readers.grids import find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.metaxpress_lists import (
    NAMES,
    WELLS,
    given,
    latest_sets,
    read_list,
)
from screen_platform.readers.instruments.shapes import (
    WELL,
    WellsDown,
    cell_at,
    first_cell,
    grid_read,
    position_in,
    require_whole_grid,
    stated,
)
from screen_platform.readers.sheets import Row, Sheet

PLATE_INFO = re.compile(r" ?\[Plate Info\]=")
"""Logs in Axon Text Format state `Barcode [Plate Info]=...`."""


def recognises(glimpse: str) -> bool:
    is_log = "measurement set id" in glimpse or "[plate info]" in glimpse
    return is_log or ("acquisition user" in glimpse and "plate id" in glimpse)


def read(sheet: Sheet) -> Iterator[Read | Problem]:
    rows = [
        Row(line, PLATE_INFO.split(cells[0]) if "Info]=" in cells[0] else cells)
        for line, cells in sheet.rows()
    ]
    # Whatever starts the file's first plate starts each of the others.
    keys = [first_cell(row.cells) for row in rows]
    key = next((key for key in keys if key in ("atf", *NAMES, *WELLS)), None)
    starts = [i for i, own in enumerate(keys) if own == key][1:]
    reads = [
        found
        for start, end in zip([0, *starts], [*starts, len(rows)], strict=True)
        for found in _section(sheet, rows[start:end])
    ]
    return latest_sets(_told_apart(reads), sheet)


def _section(sheet: Sheet, rows: list[Row]) -> Iterator[tuple[str, Read]]:
    """Each read with its measurement set, if the file gives one."""
    below_header = (i for i in range(1, len(rows)) if _is_header(rows[i - 1].cells, rows[i].cells))
    first = next(below_header, None)
    details = stated(rows[: first - 1 if first else 12])
    names = [name for key in NAMES if (name := given(details.get(key, "")))]
    measurement = details.get("measurement") or sheet.title or "value"
    if not first:
        plate, *others = names or [""]
        for grid in find_grids(sheet, rows):
            measurement = stated(grid.above).get("measurement", measurement)
            yield "", grid_read(grid, measurement, plate=plate, also_called=tuple(others))
            require_whole_grid(sheet, rows, grid)
        return
    table = WellsDown(sheet, rows[first - 1].cells, rows[first:])
    if position_in(table.header, *WELLS) is not None and not _is_numbered(table.header):
        yield from read_list(table, names)
    else:
        yield from (("", one) for one in _columns(table, rows[: first - 1], measurement))


def _is_numbered(header: Sequence[str]) -> bool:
    return any(header[1:]) and all(cell.isdigit() for cell in header[1:] if cell)


def _is_header(cells: list[str], below: list[str]) -> bool:
    """It names a column of wells, or has none above them: the rest are then names or numbers."""
    if position_in(cells, *WELLS) is not None:
        return any(map(WELL.fullmatch, below))
    is_open = not cells[0] or (_is_numbered(cells) and first_cell(cells) not in NAMES)
    return is_open and bool(WELL.fullmatch(below[0])) and not WELL.fullmatch(cells[0])


def _columns(table: WellsDown, above: list[Row], measurement: str) -> Iterator[Read]:
    """The lines above give each column its plate and measurement, or give one for all.

    Columns that these do not tell apart are numbered by site, time point or Z step.
    """
    lines = {first_cell(row.cells): row.cells for row in above}
    is_numbered = _is_numbered(table.header)

    def said(key: str, position: int) -> str:
        cells = lines.get(key, [])
        return next(filter(None, reversed(cells[1 : position + 1])), "")

    columns: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for at in (at for at, cells in enumerate(table.columns) if at and any(cells)):
        readout = said("measurement", at) if is_numbered else cell_at(table.header, at)
        own = filter(given, (said(key, at) for key in NAMES))
        columns[readout or measurement, *own].append(at)
    step = "Z step" if "time point" in lines or "z" in table.header[0].lower() else "time point"
    for (readout, *names), positions in columns.items():
        plate, *others = names or [""]
        for at in positions:
            one = Read(readout, table.columns[0], table.columns[at], table.lines, plate, (*others,))
            number = cell_at(table.header, at)
            if len(positions) > 1 and "site" in table.header[0].lower():
                yield replace(one, described={"field": [number] * len(one.wells)})
            elif len(positions) > 1 and is_numbered:
                yield replace(one, readout=f"{readout}, {step} {number}")
            else:
                yield one


def _told_apart(reads: list[tuple[str, Read]]) -> list[tuple[str, Read]]:
    """Plates of one name and no barcode differ in their Plate ID, the last of their names."""
    others: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for _, one in reads:
        others[one.plate].add(one.also_called[-1:])
    return [
        (of_set, replace(one, plate="_".join([one.plate, *one.also_called[-1:]])))
        if len(others[one.plate]) > 1 and len(one.also_called) < len(NAMES) - 1
        else (of_set, one)
        for of_set, one in reads
    ]


FORMAT = Format("MetaXpress", recognises, read)
