"""PerkinElmer and Revvity EnVision: grids between blocks of plate information."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.grids import ROWS_FOR_COLUMNS, Grid, cut_short, find_grids
from screen_platform.readers.instruments.bare_grids import (
    COLUMNS_FOR_ROWS,
    filled_width,
    part_of_a_plate,
)
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import cell_at, first_cell, grid_read
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.text_tables import GAP
from screen_platform.readers.unread import Skipped

INFORMATION, FOOTER = "plate information", "exported with envision"
TITLES = ("results for", "calculated results")
PROTOCOL = ("basic assay information", "protocol information", "platemap", FOOTER)

Information = dict[str, str]


def recognises(glimpse: str) -> bool:
    return FOOTER in glimpse or (INFORMATION in glimpse and "barcode" in glimpse)


def read(sheet: Sheet) -> Iterator[Read | Skipped | Problem]:
    every_row = sheet.rows()
    rows = _without_protocol(every_row)
    starts = [i for i, row in enumerate(rows) if first_cell(row.cells) == INFORMATION]
    plates = {rows[i].line: _information(rows[i + 1 : i + 25]) for i in starts}
    protocol = {row.line for row in every_row} - {row.line for row in rows}
    details = _information_lines(rows)
    yield Skipped("the protocol and plate information", sorted(protocol | details))
    labelled = find_grids(sheet, rows)
    bare = _bare_grids(sheet, rows, labelled, details)
    grids = sorted([*labelled, *bare], key=lambda grid: grid.line)
    if sheet.separator and (not rows or rows[-1] is every_row[-1]) and plates:
        yield _without_footer(sheet, rows, grids)
    # An export option puts each plate's information after its values.
    is_after = (
        bool(grids and plates) and grids[0].line < min(plates) and grids[-1].line < max(plates)
    )
    found = []
    for grid in grids:
        if is_after:
            line = min(line for line in plates if line > grid.line)
        else:
            line = max((line for line in plates if line < grid.line), default=0)
        found.append((grid, plates.get(line, {})))
    is_repeated = len({information.get("repeat") for _, information in found} - {None}) > 1
    for grid, information in found:
        yield _as_read(grid, information, is_repeated)


def _without_protocol(rows: list[Row]) -> list[Row]:
    """The protocol, before or after the plates, has a grid of its own that holds no values."""
    kept, is_protocol = [], False
    for row in rows:
        start = first_cell(row.cells)
        if start.startswith(PROTOCOL):
            is_protocol = True
        elif start == INFORMATION or start.startswith(TITLES):
            is_protocol = False
        if not is_protocol:
            kept.append(row)
    return kept


def _information_lines(rows: list[Row]) -> set[int]:
    """Of each table that starts with a column of plate numbers, and of its header."""
    lines: set[int] = set()
    for row in rows:
        is_header = row.cells[0].lower() == "plate" and sum(map(bool, row.cells)) > 3
        if is_header or (row.line - 1 in lines and row.cells[0].isdigit()):
            lines.add(row.line)
    return lines


def _information(rows: list[Row]) -> Information:
    """A header with one row under it, or a pair on each row."""
    for above, row in pairwise(rows[:4]):
        if "repeat" in (header := [cell.lower() for cell in above.cells]) and header[0] != "repeat":
            pairs = list(zip(header, row.cells, strict=False))
            break
    else:
        own = takewhile(lambda row: not first_cell(row.cells).endswith("information"), rows)
        pairs = [(row.cells[0].lower(), next(filter(None, row.cells[1:]), "")) for row in own]
    return {key: re.sub(r'^="(.*)"$', r"\1", value) for key, value in pairs}


def _bare_grids(
    sheet: Sheet, rows: list[Row], labelled: list[Grid], information: set[int]
) -> Iterator[Grid]:
    """Without letters or numbers, a line of separators alone is a plate row that was not read."""
    taken = {line for grid in labelled for line in (grid.line, *(row.line for row in grid.rows))}
    taken |= information
    kept = {row.line: index for index, row in enumerate(rows)}
    run: list[Row] = []
    for line, record in zip([*sheet.lines, 0], [*sheet.records, ""], strict=True):
        if line not in taken and record.count(GAP) > 2 and _is_values(record):
            run.append(Row(line, ["", *map(str.strip, record.split(GAP))]))
            continue
        if filled := [kept[row.line] for row in run if row.line in kept]:
            if len(run) not in COLUMNS_FOR_ROWS and len(filled) in COLUMNS_FOR_ROWS:
                run = _without_padding(run, len(filled))
            width = COLUMNS_FOR_ROWS.get(len(run), 0)
            if not line and len(run[-1].cells) <= width:
                raise cut_short(sheet)
            if not width or any(any(row.cells[width + 1 :]) for row in run):
                if not line:
                    raise cut_short(sheet)
                message = (
                    f"this grid has no row letters, and its {len(run)} lines fit no plate. "
                    "Use the export as the reader wrote it, or export it with labels."
                )
                raise InputError(Problem(message, sheet.file, run[0].line))
            _require_place(sheet, run, width)
            above, numbers = rows[max(filled[0] - 1, 0) : filled[0]], list(range(1, width + 1))
            yield Grid(run[0].line, 0, numbers, None, above, run, list(range(1, len(run) + 1)))
        run = []


def _require_place(sheet: Sheet, run: list[Row], width: int) -> None:
    """A grid that stops before the last column must show that unread wells keep their cells.

    The reader closes each row with a separator. A spreadsheet fills every line to one length.
    """
    last = max(filled_width(row.cells[1:]) for row in run)
    if last == width or not any(row.cells[1] for row in run):
        return
    is_padded = not sheet.separator or len({r.count(GAP) for r in sheet.records if r}) == 1
    if is_padded or any(len(row.cells[1:]) != width + 1 for row in run):
        raise part_of_a_plate(sheet, run[0].line, len(run), last)


def _without_padding(run: list[Row], n_rows: int) -> list[Row]:
    """A spreadsheet fills the empty lines around a grid. Only a full grid can be told from them."""
    filled = [row for row in run if any(row.cells)]
    is_full = any(any(row.cells[COLUMNS_FOR_ROWS[n_rows] :]) for row in filled)
    return filled if is_full and filled[-1].line - filled[0].line + 1 == n_rows else run


def _is_values(record: str) -> bool:
    """Rows of information start with the plate's number too, but always hold a time of day."""
    cells = list(filter(None, map(str.strip, record.split(GAP))))
    return ":" not in record and (not cells or is_mostly_numbers(cells, share=0.5))


def _without_footer(sheet: Sheet, rows: list[Row], grids: list[Grid]) -> Problem:
    last = grids[-1] if grids else None
    is_complete = last and last.row_numbers[-1] == ROWS_FOR_COLUMNS.get(last.numbers[-1])
    if not last or not is_complete or last.rows[-1].line < rows[-1].line:
        raise cut_short(sheet)
    message = "the export's closing line is missing. Check that no plate was cut off its end."
    return Problem(message, sheet.file, sheet.lines[-1], severity="warning")


def _as_read(grid: Grid, information: Information, is_repeated: bool) -> Read:
    title = " ".join(cell_at(grid.above[-1].cells, 0).split()) if grid.above else ""
    if title.lower().startswith(TITLES[0]):
        readout = re.sub(r" \([^()]*\)$", "", title[len(TITLES[0]) :].strip())
    else:
        formula = title.partition(":")[2] if title.lower().startswith(TITLES[1]) else ""
        formula = formula or information.get("formula", "")
        readout = re.split(" = | where ", formula)[0].strip() or information.get("label", "value")
    if is_repeated:
        readout += f", repeat {information.get('repeat')}"
    number = f"Plate {information.get('plate', 1)}"
    barcode = information.get("barcode", "")
    # Where it finds no barcode, the reader may fill in the time.
    is_barcode = barcode and not re.search(r"\d:\d\d|^n/a$|^no ?read", barcode.lower())
    return grid_read(
        grid,
        readout,
        plate=barcode if is_barcode else number,
        is_calculated=title.lower().startswith(TITLES[1]) or "formula" in information,
    )


FORMAT = Format("EnVision", recognises, read)
