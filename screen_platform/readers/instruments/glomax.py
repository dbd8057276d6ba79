"""Promega GloMax: a grid for each step and reading, or the same values listed by well."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from screen_platform.common.problems import Problem
from screen_platform.readers.grids import cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.series import as_read, part_of, rounds, time_course
from screen_platform.readers.instruments.shapes import (
    WellsDown,
    cell_at,
    grid_read,
    position_in,
    require_whole_grid,
    split_reads,
    stated,
    without_margin,
)
from screen_platform.readers.instruments.times import hours_in, unit_of
from screen_platform.readers.numbers import is_mostly_numbers, is_reading
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

WELL = re.compile(r"([A-P]):(\d{1,2})")
WELLS = ("wellposition", "well position", "well")
VALUES = ("rlu", "rfu", "od", "abs", "absorbance", "value", "result")
STEPS = ("step", "stepname", "step name", "stepindex", "step index", "readstep", "tag")
MODES = ("luminescence", "fluorescence", "absorbance", "bret", "fret")
TIME = re.compile(r"(?i)(t|time|timestamp|elapsed time) ?[(\[](ms|s|sec|min)[)\]]")
DUAL_PROTOCOL = re.compile(r"(?i)protocol:(?!.*(nano|nluc)).*(dual.?(luc|glo)|\bDLR\b)")
REPORTERS = {"Luminescence": "Firefly", "Luminescence (read 2)": "Renilla"}
UNREAD = "X"
FEWEST_STEPS = 3
"""Of a time course. Two reads of a well are two reporters, such as firefly and Renilla."""

Found = Iterator[Read | Skipped | Problem]


def recognises(glimpse: str) -> bool:
    if "protocol:" in glimpse and "result:" in glimpse:
        return "reading:" in glimpse or "t(sec)" in glimpse
    is_multi = glimpse.startswith(("plateresults", "protocolheader"))
    is_list = any(mark in glimpse for mark in ("wellposition", "well position", "|rlu"))
    return is_multi or (is_list and bool(re.search(r"[\n|][a-p]:\d\d?\|", glimpse)))


def read(sheet: Sheet) -> Found:
    rows = without_margin(sheet.rows())
    for layout in (_list, _by_well, _grids):
        if found := list(layout(sheet, rows)):
            yield from _with_reporters(found, rows)
            return


def _with_reporters(found: list[Read | Skipped | Problem], rows: list[Row]) -> Found:
    """Promega's firefly and Renilla kits can be read in one order only: the second quenches the
    first."""
    is_dual = any(DUAL_PROTOCOL.match(cell) for row in rows[:6] for cell in row.cells)
    readouts = {one.readout for one in found if isinstance(one, Read)}
    names = REPORTERS if is_dual and readouts == REPORTERS.keys() else {}
    for one in found:
        yield replace(one, readout=names[one.readout]) if names and isinstance(one, Read) else one


def _grids(sheet: Sheet, rows: list[Row]) -> Found:
    grids = find_grids(sheet, rows)
    seen: Counter[str] = Counter()
    name = "value"
    for grid in grids:
        # Each step has a title and its settings. Later readings of one step follow without.
        steps = [i for i, row in enumerate(grid.above) if _mode(row)]
        if steps:
            details = stated(grid.above[steps[-1] :])
            filters = [v for key, v in details.items() if "filter" in key and v not in ("None", "")]
            name = f"{_mode(grid.above[steps[-1]])} {'/'.join(filters)}".strip()
        found = grid_read(grid, name)
        values = ["" if cell == UNREAD else cell for cell in found.values]
        if is_mostly_numbers(values):
            seen[name] += 1
            yield as_read(replace(found, values=values), seen[name])
    if grids:
        require_whole_grid(sheet, rows, grids[-1])


def _mode(row: Row) -> str:
    """`Luminescence` of `Luminescence, Kinetics`. A GloMax-Multi starts the line with its step."""
    cells = row.cells[:3] if row.cells[0].lower().startswith("step") else row.cells[:1]
    words = (word for cell in cells if ":" not in cell for word in re.findall(r"\w+", cell))
    return next((word for word in words if word.lower() in MODES), "")


def _by_well(sheet: Sheet, rows: list[Row]) -> Found:
    """Under a line such as `A:1, n, t(sec), value`, a line for each read of that well."""
    listed: dict[str, list[tuple[str, str, int, str]]] = defaultdict(list)
    well, value_at, time_at = "", None, None
    for line, cells in rows:
        if (match := WELL.fullmatch(cells[0])) and (at := position_in(cells, "value")):
            well, value_at, time_at = match[1] + match[2], at, position_in(cells, "t(sec)")
        elif well and (value := cell_at(cells, value_at)):
            listed[cell_at(cells, 1) or "value"].append(
                (well, value, line, cell_at(cells, time_at))
            )
    n_reads = Counter(entry[0] for entries in listed.values() for entry in entries)
    is_half_line = sheet.ends_mid_line and not is_reading(cell_at(rows[-1].cells, value_at))
    if listed and sheet.separator and (is_half_line or n_reads[well] < max(n_reads.values())):
        raise cut_short(sheet)
    for name, entries in listed.items():
        wells, values, lines, times = zip(*entries, strict=True)
        yield Skipped("", lines)
        yield from _series(sheet, Read(name, wells, values, lines), times, "s")


def _list(sheet: Sheet, rows: list[Row]) -> Found:
    """A line for each well and read, with wells such as `A:1`."""
    for start, (_, header) in enumerate(rows[:60]):
        at, body = position_in(header, *WELLS), rows[start + 1 :]
        if at is not None and body and WELL.fullmatch(cell_at(body[0].cells, at)):
            break
    else:
        return
    table = WellsDown(sheet, header, [r for r in body if WELL.fullmatch(cell_at(r.cells, at))])
    wells = [well.replace(":", "") for well in table.columns[at]]
    clock = next((name for name in header if TIME.fullmatch(name)), "")
    plates = table.column("barcode", "plateid", "plate id") or [""] * len(wells)
    steps = table.column(*STEPS) or [""] * len(wells)
    # Only a step that reads several wells is one. A tag may also be a well's own.
    steps = steps if 1 < len(set(steps)) <= len(wells) / len(set(wells)) else [""] * len(wells)
    times = {"time": table.column(clock.lower()) or []} if clock else {}
    reads = (
        Read(name, wells, table.columns[position], table.lines, described=times)
        for position, name in enumerate(header)
        if re.split(r"[ (\[]", name.lower())[0] in VALUES
    )
    for (plate, step), one in split_reads(reads, list(zip(plates, steps, strict=True))):
        name = f"{one.readout} {step}".strip()
        listed = replace(one, readout=name, plate=plate, described={})
        yield from _series(sheet, listed, one.described.get("time", []), unit_of(clock))


def _series(sheet: Sheet, read: Read, times: Sequence[str], unit: str) -> Found:
    steps = rounds(read.wells)
    if len(steps) >= FEWEST_STEPS and times and all(times):
        yield from time_course(read, hours_in(times, unit, sheet, read.lines))
    else:
        yield from (as_read(part_of(read, at), number) for number, at in enumerate(steps, 1))
        if len(steps) >= FEWEST_STEPS:
            message = f"no times were found, so the {len(steps)} reads of a well are readouts."
            yield Problem(message, sheet.file, read.lines[0], severity="warning")


FORMAT = Format("GloMax", recognises, read, sheets_are_plates=False)
