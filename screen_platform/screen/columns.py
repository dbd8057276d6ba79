"""From a file's headers to our column names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from screen_platform.problems import InputError, Problem, did_you_mean, listing
from screen_platform.readers.blocks import Block, filled_cells
from screen_platform.readers.grids import read_grids
from screen_platform.readers.long_tables import read_headerless, read_long_table
from screen_platform.readers.sheets import GAP, Sheet, read_sheets
from screen_platform.screen.files import InputFile
from screen_platform.screen.names import OUR_COLUMNS, OUR_NAME_FOR, column_name
from screen_platform.screen.settings import Settings

DOSE_WITH_UNIT = re.compile(r"(?:dose|concentration|conc)(_[23])?_([fpnum]?m|[pnum]g_[mu]?l)")
GRID_CELLS = [1]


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
            if name not in OUR_COLUMNS and len(at) == 1
        }

    def cells(self, name: str) -> set[str]:
        """The different texts in a column. It is slow on long tables."""
        if len(positions := self.columns.get(name, [])) < 2:
            return self.block.cells(positions[0]) if positions else set()
        rows = (record.split(GAP) for record in self.block.records)
        return {
            "_".join(row[p].strip() for p in positions) for row in rows if len(row) > max(positions)
        }


@dataclass(frozen=True)
class Needs:
    """The columns by which a kind of file's header is recognised: all of any one choice."""

    choices: list[set[str]]
    wording: str
    allows_grids: bool = False


WELLS = Needs(
    [{"well"}, {"row", "column"}],
    "a well column (or row and column), and no plate grid",
    allows_grids=True,
)


def read_tables(
    file: InputFile,
    settings: Settings,
    needs: Needs,
    report: Callable[[Problem], None],
    sheets: list[Sheet] | None = None,
) -> list[Table]:
    """Every table of a file. A sheet without one is reported; a file without one is refused."""

    def is_header(headers: list[str]) -> bool:
        names = name_columns(headers, file, settings).keys()
        return any(choice <= names for choice in needs.choices)

    tables, unread = [], []
    for sheet in sheets or read_sheets(file.path, file.name, file.source.sheet):
        block = read_long_table(sheet, is_header) if file.source.header else read_headerless(sheet)
        if block and (file.source.header or is_header(block.headers)):
            tables.append(named_table(block, file, settings))
        elif needs.allows_grids and (grids := read_grids(sheet)):
            tables += [
                Table(file, grid, {"well": [0]}, dict(file.source.constants)) for grid in grids
            ]
        else:
            unread.append(sheet)
    if not tables:
        raise InputError(*(Problem(_no_header(sheet, needs), sheet.file) for sheet in unread))
    for sheet in unread:
        report(Problem(f"not read: {_no_header(sheet, needs)}", sheet.file, severity="warning"))
    return tables


def _no_header(sheet: Sheet, needs: Needs) -> str:
    cells = [cell[:40] for cell in max(map(filled_cells, sheet.records[:5]), key=len)]
    wanted = min(needs.choices[0])
    return (
        f"no header with {needs.wording}. It starts with: {listing(cells)}."
        f"{did_you_mean(wanted, cells)} Name the column in screen.yaml, as in "
        f"columns: {{{wanted}: THEIRS}}; with header: false, give its position."
    )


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


def named_table(block: Block, file: InputFile, settings: Settings) -> Table:
    table = Table(file, block, {}, dict(file.source.constants))
    for name, positions in name_columns(block.headers, file, settings).items():
        if name.partition("__")[0] in OUR_COLUMNS and "__" in name:
            message = f"two columns are called {block.headers[positions[0]]}. Rename or remove one."
            raise InputError(Problem(message, block.sheet.file))
        place_column(table, name, positions)
    absent = [
        column
        for theirs in file.source.columns.values()
        for column in theirs
        if position_of(column, block.headers) is None
    ]
    if absent:
        hint = did_you_mean(absent[0], block.headers)
        message = f"screen.yaml names the column {listing(absent)}, which is not here.{hint}"
        raise InputError(Problem(message, block.sheet.file))
    return table


def place_column(table: Table, name: str, positions: list[int]) -> None:
    """`dose_nm` is a dose column with a constant unit."""
    match = DOSE_WITH_UNIT.fullmatch(name)
    if match and (dose := f"dose{match[1] or ''}") not in table.columns:
        table.constants[f"dose_unit{match[1] or ''}"] = match[2].replace("_", "/")
        name = dose
    table.columns[name] = positions
