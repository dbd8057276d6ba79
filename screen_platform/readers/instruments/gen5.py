"""Agilent BioTek Gen5, for Synergy and Cytation: stacked grids, time courses and well lists."""

import re
from collections.abc import Iterator
from dataclasses import replace

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.grids import Grid, cut_short, find_grids
from screen_platform.readers.instruments.gen5_tables import LAYOUT, Found, read_tables, title_in
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    first_cell,
    grid_read,
    require_whole_grid,
    stated,
)
from screen_platform.readers.instruments.times import hours
from screen_platform.readers.numbers import is_reading
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

MEASURED = (
    r"(?i)(?!blank )(.*:)?(\d{3}[\d,/ ]*|lum|alpha|(\w+ )?spectrum)"
    r"(\[(\d+|parallel|perpendicular)\])?( \d+)?"
)
"""A label that ends in its wavelengths. Any other is the outcome of a data reduction step."""


LABELLED_GRID = re.compile(r"(?m)^(?:(.*)\n+)?\|+(1\|2[|\d]*?)\|*\n\|*a\|(.*?)\|*$")
TIME_COURSE = re.compile(r"(?m)^\|*time\|t\W+ [^\n]*\|[a-p]\d")


def recognises(glimpse: str) -> bool:
    if "kaleido" in glimpse:
        return False
    if any(mark in glimpse for mark in ("software version", "procedure details", "procedure summ")):
        return "plate number" in glimpse or "plate type" in glimpse
    # The header is optional. Then only the names give it away: after each row, or after T°.
    if "time|t" in glimpse and TIME_COURSE.search(glimpse):
        return True
    for heading, numbers, row in LABELLED_GRID.findall(glimpse) if "|1|2|" in glimpse else ():
        heading, label = heading.strip("|"), "|".join(row.split("|")[numbers.count("|") + 1 :])
        if label and (heading in (label, "results") or label in ("well id", "conc/dil")):
            return True
    return False


def read(sheet: Sheet) -> Found:
    rows = sheet.rows()
    starts = [i for i, row in enumerate(rows) if first_cell(row.cells) == "plate number"][1:]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        section = rows[start:end]
        found = [*read_tables(sheet, section), *_grids(sheet, section)]
        yield from (one for one in found if not isinstance(one, Read))
        reads, repeats = _without_repeats([one for one in found if isinstance(one, Read)])
        yield Skipped("curve fits", _curve_fits(section))
        yield Skipped("values that are shown a second time", repeats)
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


def refuse_layout(sheet: Sheet) -> None:
    """For a sheet without reads, whose doses would otherwise pass for a plain grid of values."""
    for grid in find_grids(sheet, sheet.rows(), is_stacked=True):
        if not LAYOUT.isdisjoint(name.lower() for name in (grid.heading or "", *_by_label(grid))):
            message = (
                "this is Gen5's layout, and no results were found. Export the results too, or "
                "name the sheet that has them under sheet: in screen.yaml."
            )
            raise InputError(Problem(message, sheet.file, grid.line))


def _curve_fits(rows: list[Row]) -> list[int]:
    lines: list[int] = []
    for line, cells in rows:
        if "Curve Name" in cells[:2] or (lines and lines[-1] == line - 1):
            lines.append(line)
    return lines


def _without_repeats(reads: list[Read]) -> tuple[list[Read], list[int]]:
    """A report may show one read as a grid, and again in any number of tables."""
    if len({(one.readout, one.time_h) for one in reads}) == len(reads):
        return reads, []
    shown: dict[tuple[str, float | None], set[tuple[str, str]]] = {}
    kept: set[int] = set()
    repeats: list[int] = []
    for one in sorted(reads, key=lambda one: one.values.count("") - len(one.values)):
        wells = (re.sub(r"(?<=\D)0", "", well) for well in one.wells)
        cells = {cell for cell in zip(wells, one.values, strict=True) if cell[1]}
        earlier = shown.setdefault((one.readout, one.time_h), set())
        if cells <= earlier:
            repeats += one.lines
        else:
            kept.add(id(one))
        earlier |= cells
    return [one for one in reads if id(one) in kept], repeats


def _grids(sheet: Sheet, rows: list[Row]) -> Iterator[Read | Skipped]:
    grids = find_grids(sheet, rows, is_stacked=True)
    for grid in grids:
        heading = grid.heading or "value"
        if grid.above and re.fullmatch(MEASURED, title := title_in(grid.above[-1])):
            heading = title
        parts = _by_label(grid)
        if len({len(part.rows) for part in parts.values()}) > 1:
            raise cut_short(sheet, grid.rows[-1].line)
        # A time course may be exported as a grid per read, such as `600 - Time 0:04:00`.
        step = re.search(r"(?i)\bTime:? *(\d+:[\d:.]+)|\((\d+:[\d:.]+)\)", heading)
        for label, part in parts.items():
            readout = label or heading
            if step:
                readout = re.split(r"(?i)[ -]*(?:\bTime\b|Read ?#|\(\d+:)", readout)[0] or "value"
            lines = [row.line for row in part.rows]
            if LAYOUT.isdisjoint({heading.lower(), label.lower()}):
                found = grid_read(part, readout, time_h=hours(step[1] or step[2]) if step else None)
                # A run that was stopped early has grids without values, all at the time 0.
                is_untaken = found.time_h == 0 and set(found.values) <= {"", "?????"}
                yield Skipped("reads that were never taken", lines) if is_untaken else found
                yield Skipped("", lines if any(map(is_reading, label.split(","))) else [])
            else:
                yield Skipped("the layout", lines)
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


FORMAT = Format("Gen5", recognises, read)
