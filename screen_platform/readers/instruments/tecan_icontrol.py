"""Tecan i-control and SparkControl: grids, well lists and time courses, in English or German."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from screen_platform.readers.grids import cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WELL,
    WellsAcross,
    WellsDown,
    cell_at,
    first_cell,
    grid_read,
    position_in,
    rows_of_wells,
    stated,
)
from screen_platform.readers.instruments.times import required_hours, unit_of
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

BARCODES = ("barcode", "plate-id (stacker)", "platten-id (stapler)")
CYCLES = ("cycle nr.", "zyklus nr.")
CYCLES_PER_WELL = ("cycles / well", "zyklen / well")
MEANS = ("value", "wert", "mean", "mittelwert")
TIMES = ("time [", "zeit [")
PART = r"(?i)st\w*|mean|mittelwert|\d+;\d+"
PARTS = "the single reads within a well, whose mean is read"


def recognises(glimpse: str) -> bool:
    return "i-control" in glimpse or "sparkcontrol" in glimpse


def read(sheet: Sheet) -> Iterator[Read | Skipped]:
    rows = sheet.rows()
    grids = {grid.line: grid for grid in find_grids(sheet, rows)}
    label, plate, has_ended = "value", "", False
    for index, row in enumerate(rows):
        start = first_cell(row.cells)
        if start.startswith(("label", "name", *BARCODES)):
            details = stated([row])
            label = details.get("label") or details.get("name") or label
            plate = next((details[key] for key in BARCODES if details.get(key)), plate)
        if index and (start in CYCLES or start in CYCLES_PER_WELL):
            # In a time course all settings come first, and a title tells the tables apart.
            title = list(filter(None, rows[index - 1].cells))
            label = title[0] if len(title) == 1 and ": " not in title[0] else label
        if row.line in grids:
            found: list[Read | Skipped] = [grid_read(grids[row.line], label)]
        else:
            found = list(_table(sheet, start, row.cells, rows, index + 1, label))
        has_ended = start.startswith(("end time", "endzeit")) or (has_ended and not found)
        for one in found:
            names = (sheet.title,) if sheet.title else ()
            yield replace(one, plate=plate, also_called=names) if isinstance(one, Read) else one
    if sheet.separator and not has_ended:
        raise cut_short(sheet)


def _table(
    sheet: Sheet, start: str, header: list[str], rows: list[Row], below: int, label: str
) -> Iterator[Read | Skipped]:
    if start in CYCLES_PER_WELL:
        yield from _one_well(sheet, rows[below : below + 5], label)
        parts = takewhile(lambda row: re.fullmatch(PART, row.cells[0]), rows[below + 4 :])
        yield Skipped(PARTS, [row.line for row in (*rows[below : below + 1], *parts)])
    elif start in (*CYCLES, "wavel.") and (across := WellsAcross.of(header)).wells:
        at = next((i for i, cell in enumerate(header) if cell.lower().startswith(TIMES)), None)
        for row in takewhile(lambda row: row.cells[0].isdigit(), rows[below:]):
            if at is None:
                yield across.read(row, f"{label} {row.cells[0]}")
            elif time := cell_at(row.cells, at):
                time_h = required_hours(time, unit_of(header[at]), sheet, row.line)
                yield across.read(row, label, time_h=time_h)
    elif start in (*CYCLES, "wavel.", "<>", "well"):
        above = list(
            takewhile(lambda row: not WELL.fullmatch(row.cells[0]), rows[below : below + 3])
        )
        table = WellsDown(sheet, header, rows_of_wells(rows[below + len(above) :], 0))
        reads = [Read(label, table.columns[0], cells, table.lines) for cells in table.columns]
        if start in CYCLES:
            yield from _timed(sheet, reads, above)
        elif (at := position_in(header, *MEANS)) is not None:
            yield reads[at]
            yield Skipped(PARTS, table.lines if any(header[at + 1 :]) else [])
        else:
            for step, one in zip(header[1:], reads[1:], strict=False):
                if re.fullmatch(r"\d+( ?nm)?", step):
                    yield replace(one, readout=f"{label} {step}")


def _one_well(sheet: Sheet, rows: list[Row], label: str) -> Iterator[Read]:
    """With several reads per well, each well has a table. Its mean is the well's value."""
    for line, cells in rows:
        if first_cell(cells) in MEANS:
            reads = [Read(label, [rows[0].cells[0]], [cell], [line]) for cell in cells]
            yield from _timed(sheet, reads, rows)


def _timed(sheet: Sheet, reads: list[Read], above: list[Row]) -> Iterator[Read]:
    for line, times in above:
        if first_cell(times).startswith(TIMES):
            for time, one in zip(times[1:], reads[1:], strict=False):
                if any(one.values):
                    yield replace(one, time_h=required_hours(time, unit_of(times[0]), sheet, line))


FORMAT = Format("Tecan i-control", recognises, read)
