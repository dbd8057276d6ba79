"""Grids without row letters or column numbers, whose shape alone places the values."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

from screen_platform.common.problems import InputError, Problem, counted
from screen_platform.common.wells import PLATE_SHAPES, well_name
from screen_platform.readers.grids import cut_short
from screen_platform.readers.instruments.interface import Read
from screen_platform.readers.sheets import Row, Sheet

COLUMNS_FOR_ROWS = dict(PLATE_SHAPES.values())


@cache
def wells_in(n_rows: int, n_columns: int, top: int = 1, left: int = 1) -> tuple[str, ...]:
    """Row by row."""
    rows, columns = range(top, top + n_rows), range(left, left + n_columns)
    return tuple(well_name(row, column) for row in rows for column in columns)


def bare_read(rows: Sequence[Row], readout: str, width: int, top: int = 1, left: int = 1) -> Read:
    """The first `width` cells of each row, which holds nothing before its values."""
    values = chain.from_iterable((row.cells + [""] * width)[:width] for row in rows)
    lines = chain.from_iterable([row.line] * width for row in rows)
    return Read(readout, wells_in(len(rows), width, top, left), list(values), list(lines))


def filled_width(cells: Sequence[str]) -> int:
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell), 0)


def whole_plate(sheet: Sheet, rows: Sequence[Row], readout: str) -> Read:
    """Of a grid that must have a cell for every well, as else nothing says where it starts."""
    width = COLUMNS_FOR_ROWS.get(len(rows), 0)
    widths = {filled_width(row.cells) for row in rows}
    if max(widths) == width and all(len(row.cells) >= width for row in rows):
        return bare_read(rows, readout, width)
    if sheet.ends_at(rows[-1].line) and max(widths) in COLUMNS_FOR_ROWS.values():
        raise cut_short(sheet)
    raise part_of_a_plate(sheet, rows[0].line, len(rows), max(widths))


def part_of_a_plate(sheet: Sheet, line: int, n_rows: int, width: int) -> InputError:
    message = (
        f"this grid has no labels, and its {counted(n_rows, 'line')} of {counted(width, 'value')} "
        "are no whole plate, so nothing says which wells were read. Export it whole or with well "
        "numbers, or give its wells in screen.yaml, as in format: {shape: grid, wells: B02:G11}."
    )
    return InputError(Problem(message, sheet.file, line))
