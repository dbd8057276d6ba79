"""Tables with a header row, wherever in the sheet it is."""

from collections.abc import Callable
from itertools import islice, zip_longest
from statistics import median_high, median_low

from screen_platform.readers.blocks import Block, read_details
from screen_platform.readers.grids import grid_header
from screen_platform.readers.sheets import Sheet

HEADER_SEARCH_ROWS = 100


def read_long_table(sheet: Sheet, is_header: Callable[[list[str]], bool]) -> Block | None:
    """The table under the first full-width row that `is_header` accepts."""
    top = [
        (index, width)
        for index, row in enumerate(islice(sheet.rows, HEADER_SEARCH_ROWS))
        if (width := _width(row))
    ]
    usual_width = median_low(width for _, width in top[-20:]) if top else 0
    # A detail such as `Plate,P1` above the table may pass for a header, so wide rows go first.
    for index, width in sorted(top, key=lambda row: row[1] < usual_width):
        headers = [cell.strip() for cell in sheet.rows[index][:width]]
        if is_header(headers):
            next_row = next((sheet.rows[later] for later, _ in top if later > index), [])
            if grid_header(headers, next_row):
                return None
            block = _table_from(sheet, index + 1, headers)
            block.details = read_details(sheet.rows[:index])
            return block
    return None


def read_headerless(sheet: Sheet) -> Block:
    """Its columns are known by position alone."""
    widths = list(islice(filter(None, map(_width, sheet.rows)), 9))
    return _table_from(sheet, 0, [""] * median_high(widths))


def _width(row: list[str]) -> int:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _table_from(sheet: Sheet, start: int, headers: list[str]) -> Block:
    rows, lines = sheet.rows[start:], sheet.lines[start:]
    width = len(headers)
    first_cells = [row[0].strip() if row else "" for row in rows]
    if "" in first_cells or headers[0] in first_cells:
        # Empty rows go, and so do headers repeated where files were pasted together.
        kept = [
            index
            for index, row in enumerate(rows)
            if "".join(row).strip() and [cell.strip() for cell in row[:width]] != headers
        ]
        rows, lines = [rows[index] for index in kept], [lines[index] for index in kept]
    overflowing = set()
    if max(map(len, rows), default=0) > width:
        if sheet.separator:
            overflowing = {n for n, row in zip(lines, rows, strict=True) if _width(row) > width}
        rows = [row[:width] for row in rows]
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (width - len(columns))
    return Block(sheet, headers, list(columns), lines, overflowing_lines=overflowing)
