"""Thermo SkanIt, for the Multiskan, Varioskan and Fluoroskan: grids, time courses and lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from screen_platform.readers.grids import find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.series import (
    as_read,
    kept_apart,
    part_of,
    rounds,
    time_course,
)
from screen_platform.readers.instruments.shapes import (
    WellsAcross,
    WellsDown,
    cell_at,
    grid_read,
    position_in,
    require_whole_grid,
    require_whole_row,
    rows_of_wells,
    split_reads,
    without_margin,
)
from screen_platform.readers.instruments.times import hours_in, unit_of
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

SIGNAL = re.compile(r"(?i)(raw )?(abs|od|rfu|rlu|absorbance|fluorescence|luminescence)\b.*")
MEASURING = re.compile(r"(?i)absorb|fluor|lumin|photom|alpha|trf|turbid|value$")
CALCULATING = re.compile(
    r"(?i)blank sub|.*curve|dilution|average|kinetic (red|calc)|pathlength|normali|.*formula|ratio"
)
"""How the names of steps start, unless somebody has changed them."""
OPTICS = re.compile(r"(?i)(wavelength|ex(citation)?|em(ission)?|filter)\b[^:]*:")
OPTICS_COLUMN = re.compile(r"(?i)wavelength|ex(citation)?\b|em(ission)?\b")
TIME = re.compile(r"(?i).*\btimes? ?[\[(]\w+[\])]")
READING = re.compile(r"(?i)reading:? *(\d+)")
LAYOUT = re.compile(r"(?i)sample|dilution|conc|group|type")
NAMED_WELL = re.compile(r"(?:.*\()?([A-Z]{1,2} ?\d{1,2})\)?")
UNNAMED = "value"

Found = Iterator[Read | Skipped]


@dataclass
class Heading:
    """What the lines above a block say. Each part holds until it is stated again."""

    step: str
    optics: str = ""
    plate: str = ""
    reading: str = ""

    def follow(self, rows: Sequence[Row]) -> None:
        """People write notes beside the export, so only the first column counts."""
        texts = [row.cells[0] for row in rows if row.cells[0]]
        if optics := [text for text in texts if OPTICS.match(text)]:
            numbers = re.findall(r"\d+", " ".join(text.partition(":")[2] for text in optics))
            self.optics = "/".join(number for number in numbers if int(number[:9]))
            self.optics += " nm" * bool(self.optics)
        if readings := [match[1] for match in map(READING.fullmatch, texts) if match]:
            self.reading = readings[-1]
        # The plate's name follows the optics, or else stands right above the block.
        after = texts[texts.index(optics[-1]) + 1 :][:1] if optics else []
        names = (
            t for t in (*after, *texts[:-3:-1]) if not (OPTICS.match(t) or READING.fullmatch(t))
        )
        self.plate = next((name for name in names if ": " not in name), self.plate)

    def read(self, one: Read, unit: str = "") -> Read:
        is_value = unit.lower() == "value" and MEASURING.match(self.step)
        is_signal = not unit or SIGNAL.fullmatch(unit) or is_value
        is_measured = is_signal and not CALCULATING.match(self.step)
        kind = unit if self.step == UNNAMED or not is_measured else ""
        step = "" if kind and self.step == UNNAMED else self.step
        name = [step, kind, one.readout or self.optics]
        return replace(
            one,
            readout=" ".join(filter(None, name)),
            plate=one.plate or self.plate,
            is_calculated=not is_measured,
        )


def recognises(glimpse: str) -> bool:
    has_title = re.search(r"(?m)^\|*measurement results", glimpse[:400])
    is_export = has_title and re.search(r"\.ska|wavelength|\nreading\||\n(abs|rlu|rfu)\|", glimpse)
    is_list = "well|" in glimpse and ("wavelength(s) [nm]|" in glimpse or "meas. time [" in glimpse)
    return bool(is_export) or "autoloading range" in glimpse or is_list


def read(sheet: Sheet) -> Found:
    rows = without_margin(sheet.rows())
    titles = (i for i, row in enumerate(rows[:9]) if row.cells[0].startswith("Measurement results"))
    rows = rows[next(titles, 0) :]
    # A title, the session's file and the date come before the name of the step.
    is_opening = re.compile(r"(?i)measurement results.*|raw data|.*\.ska\w*|[\d/.: -]+( [ap]m)?")
    n_opening = len(list(takewhile(lambda row: is_opening.fullmatch(row.cells[0]), rows[:4])))
    rows = rows[n_opening:]
    first = next((row for row in rows if row.cells[0] or _starts_block(row)), None)
    is_named = first and not _starts_block(first) and ":" not in first.cells[0]
    heading = Heading(first.cells[0] if first and is_named else UNNAMED)
    rows = [row for row in rows if not (is_named and row is first)]
    found = list(_tables(sheet, rows, replace(heading)))
    listed = set().union(*(one.lines for one in found))
    found += _grids(sheet, [row for row in rows if row.line not in listed], heading)
    yield from (one for one in found if isinstance(one, Skipped))
    reads = [one for one in found if isinstance(one, Read)]
    yield from kept_apart(reads)
    if CALCULATING.match(heading.step) or (reads and all(one.is_calculated for one in reads)):
        yield Skipped("the details of a calculation", [row.line for row in rows])


def _starts_block(row: Row) -> bool:
    is_table = row.cells[0].lower() in ("reading", "wavelength", "wavelength [nm]")
    return is_table or position_in(row.cells[:6], "well") is not None or "1" in row.cells[1:2]


def _grids(sheet: Sheet, rows: list[Row], heading: Heading) -> Found:
    grids = find_grids(sheet, rows)
    found: list[tuple[Read, str]] = []
    n_placed = 0
    for grid in grids:
        heading.follow(grid.above)
        one = grid_read(grid, "")
        if LAYOUT.match(grid.corner or "") or not is_mostly_numbers(one.values):
            yield Skipped("the layout", one.lines)
            if (grid.corner or "").lower() == "sample":
                found[n_placed:] = [
                    (_in_layout(own, one) if own.plate == heading.plate else own, reading)
                    for own, reading in found[n_placed:]
                ]
                n_placed = len(found)
        else:
            found.append((heading.read(one, grid.corner or ""), heading.reading))
    is_repeated = len({reading for _, reading in found}) > 1
    for one, reading in found:
        yield replace(one, readout=f"{one.readout}, reading {reading}") if is_repeated else one
    if grids:
        require_whole_grid(sheet, rows, grids[-1])


def _in_layout(read: Read, samples: Read) -> Read:
    """Only wells with a sample are read. Numbers in the others were typed in afterwards."""
    if read.wells != samples.wells or all(samples.values) or not any(samples.values):
        return read
    named = zip(read.values, samples.values, strict=True)
    return replace(read, values=[value if name else "" for value, name in named])


def _tables(sheet: Sheet, rows: list[Row], heading: Heading) -> Found:
    end = 0
    for index, (_, header) in enumerate(rows):
        if index < end:
            continue
        if header[0].lower().startswith(("reading", "wavelength")) and _across(header).wells:
            heading.follow(rows[end:index])
            body = _numbered(rows[index + 1 :])
            end = index + 1 + len(body)
            # A Multiskan Sky gives the times in a second table of the same shape.
            below = rows[end].cells if end < len(rows) else []
            has_clock = TIME.fullmatch(cell_at(below, 1)) and not _across(below).wells
            clock = [rows[end], *_numbered(rows[end + 1 :])] if has_clock else []
            end += len(clock)
            yield from map(heading.read, _steps(sheet, rows[index], body, clock))
            yield Skipped("the time of each well's read", [row.line for row in clock])
        elif (at := position_in(header[:6], "well")) is not None:
            heading.follow(rows[end:index])
            body = rows_of_wells(rows[index + 1 :], at)
            end = index + 1 + len(body)
            yield from _list(sheet, WellsDown(sheet, header, body), heading) if body else ()


def _numbered(rows: list[Row]) -> list[Row]:
    return list(takewhile(lambda row: row.cells[0].isdigit(), rows))


def _across(header: list[str]) -> WellsAcross:
    """Columns are headed `A2`, or with the sample's name as `Un0001 (A02)`."""
    wells = {i: match[1] for i, cell in enumerate(header) if (match := NAMED_WELL.fullmatch(cell))}
    return WellsAcross(list(wells), list(wells.values()))


def _steps(sheet: Sheet, header: Row, rows: list[Row], clock: list[Row]) -> Iterator[Read]:
    across = _across(header.cells)
    require_whole_row(sheet, header.cells, rows)
    names, *timed = clock or [header, *rows]
    at = next((i for i, cell in enumerate(names.cells) if TIME.fullmatch(cell)), None)
    if at is None or len(timed) < len(rows):
        kind = "reading " * header.cells[0].lower().startswith("reading")
        yield from (across.read(row, kind + row.cells[0]) for row in rows)
        return
    cells, lines = [cell_at(row.cells, at) for row in timed], [row.line for row in timed]
    times = hours_in(cells, unit_of(names.cells[at]), sheet, lines)
    for row, time_h in zip(rows, times, strict=False):
        yield across.read(row, "", time_h=time_h if len(rows) > 1 else None)


def _list(sheet: Sheet, table: WellsDown, heading: Heading) -> Found:
    """A line for each well, wavelength and reading."""
    columns = list(zip(table.header, table.columns, strict=False))
    signals = [(n, cells) for n, cells in columns if SIGNAL.fullmatch(n) or n.lower() == "value"]
    if not signals:
        return
    wells = table.column("well") or []
    plates = table.column("plate") or [""] * len(wells)
    optics = [cells for name, cells in columns if OPTICS_COLUMN.match(name)]
    clock, times = next(((n, cells) for n, cells in columns if TIME.fullmatch(n)), ("", None))
    yield Skipped("", table.lines if table.column("sample") else [])
    for unit, values in signals:
        listed = Read("", wells, values, table.lines, described={clock: times} if times else {})
        for (plate, *nm), one in split_reads(
            iter([listed]), list(zip(plates, *optics, strict=True))
        ):
            optical = "/".join(filter(None, nm))
            named = replace(one, readout=optical and f"{optical} nm", plate=plate, described={})
            named = heading.read(named, unit)
            if times:
                own = hours_in(one.described[clock], unit_of(clock), sheet, one.lines)
                yield from time_course(named, own)
            else:
                steps = enumerate(rounds(named.wells), 1)
                yield from (as_read(part_of(named, at), number) for number, at in steps)


FORMAT = Format("SkanIt", recognises, read, sheets_are_plates=False)
