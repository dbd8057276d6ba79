"""From a file's headers to our column names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from screen_platform.common.names import column_name
from screen_platform.readers.blocks import Block
from screen_platform.readers.text_tables import GAP
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.names import FIELD, OUR_COLUMNS, OUR_NAME_FOR
from screen_platform.settings import Settings

GRID_CELLS = [1]
SET_NUMBER = "_set_"
"""Before the name of a raw file's column of numbers that may describe wells, not measure them."""


@dataclass
class Table:
    """A block under our names. Constants hold where a column is absent or its cell is empty."""

    file: InputFile
    block: Block
    columns: dict[str, list[int]]
    """The positions that make up each column; several are joined with an underscore."""
    constants: dict[str, str]

    @property
    def own_columns(self) -> dict[str, int]:
        """Those that are the user's and not ours, with their positions."""
        return {
            name: at[0]
            for name, at in self.columns.items()
            if name not in OUR_COLUMNS and name != FIELD and len(at) == 1
        }

    @property
    def own_headers(self) -> dict[str, str]:
        """Of the user's columns, as they are written."""
        if self.block.is_grid:
            return {}
        return {name: self.block.headers[at] for name, at in self.own_columns.items()}

    def cells(self, name: str) -> set[str]:
        """The different texts in a column. It is slow on long tables."""
        if len(positions := self.columns.get(name, [])) < 2:
            return self.block.cells(positions[0]) if positions else set()
        rows = (record.split(GAP) for record in self.block.records)
        return {
            "_".join(row[p].strip() for p in positions) for row in rows if len(row) > max(positions)
        }


def position_of(column: str, headers: Sequence[str]) -> int | None:
    """Of a column that screen.yaml gives by name, or by position from 1."""
    if column in headers:
        return headers.index(column)
    if column.isdecimal():
        return int(column) - 1 if 1 <= int(column) <= len(headers) else None
    spelled = [column_name(header) for header in headers]
    return spelled.index(column_name(column)) if column_name(column) in spelled else None


def name_columns(headers: list[str], file: InputFile, settings: Settings) -> dict[str, list[int]]:
    spelled = [column_name(header) for header in headers]
    named: dict[str, list[int]] = {}
    moved: set[int] = set()
    for ours, theirs in (settings.columns | file.source.columns).items():
        positions = [p for column in theirs if (p := position_of(column, headers)) is not None]
        if not positions or len(positions) < len(theirs):
            continue
        # The screen-wide mapping is written for some files, and must not garble the others.
        is_shared = ours not in file.source.columns
        already_ours = {p for p in positions if is_shared and spelled[p] in OUR_COLUMNS}
        is_by_position = is_shared and theirs[0].isdecimal() and file.kind != "raw"
        if not is_by_position and not (already_ours == set(positions) and ours in spelled):
            named[ours] = positions
            # The parts of a joined column stay, as a screen may be split by one of them.
            moved |= set(positions) - already_ours if len(positions) == 1 else set()
    mapped = set(named)
    for position, name in enumerate(spelled):
        is_unnamed = file.source.header and not headers[position]
        if position not in moved and name not in mapped and not is_unnamed:
            name = name or f"column_{position + 1}"
            named[f"{name}__{position + 1}" if name in named else name] = [position]
    for spelling, ours in OUR_NAME_FOR.items():
        if spelling in named and ours not in named:
            named[ours] = named.pop(spelling)
    return named


def set_numbers(table: Table, measured: Collection[str]) -> dict[str, list[int]]:
    """The `measured` columns with so few values that they may be a setting, such as serum."""
    columns = {name: at for name, at in table.own_columns.items() if name in measured}
    most = min(len(table.block.records), 96)
    return {
        SET_NUMBER + name: [at]
        for name, at in columns.items()
        if len(columns) > 1 and 3 * len(table.block.cells(at, most)) <= most
    }
