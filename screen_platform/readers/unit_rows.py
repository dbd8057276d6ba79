"""A row of units under a table's header."""

import re
from collections.abc import Sequence
from dataclasses import replace

from screen_platform.common.units import HOURS_PER, is_concentration_unit
from screen_platform.readers.blocks import Block
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.text_tables import cells_of

OTHER_UNITS = re.compile(
    r"(?i)%.*|percent|r[lf]u|a\.?u\.?|od\d*|abs|c[pm]s|cpm|counts?|cells(/\w+)?|fold|ratio|mp|moi|gy"
    r"|[pnuµμm]?l|[uµμ]m(\^?[23²³])|px|pixels?|°c|k?da|g/mol|i?u/[muµμ]?l|photons(/s)?"
)
IN_BRACKETS = re.compile(r"[\[(].+[\])]")
STARTS_WITH_NUMBER = re.compile(r"[<>=≤≥ ]*[+−-]?[.,]?\d(?!/[a-z])")
WELL = re.compile(r"[A-Za-z]{1,2}\d{1,3}")
LENGTHS = ("nm", "um", "µm", "μm", "mm", "m")
ROWS_JUDGED = 200
NO_UNIT = ("", "na", "n/a", "none", "unit", "units")


def without_unit_row(block: Block) -> tuple[Block, dict[int, str]]:
    """The block from its first row of data on, and the unit at each position that has one."""
    if (units := units_in(block.records[:ROWS_JUDGED])) is None:
        return block, {}
    return replace(block, records=block.records[1:], lines=block.lines[1:]), units


def units_in(records: Sequence[str]) -> dict[int, str] | None:
    """By position, if the first of a table's rows gives units.

    Such a row has no number and no well, and a unit or a dash stands above a column of numbers.
    """
    cells = cells_of(records[0]) if records else []
    if any(STARTS_WITH_NUMBER.match(cell) or WELL.fullmatch(cell) for cell in cells):
        return None
    words = {at: cell for at, cell in enumerate(cells) if cell.lower().strip("-–") not in NO_UNIT}
    signs = [at for at, cell in enumerate(cells) if IN_BRACKETS.fullmatch(cell) or _is_unit(cell)]
    signs += [] if words else [at for at, cell in enumerate(cells) if cell]
    below = list(map(cells_of, records[1:])) if signs else []
    if not any(is_mostly_numbers([row[at] for row in below if at < len(row)]) for at in signs):
        return None
    units = {at: word.strip("[]() ") for at, word in words.items()}
    return {at: unit for at, unit in units.items() if unit.strip("-–")}


def with_unit(header: str, unit: str | None) -> str:
    """Only doses and times are converted, so other headers stay as screen.yaml may name them."""
    is_dose = unit and unit not in LENGTHS and is_concentration_unit(unit)
    return f"{header} ({unit})" if is_dose or (unit or "").lower() in HOURS_PER else header


def _is_unit(cell: str) -> bool:
    return bool(cell) and (
        cell.lower() in HOURS_PER
        or is_concentration_unit(cell)
        or bool(OTHER_UNITS.fullmatch(cell))
    )
