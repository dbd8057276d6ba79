"""Kinetic reads as many programs save them: a column of times, and a column for each trace."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from screen_platform.common.problems import InputError, Problem, counted, listing
from screen_platform.common.units import is_concentration_unit
from screen_platform.common.wells import PLATE_SHAPES, well_name
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import WELL, WellsAcross, require_whole_row
from screen_platform.readers.instruments.times import hours, required_hours
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

TIME = re.compile(r"(?im)^time(?:[ _]*[\[(]?(ms|s|sec|min|h)[\])]?)?(?=\||$)")
OF_A_LONG_TABLE = re.compile(r"(?i)\b(well\w*|row|col(umn)?|plate|dose|conc\w*)\b")
TEMPERATURE = re.compile(r"(?i)(temp|temperature|t ?°|cycle)(?![a-z])")
DOSE = re.compile(r"(?:(?P<name>.*?\S)[ ,_]+)??(?P<dose>\d+(?:[.,]\d+)?) ?(?P<unit>[^\d\s]+)")
UNNAMED_SERIES = "titration"
FEWEST_READS = 3


def recognises(glimpse: str) -> bool:
    return bool(TIME.search(glimpse))


def read(sheet: Sheet) -> Iterator[Read | Skipped | Problem]:
    top = Sheet(sheet.file, sheet.records[:60], sheet.lines[:60]).rows()
    start = next((i for i, row in enumerate(top) if TIME.fullmatch(row.cells[0])), None)
    if start is None or OF_A_LONG_TABLE.search(" ".join(top[start].cells)):
        return
    header, *body = sheet.rows()[start:]
    unit = (match[1] or "").lower() if (match := TIME.fullmatch(header.cells[0])) else ""
    timed = [(row, time) for row in body if (time := hours(row.cells[0], unit)) is not None]
    if len(timed) < FEWEST_READS or any(a >= b for (_, a), (_, b) in pairwise(timed)):
        return
    named = {at: cell for at, cell in enumerate(header.cells) if at and cell}
    skipped = {at: cell for at, cell in named.items() if TEMPERATURE.match(cell)}
    traces = {at: cell for at, cell in named.items() if at not in skipped}
    if not traces:
        return
    described: dict[str, list[str]] = {}
    across = WellsAcross.of(header.cells)
    if across.wells:
        skipped |= {at: cell for at, cell in traces.items() if not WELL.fullmatch(cell)}
    else:
        across = WellsAcross(list(traces), _in_order(len(traces), sheet, header))
        described = _described(list(traces.values()))
    if not is_mostly_numbers(
        [cell for row, _ in timed[:20] for cell in across.read(row, "").values]
    ):
        return
    notes = [row for row in body if row.line > timed[-1][0].line]
    body = body[: len(body) - len(notes)]
    require_whole_row(sheet, header.cells, body)
    for row in body:
        if any(row.cells[len(header.cells) :]):
            message = "the row has more cells than the header. Export the file again."
            raise InputError(Problem(message, sheet.file, row.line))
        time_h = required_hours(row.cells[0], unit, sheet, row.line)
        yield replace(across.read(row, "value", time_h=time_h), described=described)
    if described:
        message = (
            f"its {counted(len(traces), 'trace')} name no wells, and are placed in "
            f"{across.wells[0]} to {across.wells[-1]} in the order of their columns."
        )
        yield Problem(message, sheet.file, header.line, severity="info")
    yield Skipped("", [row.line for row in (*notes, *(body if skipped else ()))])
    if notes:
        message = f"not read, as no time starts them: the last {counted(len(notes), 'line')}."
        yield Problem(message, sheet.file, notes[0].line, severity="warning")
    if skipped:
        message = f"not read, as it is no well: the column {listing(list(skipped.values()))}."
        yield Problem(message, sheet.file, header.line, severity="info")


def _in_order(n_traces: int, sheet: Sheet, header: Row) -> list[str]:
    """Row by row, on the smallest plate of 96 wells or more that holds them."""
    size = min((size for size in PLATE_SHAPES if size >= max(96, n_traces)), default=None)
    if size is None:
        message = f"{n_traces:,} traces fit on no plate. Save a file for each plate."
        raise InputError(Problem(message, sheet.file, header.line))
    width = PLATE_SHAPES[size][1]
    return [well_name(at // width + 1, at % width + 1) for at in range(n_traces)]


def _described(headers: list[str]) -> dict[str, list[str]]:
    """`ATP 10 uM` gives a treatment and its dose, `10 uM` a dose, and anything else a treatment."""
    treatments, doses = [], []
    for header in headers:
        parts = DOSE.fullmatch(header)
        if parts and is_concentration_unit(parts["unit"]):
            treatments.append(parts["name"] or UNNAMED_SERIES)
            doses.append(f"{parts['dose']} {parts['unit']}")
        else:
            treatments.append(header)
            doses.append("")
    return {"treatment": treatments} | ({"dose": doses} if any(doses) else {})


FORMAT = Format("trace table", recognises, read)
