"""BMG Labtech MARS (CLARIOstar, PHERAstar, Omega): the plate view and the table view."""

import re
from collections.abc import Iterator
from dataclasses import replace

from screen_platform.common.wells import ROW_NAMES
from screen_platform.readers.grids import cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WellsAcross,
    WellsDown,
    cell_at,
    first_cell,
    grid_read,
    position_in,
    require_whole_grid,
    require_whole_row,
    stated,
)
from screen_platform.readers.instruments.times import hours, required_hours, unit_of
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.row_labels import AFTER_Z
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

ASCII_MARKS = ("\nchromatic:", "multichromatics:", "\nmode name|", "\nno. of modes")
"""Of the export that the control software writes by itself."""
ABOUT_WELL = r"well(\s+(row|col\w*|no\.?|id|name|position))?"


def has_header(glimpse: str) -> bool:
    return any(mark in glimpse for mark in ("test name:", "testname:", "test run no", "id1:"))


def recognises(glimpse: str) -> bool:
    if any(mark in glimpse for mark in ASCII_MARKS):
        return False
    return has_header(glimpse) or ("|content|" in glimpse and "raw data" in glimpse)


def read(sheet: Sheet) -> Iterator[Read | Skipped]:
    rows = sheet.rows()
    # Runs that were appended to one file each start with their own header.
    starts = [i for i, row in enumerate(rows) if i and first_cell(row.cells).startswith("user:")]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        run = rows[start:end]
        reads = list(_table_view(sheet, run)) or list(_plate_view(sheet, run))
        if not reads and sheet.separator and "test name" in stated(run[:9]) and len(run) < 9:
            raise cut_short(sheet)
        details = stated(run[:12])
        number = f"Plate {sum(other <= start for other in starts) + 1}"
        others = tuple(filter(None, (details.get("id2"), details.get("id3"))))
        for one in reads:
            if isinstance(one, Skipped):
                yield one
                continue
            is_raw = re.match(r"(?i)raw data|value$", one.readout)
            yield replace(
                one,
                plate=details.get("id1") or number,
                also_called=others,
                is_calculated=not is_raw,
            )


def _plate_view(sheet: Sheet, rows: list[Row]) -> Iterator[Read | Skipped]:
    grids = find_grids(sheet, rows, small_follow_z=True)
    title = "value"
    for grid in grids:
        texts = [" ".join(filter(None, row.cells)) for row in grid.above[-6:]]
        cycles = (re.fullmatch(r"(?i)(?:cycle|interval) \d+ \((.*?) *\)", text) for text in texts)
        cycle = [None, *filter(None, cycles)][-1]
        headings = (
            [grid.heading] if grid.heading and not (cycle and grid.heading == cycle[0]) else []
        )
        if titles := headings or [text for text in texts if "raw data" in text.lower()]:
            title = re.sub(r"^\d+\. ", "", " ".join(titles[-1].split()))
        time_h = hours(cycle[1]) if cycle else None
        found = grid_read(grid, title, time_h=time_h)
        if title.lower() != "layout" and is_mostly_numbers(found.values):
            yield found
        else:
            yield Skipped("the layout", found.lines)
    if grids:
        require_whole_grid(sheet, rows, grids[-1])


def _table_view(sheet: Sheet, rows: list[Row]) -> Iterator[Read | Skipped]:
    starts = (i for i, row in enumerate(rows) if re.fullmatch(ABOUT_WELL, first_cell(row.cells)))
    if (start := next(starts, None)) is None:
        return
    header, body = rows[start].cells, rows[start + 1 :]
    if (across := WellsAcross.of(header)).wells:
        yield from _wells_across(sheet, header, across, body)
        return
    at = position_in(header, "well", "well row", "well\nrow")
    if at is None or not body:
        return
    # A second header line gives each column's time or wavelength.
    axis = Row(0, []) if cell_at(body[0].cells, at) else body.pop(0)
    table = WellsDown(sheet, header, body)
    wells = table.wells(["well row", "well\nrow"], ["well col", "well\ncol"]) or table.columns[at]
    if any(well[:1].isupper() for well in wells):
        wells = [after_z(well) for well in wells]
    for position, title in enumerate(header):
        is_about_well = re.fullmatch(f"{ABOUT_WELL}|content|groups?", title.lower())
        if title and not is_about_well and is_mostly_numbers(table.columns[position]):
            found = Read(" ".join(title.split()), wells, table.columns[position], table.lines)
            yield _at(
                found, first_cell(axis.cells), cell_at(axis.cells, position), sheet, axis.line
            )


def _wells_across(
    sheet: Sheet, header: list[str], across: WellsAcross, rows: list[Row]
) -> Iterator[Read | Skipped]:
    require_whole_row(sheet, header, rows)
    across = replace(across, wells=[after_z(well) for well in across.wells])
    axis = ""
    for row in rows:
        title, step, *_ = [*filter(None, row.cells[: across.positions[0]]), "", ""]
        found = across.read(row, " ".join(title.split()))
        if title.lower() == "content":
            axis = step.lower()
        elif is_mostly_numbers(found.values):
            yield _at(found, axis, step, sheet, row.line)
            yield Skipped("", [row.line] if step else [])


def _at(found: Read, axis: str, step: str, sheet: Sheet, line: int) -> Read:
    """The read at one step of a time course or a spectrum."""
    if step and axis.startswith("time"):
        return replace(found, time_h=required_hours(step, unit_of(axis), sheet, line))
    return replace(found, readout=f"{found.readout} {step}".strip())


def after_z(well: str) -> str:
    is_small = well[:1] in AFTER_Z and well[1:].isdigit()
    return ROW_NAMES[AFTER_Z[well[0]] - 1] + well[1:] if is_small else well


FORMAT = Format("BMG MARS", recognises, read)
