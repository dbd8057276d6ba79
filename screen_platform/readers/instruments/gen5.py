"""Agilent BioTek Gen5, for Synergy and Cytation: stacked grids, time courses and well lists."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile

from screen_platform.readers.grids import Grid, cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WellsAcross,
    WellsDown,
    blank_read,
    cell_at,
    first_cell,
    grid_read,
    position_in,
    require_whole_grid,
    require_whole_row,
    rows_of_wells,
    stated,
)
from screen_platform.readers.instruments.times import hours
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet

LAYOUT = {"layout", "well", "well id", "conc/dil", "name"}
AFTER_TABLE = ("software version", "actual temperature", "well")
MEASURED = (
    r"(?i)(?!blank )(.*:)?(\d{3}[\d,/ ]*|lum|alpha|(\w+ )?spectrum)"
    r"(\[(\d+|parallel|perpendicular)\])?( \d+)?"
)
"""A label that ends in its wavelengths. Any other is the outcome of a data reduction step."""


def recognises(glimpse: str) -> bool:
    if "software version" in glimpse or "procedure details" in glimpse:
        return "plate number" in glimpse or "plate type" in glimpse
    # The header is optional, but no other grid is called Results and has a label after each row.
    return "results" in glimpse and bool(
        re.search(r"(?m)^\|*results\|*\n\|+1\|2\|.*\n\|*a\|.*[a-z:].*\n\|", glimpse)
    )


def read(sheet: Sheet) -> Iterator[Read]:
    rows = sheet.rows()
    starts = [i for i, row in enumerate(rows) if first_cell(row.cells) == "plate number"][1:]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        section = rows[start:end]
        reads = [*_tables(sheet, section), *_grids(sheet, section)]
        if sheet.separator and end == len(rows):
            is_header_last = any(
                first_cell(r.cells) == "software version" for r in section[1:][-4:]
            )
            if not reads or is_header_last:
                raise cut_short(sheet)
        details = stated(section[:25])
        names = [
            details[key] for key in ("barcode", "plate id", "plate number") if details.get(key)
        ]
        is_imaged = any("image" in cell.lower() for row in section[:80] for cell in row.cells[:3])
        for one in reads:
            yield replace(
                one,
                plate=names[0] if names else "",
                also_called=tuple(names[1:]),
                is_calculated=not is_imaged and not re.fullmatch(MEASURED, one.readout),
            )


def _grids(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    grids = find_grids(sheet, rows, is_stacked=True)
    for grid in grids:
        heading = grid.heading or "value"
        parts = _by_label(grid)
        if len({len(part.rows) for part in parts.values()}) > 1:
            raise cut_short(sheet, grid.rows[-1].line)
        # A time course may be exported as a grid per read, such as `600 - Time 0:04:00`.
        step = re.search(r"(?i)\bTime:? *(\d+:[\d:.]+)|\((\d+:[\d:.]+)\)", heading)
        for label, part in parts.items():
            readout = label or heading
            if step:
                readout = re.split(r"(?i)[ -]*(?:\bTime\b|Read ?#|\(\d+:)", readout)[0] or "value"
            if LAYOUT.isdisjoint({heading.lower(), label.lower()}):
                yield grid_read(part, readout, time_h=hours(step[1] or step[2]) if step else None)
    if grids:
        require_whole_grid(sheet, rows, grids[-1])
        after = [row for row in rows[-2:] if row.line > grids[-1].rows[-1].line]
        if len(after) == 1 and sheet.ends_mid_line and not after[0].cells[grids[-1].side]:
            raise cut_short(sheet)


def _by_label(grid: Grid) -> dict[str, Grid]:
    """Each plate row has a line per readout, which the cell after its values names."""
    parts: dict[str, Grid] = {}
    for row, number in zip(grid.rows, grid.row_numbers, strict=True):
        label = ",".join(filter(None, row.cells[grid.end :]))
        if label not in parts:
            parts[label] = replace(grid, rows=[], row_numbers=[])
        parts[label].rows.append(row)
        parts[label].row_numbers.append(number)
    return parts


def _tables(sheet: Sheet, rows: list[Row]) -> Iterator[Read]:
    title, last_line = "value", 0
    for index, (_, header) in enumerate(rows):
        kind = first_cell(header)
        if kind not in ("time", "kinetic read", "wavelength", "well", "well id"):
            continue
        # A wide plate's time course comes in several tables, which may share one title.
        if index and rows[index - 1].line > last_line:
            title = next(filter(None, rows[index - 1].cells))
        across, side = WellsAcross.of(header), position_in(header, kind) or 0
        if across.wells and title.lower() not in LAYOUT:
            body = list(takewhile(partial(_is_step, kind), rows[index + 1 :]))
            last_line = body[-1].line if body else 0
            require_whole_row(sheet, header, [row for row in body if any(row.cells[side + 1 :])])
            yield from _wells_across(across, kind, title, side, body)
        elif (at := position_in(header, "well")) is not None and title.lower() != "layout":
            table = WellsDown(sheet, header, rows_of_wells(rows[index + 1 :], at))
            for one in table.reads(table.columns[at], LAYOUT, blank_read()):
                time_h = hours(one.readout)
                yield one if time_h is None else replace(one, readout=title, time_h=time_h)


def _is_step(kind: str, row: Row) -> bool:
    """A run that was stopped early has lines with a time and nothing else."""
    filled = list(filter(None, row.cells))
    if kind in ("well", "well id"):
        return len(filled) > 1 and first_cell(filled) not in AFTER_TABLE
    return hours(filled[0]) is not None or (filled[0].isdigit() and len(filled) > 1)


def _wells_across(
    across: WellsAcross, kind: str, title: str, side: int, rows: list[Row]
) -> Iterator[Read]:
    for row in rows:
        step = cell_at(row.cells, side)
        if kind == "wavelength" and step.isdigit():
            yield across.read(row, f"{title} {step}")
        elif kind == "well" and step.lower() not in LAYOUT:
            if is_mostly_numbers((found := across.read(row, step)).values):
                yield found
        elif kind != "well":
            times = map(hours, row.cells[side : across.positions[0]])
            if (time_h := next((time for time in times if time is not None), None)) is None:
                return
            yield across.read(row, title, time_h=time_h)


FORMAT = Format("Gen5", recognises, read)
