"""Plate grids: column numbers across the top, row letters down the side."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from screen_platform.common.problems import InputError, Problem
from screen_platform.common.wells import MAX_COLUMNS, PLATE_SHAPES, ROW_NAMES
from screen_platform.readers.blocks import Block, read_details
from screen_platform.readers.row_labels import AFTER_Z, LABELS, row_numbers, unclear_row
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.text_tables import GAP, filled_cells

COLUMN_NUMBERS = {
    spelling: number
    for number in range(1, MAX_COLUMNS + 1)
    for spelling in (f"{number}", f"{number:02}", f"{number}.0")
}
CORNER_FILLERS = {"", "<>", "row", "rows", "well", "wells", "row/col", "row/column", "-"}
WAVELENGTH = rf"{GAP}[2-9]\d\d"
"""The same after every row, it is the rows' label."""
ROWS_FOR_COLUMNS = {columns: rows for rows, columns in PLATE_SHAPES.values()}


@dataclass
class Grid:
    line: int
    side: int
    """The position of the row letters. The values follow it."""
    numbers: list[int]
    corner: str | None = None
    above: list[Row] = field(default_factory=list)
    """The rows between the grid before and this one."""
    rows: list[Row] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)
    """The plate row of each of `rows`, from 1."""

    @property
    def heading(self) -> str | None:
        """The line of text right above it."""
        title = filled_cells(GAP.join(self.above[-1].cells)) if self.above else []
        return title[0] if len(title) == 1 else None

    @property
    def end(self) -> int:
        return self.side + 1 + len(self.numbers)

    @property
    def lacks_last_rows(self) -> bool:
        """Whether its rows run on from A, and stop before the end of a plate as wide as it is."""
        found = set(self.row_numbers)
        is_from_start = self.numbers[0] == 1 and len(found) == max(found)
        return is_from_start and len(found) < ROWS_FOR_COLUMNS.get(self.numbers[-1], 0)

    def unfold(self) -> tuple[list[str], list[str], list[int]]:
        """The well, the text and the line of every cell."""
        width = len(self.numbers)
        suffixes = [f"{number:02}" for number in self.numbers]
        wells, values, lines = [], [], []
        for (line, cells), number in zip(self.rows, self.row_numbers, strict=True):
            own = cells[self.side + 1 : self.end]
            wells += [ROW_NAMES[number - 1] + suffix for suffix in suffixes]
            values += own + [""] * (width - len(own))
            lines += [line] * width
        return wells, values, lines


def grid_header(row: list[str], next_row: list[str], line: int = 0) -> Grid | None:
    """A row heads a grid if it counts columns and the next starts with a row letter."""
    side = next((i for i, cell in enumerate(next_row[:8]) if cell.strip() in LABELS), None)
    if side is None:
        return None
    # R's write.table leaves out the corner, so that the numbers start above the letters.
    cells = ["", *row] if side == 0 and row[:2] == ["1", "2"] else row
    numbers = []
    for cell in cells[side + 1 :]:
        if cell not in COLUMN_NUMBERS:
            break
        numbers.append(COLUMN_NUMBERS[cell])
    if not numbers or (len(numbers) < 2 and cells[side] != "<>"):
        return None
    # A letter in the corner is a plate's name if row A follows, and else a row of small values.
    is_counting = len(numbers) > 2 and numbers == list(range(1, len(numbers) + 1))
    if cells[side] in LABELS and not (is_counting and next_row[side].strip().upper() == "A"):
        return None
    return Grid(line, side, numbers, None if cells[side].lower() in CORNER_FILLERS else cells[side])


def find_grids(
    sheet: Sheet, rows: list[Row], *, is_stacked: bool = False, small_follow_z: bool = False
) -> list[Grid]:
    """All grids, one below the other. Absent rows and columns shift nothing.

    `is_stacked`: a plate row may go on in lines without a letter, each with a label at its end.
    `small_follow_z`: the instrument is known to call the rows after Z a to f.
    """
    grids: list[Grid] = []
    between: list[Row] = []
    for index, row in enumerate(rows):
        last = grids[-1] if grids else None
        if is_stacked and last and not between and _goes_on(row.cells, last):
            last.rows.append(row)
        elif index + 1 < len(rows) and (
            grid := grid_header(row.cells, rows[index + 1].cells, row.line)
        ):
            if sum(cell in COLUMN_NUMBERS for cell in row.cells[grid.end :]) > 1:
                message = (
                    "the column numbers are interrupted. Put grids below, not beside, each other."
                )
                raise InputError(Problem(message, sheet.file, row.line))
            grid.above, between = between, []
            grids.append(grid)
        elif last and last.side < len(row.cells) and row.cells[last.side] in LABELS:
            _refuse_unlettered(between, last, sheet)
            between = []
            last.rows.append(row)
        else:
            between.append(row)
    grids = [grid for grid in grids if grid.rows]
    for grid in grids:
        _number_rows(grid, sheet, small_follow_z)
    if grids and sheet.ends_mid_line:
        line, cells = grids[-1].rows[-1]
        if line == sheet.lines[-1] and len(cells) < grids[-1].end:
            raise cut_short(sheet, line)
    return grids


def cut_short(sheet: Sheet, line: int | None = None) -> InputError:
    message = (
        "the file is truncated: it stops before its data are complete. Copy or export it again."
    )
    return InputError(Problem(message, sheet.file, line or sheet.lines[-1]))


def _goes_on(cells: list[str], grid: Grid) -> bool:
    return bool(grid.rows) and not any(cells[: grid.side + 1]) and any(cells[grid.end :])


def _refuse_unlettered(rows: list[Row], grid: Grid, sheet: Sheet) -> None:
    for line, cells in rows:
        if any(cells[grid.side + 1 :]):
            message = "this row of the grid does not start with a row letter. Correct it."
            raise InputError(Problem(message, sheet.file, line))


def _number_rows(grid: Grid, sheet: Sheet, small_follow_z: bool) -> None:
    labels = [row.cells[grid.side] for row in grid.rows]
    # Rows run downwards, so a small letter that comes after its capital's place is another row.
    has_twins = small_follow_z or any(
        label in AFTER_Z and earlier.isupper() and earlier >= label.upper()
        for earlier, label in pairwise(labels)
    )
    numbers = row_numbers(set(labels), max(grid.numbers), has_twins=has_twins)
    if small_follow_z:
        numbers |= AFTER_Z if any(map(str.isupper, labels)) or max(grid.numbers) > 24 else {}
    for label, row in zip(labels, grid.rows, strict=True):
        if label and label not in numbers:
            raise InputError(Problem(unclear_row(label), sheet.file, row.line))
        grid.row_numbers.append(numbers[label] if label else grid.row_numbers[-1])


def read_grids(sheet: Sheet) -> list[Block]:
    return [as_block(sheet, grid) for grid in find_grids(sheet, sheet.rows())]


def as_block(sheet: Sheet, grid: Grid) -> Block:
    wells, values, lines = grid.unfold()
    is_at_end = bool(sheet.separator) and lines[-1] >= sheet.lines[-1] - sheet.ends_mid_line
    # Readers print a label after each row, so only a further number is a cell too many.
    surplus = {
        line: "".join(GAP + cell for cell in cells[grid.end :] if cell.isdigit())
        for line, cells in grid.rows
    }
    if (
        len(surplus) > 2
        and len(set(surplus.values())) == 1
        and re.fullmatch(WAVELENGTH, surplus[lines[0]])
    ):
        surplus = dict.fromkeys(surplus, "")
    return Block(
        sheet,
        headers=["well", "value"],
        records=[
            f"{well}{GAP}{value}{surplus[line]}"
            for well, value, line in zip(wells, values, lines, strict=True)
        ],
        lines=lines,
        details=read_details([GAP.join(row.cells) for row in grid.above]),
        is_grid=True,
        corner=grid.corner,
        heading=grid.heading,
        lacks_last_rows=is_at_end and grid.lacks_last_rows and len(grid.numbers) >= 12,
    )
