"""Tables with a header row, wherever in the sheet it is."""

from collections.abc import Callable
from itertools import islice
from statistics import median_high, median_low

from screen_platform.readers.blocks import Block, read_details
from screen_platform.readers.grids import cut_short, grid_header
from screen_platform.readers.sheets import GAP, Sheet

HEADER_SEARCH_ROWS = 100


def read_long_table(sheet: Sheet, is_header: Callable[[list[str]], bool]) -> Block | None:
    """The table under the first full-width row that `is_header` accepts."""
    top = [
        (index, _width(record))
        for index, record in enumerate(sheet.records[:HEADER_SEARCH_ROWS])
        if record.strip()
    ]
    usual_width = median_low(width for _, width in top[-20:]) if top else 0
    # A detail such as `Plate,P1` above the table may pass for a header, so wide rows go first.
    for index, width in sorted(top, key=lambda row: row[1] < usual_width):
        headers = [cell.strip() for cell in sheet.records[index].split(GAP)[:width]]
        if is_header(headers):
            following = next((sheet.records[later] for later, _ in top if later > index), "")
            if grid_header(headers, following.split(GAP)):
                return None
            block = _table_from(sheet, index + 1, headers)
            block.details = read_details(sheet.records[:index])
            return block
    return None


def read_headerless(sheet: Sheet) -> Block:
    """Its columns are known by position alone."""
    widths = map(_width, islice(filter(str.strip, sheet.records), 9))
    return _table_from(sheet, 0, [""] * median_high(widths))


def _width(record: str) -> int:
    return record.rstrip().count(GAP) + 1


def _table_from(sheet: Sheet, start: int, headers: list[str]) -> Block:
    """Empty rows go, and so do headers repeated where files were pasted together."""
    records, lines = sheet.records[start:], sheet.lines[start:]
    header = sheet.records[start - 1] if start else ""
    if header in records or not all(map(str.strip, records)):
        kept = [i for i, record in enumerate(records) if record.strip() and record != header]
        records, lines = [records[i] for i in kept], [lines[i] for i in kept]
    # Where every other row is whole, a last one without its last cells and line end was cut.
    if sheet.ends_mid_line and len(records) > 8 and lines[-1] == sheet.lines[-1]:
        *others, last = (record.count(GAP) + 1 for record in records[-9:])
        if last < len(headers) <= min(others):
            raise cut_short(sheet)
    return Block(sheet, headers, records, lines)
