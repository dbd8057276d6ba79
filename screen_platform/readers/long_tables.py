"""Tables with a header row, wherever in the sheet it is."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from statistics import median_high

from screen_platform.common.problems import Problem
from screen_platform.readers.blocks import Block, read_details
from screen_platform.readers.grids import cut_short, grid_header
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.text_tables import (
    GAP,
    HEADER_SEARCH_ROWS,
    SUMMARY,
    cells_of,
    data_rows,
    find_header,
    width_of,
)


def read_long_table(sheet: Sheet, is_header: Callable[[list[str]], bool]) -> Block | None:
    """The table under the first full-width row that `is_header` accepts."""
    if (index := find_header(sheet.records, is_header)) is None:
        return None
    header = sheet.records[index]
    headers = cells_of(header)[: width_of(header)]
    following = next(filter(str.strip, sheet.records[index + 1 : HEADER_SEARCH_ROWS]), "")
    if grid_header(headers, following.split(GAP)):
        return None
    block = _table_from(sheet, index + 1, headers)
    block.details = read_details(sheet.records[:index])
    return block


def read_headerless(sheet: Sheet) -> Block:
    """Its columns are known by position alone."""
    widths = map(width_of, islice(filter(str.strip, sheet.records), 9))
    return _table_from(sheet, 0, [""] * median_high(widths))


def without_totals(block: Block, report: Callable[[Problem], None]) -> Block:
    if not block.records or not SUMMARY.match(block.records[-1]):
        return block
    message = "the last row sums up the others, and is left out. If it is a treatment, move it up."
    report(Problem(message, block.sheet.file, block.lines[-1], severity="warning"))
    return replace(block, records=block.records[:-1], lines=block.lines[:-1])


def _table_from(sheet: Sheet, start: int, headers: list[str]) -> Block:
    header = sheet.records[:start][-1:]
    records, lines = data_rows(sheet.records[start:], sheet.lines[start:], header)
    # Where every other row is whole, a last one without its last cells and line end was cut.
    if sheet.ends_mid_line and len(records) > 8 and lines[-1] == sheet.lines[-1]:
        *others, last = (record.count(GAP) + 1 for record in records[-9:])
        if last < len(headers) <= min(others):
            raise cut_short(sheet)
    return Block(sheet, headers, records, lines)
