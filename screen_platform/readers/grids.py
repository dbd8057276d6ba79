"""Plate grids: column numbers across the top, row letters down the side."""

from dataclasses import dataclass

from screen_platform.analysis.geometry import MAX_COLUMNS, ROW_NAMES
from screen_platform.problems import InputError, Problem
from screen_platform.readers.blocks import Block, filled_cells, read_details
from screen_platform.readers.sheets import GAP, Sheet

ROW_LETTERS = {spelling: name for name in ROW_NAMES for spelling in (name, name.lower())}
COLUMN_NUMBERS = {
    spelling: number
    for number in range(1, MAX_COLUMNS + 1)
    for spelling in (f"{number}", f"{number:02}", f"{number}.0")
}
CORNER_FILLERS = {"", "<>", "row", "rows", "well", "wells", "row/col", "row/column", "-"}

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class GridHeader:
    side: int
    """The position of the row letters."""
    numbers: list[int]
    corner: str | None
    has_neighbour: bool


def grid_header(row: list[str], next_row: list[str]) -> GridHeader | None:
    """A row heads a grid if it counts columns and the next starts with a row letter."""
    side = next((i for i, cell in enumerate(next_row[:8]) if cell.strip() in ROW_LETTERS), None)
    if side is None:
        return None
    cells = [cell.strip() for cell in row]
    # R's write.table leaves out the corner, so that the numbers start above the letters.
    if side == 0 and cells[:2] == ["1", "2"]:
        cells = ["", *cells]
    numbers = []
    for cell in cells[side + 1 :]:
        if cell not in COLUMN_NUMBERS:
            break
        numbers.append(COLUMN_NUMBERS[cell])
    # A letter in the corner is a plate's name if row A follows, and else a row of small values.
    if len(numbers) < 2 or (cells[side] in ROW_LETTERS and next_row[side].strip().upper() != "A"):
        return None
    corner = None if cells[side].lower() in CORNER_FILLERS else cells[side]
    beyond = cells[side + 1 + len(numbers) :]
    return GridHeader(side, numbers, corner, sum(cell in COLUMN_NUMBERS for cell in beyond) > 1)


def read_grids(sheet: Sheet) -> list[Block]:
    """All grids, one below the other. Absent rows and columns shift nothing."""
    filled = [
        (line, record.split(GAP))
        for line, record in zip(sheet.lines, sheet.records, strict=True)
        if record.strip()
    ]
    found: list[tuple[GridHeader, list[str], list[Row]]] = []
    between: list[Row] = []
    for (line, row), (_, next_row) in zip(filled, [*filled[1:], (0, [])], strict=True):
        if header := grid_header(row, next_row):
            if header.has_neighbour:
                message = (
                    "the column numbers are interrupted. Put grids below, not beside, each other."
                )
                raise InputError(Problem(message, sheet.file, line))
            found.append((header, [GAP.join(cells) for _, cells in between], []))
            between = []
        elif found and _row_letter(row, found[-1][0].side):
            _refuse_unlettered(between, found[-1][0], sheet)
            between = []
            found[-1][2].append((line, row))
        else:
            between.append((line, row))
    return [_to_block(sheet, *grid) for grid in found]


def _row_letter(row: list[str], side: int) -> str | None:
    return ROW_LETTERS.get(row[side].strip()) if side < len(row) else None


def _refuse_unlettered(rows: list[Row], header: GridHeader, sheet: Sheet) -> None:
    for line, row in rows:
        if "".join(row[header.side + 1 :]).strip():
            message = "this row of the grid does not start with a row letter. Correct it."
            raise InputError(Problem(message, sheet.file, line))


def _to_block(sheet: Sheet, header: GridHeader, above: list[str], rows: list[Row]) -> Block:
    width = len(header.numbers)
    suffixes = [f"{number:02}" for number in header.numbers]
    records, lines = [], []
    for line, row in rows:
        letter, values = _row_letter(row, header.side), row[header.side + 1 :]
        # Readers print a label after each row, so only a further number is a cell too many.
        surplus = "".join(GAP + cell for cell in values[width:] if cell.strip().isdigit())
        values = values[:width] + [""] * (width - len(values))
        records += [
            f"{letter}{suffix}{GAP}{value}{surplus}"
            for suffix, value in zip(suffixes, values, strict=True)
        ]
        lines += [line] * width
    title = filled_cells(above[-1]) if above else []
    return Block(
        sheet,
        headers=["well", "value"],
        records=records,
        lines=lines,
        details=read_details(above),
        is_grid=True,
        corner=header.corner,
        heading=title[0] if len(title) == 1 else None,
    )
