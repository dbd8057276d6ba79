"""Plate maps that are grids without row letters and column numbers."""

import re
from collections.abc import Callable
from itertools import groupby

from screen_platform.common.problems import Problem
from screen_platform.common.wells import MAX_COLUMNS, MAX_ROWS, PLATE_SHAPES
from screen_platform.readers.blocks import Block
from screen_platform.readers.grids import Grid, as_block
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.text_tables import GAP

SHAPES = {shape for size, shape in PLATE_SHAPES.items() if size >= 96}
"""Smaller plates look like the inner wells of larger ones."""
FEWEST_COLUMNS, FEWEST_ROWS = 6, 3
MOST_LINES = 400
MOST_MARGIN = 3
"""A block of 8 by 12 that lies further in may be the middle of a larger plate."""


def read_unlabelled_maps(
    sheets: list[Sheet], report: Callable[[Problem], None], *, is_listed_as_map: bool
) -> list[Block]:
    """Numbers alone are taken for a map only in a file that is listed as one."""
    blocks = [as_block(sheet, grid) for sheet, grid in _find(sheets)]
    has_names = not all(is_mostly_numbers([*block.cells(1)]) for block in blocks)
    if not blocks or not (has_names or is_listed_as_map):
        return []
    wells = [record.partition(GAP)[0] for record in blocks[0].records if record[-1] != GAP]
    message = (
        f"the grid has no labels, and is taken to run from {wells[0]} to {wells[-1]}. "
        "If it does not, add row letters and column numbers."
    )
    report(
        Problem(message, blocks[0].sheet.file, severity="info" if wells[0] == "A01" else "warning")
    )
    return blocks


def _find(sheets: list[Sheet]) -> list[tuple[Sheet, Grid]]:
    """Those whose shape shows where A01 is.

    It does if they fill a plate. In a workbook they may instead stand where their wells are, as
    the inner wells do from cell B2 on.
    """
    sheets = [sheet for sheet in sheets if len(sheet.records) <= MOST_LINES]
    whole = [(sheet, grid) for sheet in sheets for grid in _whole_plates(sheet)]
    placed = [(sheet, grid) for sheet in sheets if (grid := _in_place(sheet))]
    if any(grid.line > 1 or grid.side for _, grid in whole):
        found = whole
    else:
        # From the first cell on, a part of a plate may also be its inner wells without the margin.
        is_clear = whole or any(_has_margin(grid) or _is_whole(grid) for _, grid in placed)
        others = [pair for pair in placed if all(pair[0] is not sheet for sheet, _ in whole)]
        found = [*whole, *others] if is_clear else []
    return [(sheet, grid) for sheet, grid in found if not _has_labels(grid)]


def _whole_plates(sheet: Sheet) -> list[Grid]:
    """Runs of rows that are as high and as wide as a plate, with headings between them."""
    grids: list[Grid] = []
    above: list[Row] = []
    rows = sheet.rows(keep_empty=True)
    for is_wide, run in groupby(rows, lambda row: sum(map(bool, row.cells)) > 2):
        own = list(run)
        if not is_wide:
            above = [row for row in own if any(row.cells)]
            continue
        filled = [at for row in own for at, cell in enumerate(row.cells) if cell]
        left, width = min(filled), max(filled) - min(filled) + 1
        if (len(own), width) not in SHAPES or left > MOST_MARGIN:
            return []
        grids.append(_grid(own, left, width, list(range(1, len(own) + 1)), above))
    return grids


def _in_place(sheet: Sheet) -> Grid | None:
    """Text shows where its wells are only if it keeps the separators of a whole plate."""
    rows = sheet.rows(keep_empty=bool(sheet.separator))
    widths = {len(row.cells) for row in rows}
    if sheet.separator:
        fits = len(widths) == 1 and (len(rows), *widths) in SHAPES
    else:
        fits = len(rows) >= FEWEST_ROWS and FEWEST_COLUMNS <= max(widths) <= MAX_COLUMNS
    if not fits or _has_title(rows) or rows[-1].line > MAX_ROWS:
        return None
    return _grid(rows, 0, max(widths), [row.line for row in rows], [])


def _has_title(rows: list[Row]) -> bool:
    """It would shift every well. Merged over the grid, it is a word or two that do not recur."""
    top, *rest = (list(filter(None, row.cells)) for row in rows if any(row.cells))
    is_apart = len(set(top)) <= 2 and all(set(top).isdisjoint(row) for row in rest)
    return len(top) <= 2 or (is_apart and any(len(set(row)) > 2 for row in rest))


def _grid(rows: list[Row], left: int, width: int, numbers: list[int], above: list[Row]) -> Grid:
    """With an empty cell in the place of each row's letter."""
    own = [Row(line, ["", *cells]) for line, cells in rows]
    return Grid(rows[0].line, left, list(range(1, width + 1)), None, above, own, numbers)


def _has_margin(grid: Grid) -> bool:
    return grid.row_numbers[0] > 1 or not any(row.cells[1] for row in grid.rows)


def _is_whole(grid: Grid) -> bool:
    return (grid.row_numbers[-1], len(grid.numbers)) in SHAPES


def _has_labels(grid: Grid) -> bool:
    """Then it is a table, or a grid with only half of its labels."""
    rows = [row.cells[grid.side + 1 : grid.end] for row in grid.rows if any(row.cells)]
    columns = [column for column in zip(*rows, strict=False) if any(column)]
    top = [column[0] for column in columns if column[0]]
    is_header = len(set(top)) == len(top) and not is_mostly_numbers(top)
    return (
        top[:4] == ["1", "2", "3", "4"]
        or any(
            "".join(column[:4]).upper() in ("ABCD", "BCDE", "ABC", "BCD") for column in columns[:1]
        )
        or (is_header and any(is_mostly_numbers(column[1:]) for column in columns))
        or any(
            all(re.fullmatch(r"[A-Z]\d\d?", cell) for cell in c[1:]) and len(c[0]) > 3
            for c in columns
        )
    )
