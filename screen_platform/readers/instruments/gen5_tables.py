"""Gen5's tables: time courses, spectra, and results by well, across a line or down a column."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from screen_platform.common.problems import InputError, Problem, counted
from screen_platform.readers.instruments.bare_grids import filled_width
from screen_platform.readers.instruments.interface import Read
from screen_platform.readers.instruments.shapes import (
    WellsAcross,
    WellsDown,
    blank_read,
    cell_at,
    first_cell,
    position_in,
    require_whole_row,
    rows_of_wells,
    stated,
)
from screen_platform.readers.instruments.times import hours, in_hours, required_hours
from screen_platform.readers.numbers import is_mostly_numbers, is_reading
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

LAYOUT = {"layout", "well", "well id", "conc/dil", "name"}
STATISTICS = {"count", "mean", "std dev", "cv (%)"}
KINDS = ("time", "kinetic read", "wavelength", "well", "well id", "x read #")
AFTER_TABLE = ("software version", "actual temperature", "well")
WAVELENGTH = r"\d{3}(/\d+)?"

Found = Iterator[Read | Skipped | Problem]


def title_in(row: Row) -> str:
    """Gen5 quotes nothing, so `GFP:485,530` is two cells in a file with commas."""
    return ",".join(dict.fromkeys(filter(None, row.cells)))


def read_tables(sheet: Sheet, rows: list[Row]) -> Found:
    title, last_line = "value", 0
    for index, header in enumerate(rows):
        if (kind := first_cell(header.cells)) not in KINDS:
            continue
        # A wide plate's time course comes in several tables, which may share one title.
        if index and rows[index - 1].line > last_line:
            title = title_in(rows[index - 1])
        side = position_in(header.cells, kind) or 0
        if (across := WellsAcross.of(header.cells)).wells:
            body = _body(kind, side, across, rows[index + 1 :])
            last_line = body[-1].line if body else 0
            if title.lower() in LAYOUT or kind == "x read #":
                what = "the layout" if title.lower() in LAYOUT else "the points of an area scan"
                yield Skipped(what, [row.line for row in body])
            elif kind in ("well", "well id"):
                yield from _results_across(sheet, header, across, side, body)
            else:
                yield from _steps(sheet, header, title, side, body, _days_added(rows))
        elif (at := position_in(header.cells, "well")) is not None:
            body = rows_of_wells(rows[index + 1 :], at)
            last_line = body[-1].line if body else last_line
            yield from _wells_down(sheet, header, title, body, rows[:index])


def _body(kind: str, side: int, across: WellsAcross, rows: list[Row]) -> list[Row]:
    """A run that was stopped early has lines with a time and nothing else."""

    def belongs(row: Row) -> bool:
        step, values = cell_at(row.cells, side), row.cells[side + 1 :]
        if kind in ("well", "well id"):
            return any(values) and first_cell(row.cells) not in AFTER_TABLE
        if hours(step) is not None:
            return True
        # A title such as 485,530 has fewer cells than a line of values.
        is_wide = sum(map(bool, values)) > min(len(across.wells) - 1, 3) or not step
        has_values = is_reading(next(filter(None, values), "")) or kind == "kinetic read"
        return (is_wide and has_values) or (step.isdigit() and len(step) < 3 and any(values))

    ends = (i for i, row in enumerate(rows) if first_cell(row.cells) in KINDS)
    end = next(ends, len(rows))
    if kind in ("well", "well id"):
        return list(takewhile(belongs, rows))
    if kind == "wavelength":
        own = takewhile(lambda row: cell_at(row.cells, side).isdigit(), rows[:end])
        return [row for row in own if any(row.cells[side + 1 :])]
    return list(takewhile(belongs, rows[:end]))


def _steps(
    sheet: Sheet, header: Row, title: str, side: int, rows: list[Row], days_added: int
) -> Found:
    rows = [row for row in rows if any(row.cells[side + 1 :])]
    cells = _with_temperature_joined(header.cells, rows)
    if cells is not header.cells:
        yield Skipped("", [header.line])
    require_whole_row(sheet, cells, rows)
    across = WellsAcross.of(cells)
    if (at := position_in(cells, "time")) is None and first_cell(cells) == "wavelength":
        yield from (across.read(row, f"{title} {row.cells[side]}") for row in rows)
        return
    at = across.positions[0] - 1 if at is None else at
    texts = [cell_at(row.cells, at) for row in rows]
    times = _elapsed(sheet, texts, rows, days_added)
    yield from (across.read(row, title, time_h=h) for row, h in zip(rows, times, strict=True))
    if untimed := [row.line for row, text in zip(rows, texts, strict=True) if not text]:
        message = (
            f"{counted(len(untimed), 'read')} of {title} without a time: "
            "it is taken from the interval of the others."
        )
        yield Problem(message, sheet.file, untimed[0], severity="info")


def _with_temperature_joined(header: list[str], rows: list[Row]) -> list[str]:
    """`T° GFP:485,530` heads one column, though its comma may have made two cells of it."""
    wells = WellsAcross.of(header).positions
    at = next((i for i, cell in enumerate(header[: wells[0]]) if re.match(r"T\W+ ", cell)), None)
    if at is None or at + 1 == wells[0] or any(any(row.cells[wells[-1] :]) for row in rows):
        return header
    return [*header[:at], ",".join(header[at : wells[0]]), *header[wells[0] :]]


def _days_added(rows: list[Row]) -> int:
    """Some workbooks count from another day than Excel does, as their time of day shows."""
    return int((hours(stated(rows[:25]).get("time", "")) or 0) // 24)


def _elapsed(sheet: Sheet, texts: list[str], rows: list[Row], days_added: int) -> list[float]:
    """A spreadsheet may have dropped the days, or left the times as fractions of a day."""
    known: dict[int, float] = {}
    last = offset = 0.0
    for index, (text, row) in enumerate(zip(texts, rows, strict=True)):
        if text:
            time_h = required_hours(text, "d", sheet, row.line)
            time_h -= 24 * days_added * (time_h >= 24 * days_added)
            if time_h < 24 and time_h + offset < last - 12:
                offset += 24
            last = known[index] = round(time_h + offset, 8)
    return [known[i] if i in known else _between(known, i, sheet, r) for i, r in enumerate(rows)]


def _between(known: dict[int, float], index: int, sheet: Sheet, row: Row) -> float:
    """On the line through the two nearest reads that have a time."""
    if len(known) < 2:
        message = "these values have no time. Export the file again, without editing it."
        raise InputError(Problem(message, sheet.file, row.line))
    a, b = sorted(known, key=lambda other: abs(other - index))[:2]
    time_h = known[a] + (known[b] - known[a]) * (index - a) / (b - a)
    return in_hours(max(round(3600 * time_h), 0))


def _results_across(
    sheet: Sheet, header: Row, across: WellsAcross, side: int, rows: list[Row]
) -> Found:
    require_whole_row(sheet, header.cells, rows)
    for line, cells in rows:
        # Commas in a name push its values to the right.
        end = side + 1 + max(len(cells) - len(header.cells), 0) * (sheet.separator == ",")
        while end < len(cells) and (_is_open(cells[side:end]) or _overhangs(cells, end, across)):
            end += 1
        name = ",".join(cells[side:end])
        found = across.read(Row(line, [*cells[: side + 1], *cells[end:]]), name)
        if name.lower() in LAYOUT or not is_mostly_numbers(found.values):
            yield Skipped("the layout" if name.lower() in LAYOUT else "", [line])
        else:
            yield found
            yield Skipped("", [line] * (end > side + 1 or is_reading(name)))


def _is_open(parts: list[str]) -> bool:
    name = "".join(parts)
    return name.count("[") > name.count("]")


def _overhangs(cells: list[str], end: int, across: WellsAcross) -> bool:
    """In a workbook, the only sign of a split name is a value beyond the last well."""
    beyond = cell_at(cells, end + len(across.wells))
    return bool(beyond and re.fullmatch(WAVELENGTH, cells[end]))


def _wells_down(sheet: Sheet, header: Row, title: str, rows: list[Row], above: list[Row]) -> Found:
    lines = [row.line for row in rows]
    if title.lower() == "layout" or not rows:
        yield Skipped("the layout", lines)
        return
    cells = header.cells
    surplus = filled_width(cells) - max(len(row.cells) for row in rows)
    if surplus <= 0:
        # A spreadsheet has filled the rows up.
        surplus = filled_width(cells) - max(filled_width(row.cells) for row in rows)
    if surplus > 0 and sheet.separator in (",", None):
        cells = _with_names_joined(cells, surplus, above)
        yield Skipped("", [header.line] * (cells is not header.cells))
    table = WellsDown(sheet, cells, rows)
    has_statistics = {"count", "std dev"} <= set(map(str.lower, cells))
    ignored = LAYOUT | STATISTICS if has_statistics else LAYOUT
    if any(cell.lower() in (*STATISTICS, "conc/dil") for cell in cells):
        yield Skipped("the layout and statistics of replicates", lines)
    for one in table.reads(table.column("well") or [], ignored, blank_read()):
        time_h = hours(one.readout)
        yield one if time_h is None else replace(one, readout=title, time_h=time_h)


def _with_names_joined(header: list[str], surplus: int, above: list[Row]) -> list[str]:
    """Two wavelengths are one name if the procedure has the second as an emission."""
    procedure = " ".join(cell for row in above[:200] for cell in row.cells)
    emitted = {match[1] for match in re.finditer(rf"Emission: *({WAVELENGTH})", procedure)}
    joined: list[str] = []
    for cell in header:
        last, half = joined[-1] if joined else "", re.fullmatch(rf"({WAVELENGTH})( ?\[.*)?", cell)
        is_pair = half and re.fullmatch(rf"[^,]*{WAVELENGTH}", last)
        if _is_open([last]) or (
            half and is_pair and (half[1] in emitted if emitted else ":" in last)
        ):
            joined[-1] += f",{cell}"
        else:
            joined.append(cell)
    return joined if 0 < len(header) - len(joined) <= surplus else header
