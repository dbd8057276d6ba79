"""A row of units under a table's header."""

import re
from dataclasses import replace

from screen_platform.common.units import HOURS_PER, is_concentration_unit
from screen_platform.readers.blocks import Block
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.text_tables import cells_of

OTHER_UNITS = re.compile(
    r"(?i)%.*|percent|r[lf]u|a\.?u\.?|od\d*|abs|c[pm]s|cpm|counts?|cells(/\w+)?|fold|ratio|mp|moi|gy"
    r"|[pnuµμm]?l|[uµμ]m(\^?[23²³])|px|pixels?|°c|k?da|g/mol|i?u/[muµμ]?l|photons(/s)?"
)
IN_BRACKETS = re.compile(r"[\[(](.+)[\])]")
STARTS_WITH_NUMBER = re.compile(r"[<>=≤≥ ]*[+−-]?[.,]?\d(?!/[a-z])")
WELL = re.compile(r"[A-Za-z]{1,2}\d{1,3}")
NO_UNIT = ("", "na", "n/a", "none", "unit", "units")


def without_unit_row(block: Block) -> tuple[Block, dict[int, str]]:
    """The block from its first row of data on, and the unit at each position that has one.

    A row gives units if it has no number and no well, and a unit stands above a column of numbers.
    """
    if len(block.records) < 2:
        return block, {}
    cells = cells_of(block.records[0])
    if any(STARTS_WITH_NUMBER.match(cell) or WELL.fullmatch(cell) for cell in cells):
        return block, {}
    rest = replace(block, records=block.records[1:], lines=block.lines[1:])
    units = {
        position: match[1].strip() if match else cell
        for position, cell in enumerate(cells)
        if (match := IN_BRACKETS.fullmatch(cell)) or _is_unit(cell)
    }
    if any(is_mostly_numbers([*rest.cells(position, most=100)]) for position in units):
        # In such a row, any word under a column is its unit.
        words = {
            at: cell for at, cell in enumerate(cells) if cell.lower().strip("-–/") not in NO_UNIT
        }
        return rest, {at: unit for at, unit in (words | units).items() if unit.strip("-–")}
    return block, {}


def _is_unit(cell: str) -> bool:
    return bool(cell) and (
        cell.lower() in HOURS_PER
        or is_concentration_unit(cell)
        or bool(OTHER_UNITS.fullmatch(cell))
    )
