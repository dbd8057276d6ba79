"""Find a file's tables, and give their columns our names."""

from collections.abc import Callable
from dataclasses import dataclass

from screen_platform.common.problems import InputError, Problem, did_you_mean, listing
from screen_platform.readers.blocks import Block
from screen_platform.readers.grids import read_grids
from screen_platform.readers.long_tables import read_headerless, read_long_table, without_totals
from screen_platform.readers.sheets import Sheet, read_sheets
from screen_platform.readers.text_tables import filled_cells
from screen_platform.readers.unit_rows import without_unit_row
from screen_platform.readers.unlabelled_maps import read_unlabelled_maps
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.columns import (
    Table,
    name_columns,
    position_of,
)
from screen_platform.screen.parsing.meanings import (
    read_usual_names,
    refuse_contradictions,
    take_fields,
    take_units,
)
from screen_platform.screen.parsing.names import OUR_COLUMNS
from screen_platform.screen.parsing.replicate_columns import a_row_per_replicate
from screen_platform.screen.parsing.usual_names import (
    usual_meaning,
)
from screen_platform.settings import Settings


@dataclass(frozen=True)
class RequiredColumns:
    """The columns by which a kind of file's header is recognised: all of any one choice."""

    choices: list[set[str]]
    wording: str
    allows_grids: bool = False


WELLS = RequiredColumns(
    [{"well"}, {"row", "column"}],
    "a well column (or row and column), and no plate grid",
    allows_grids=True,
)


def read_tables(
    file: InputFile,
    settings: Settings,
    needs: RequiredColumns,
    report: Callable[[Problem], None],
    sheets: list[Sheet] | None = None,
) -> list[Table]:
    """Every table of a file. A sheet without one is reported; a file without one is refused."""

    def is_header(headers: list[str]) -> bool:
        names = set(name_columns(headers, file, settings))
        names |= {meaning.column for name in names if (meaning := usual_meaning(name))}
        return any(choice <= names for choice in needs.choices)

    tables, unread = [], []
    for sheet in sheets or read_sheets(file.path, file.name, file.source.sheet):
        block = read_long_table(sheet, is_header) if file.source.header else read_headerless(sheet)
        if block and (file.source.header or is_header(block.headers)):
            # In other tables a row of totals has no well, and is reported for that.
            block = without_totals(block, report) if file.kind == "responses" else block
            if patterns := getattr(file.source, "replicate_columns", None):
                block = a_row_per_replicate(block, patterns)
            tables.append(named_table(block, file, settings))
        elif needs.allows_grids and (grids := read_grids(sheet)):
            tables += [_grid_table(file, grid) for grid in grids]
        else:
            unread.append(sheet)
    if needs.allows_grids and not tables:
        grids = read_unlabelled_maps(unread, report, is_listed_as_map=file.kind == "plate_maps")
        tables = [_grid_table(file, grid) for grid in grids]
        unread = [sheet for sheet in unread if all(t.block.sheet is not sheet for t in tables)]
    if not tables:
        raise InputError(
            *(Problem(_no_header(sheet, needs), sheet.file, code="no_header") for sheet in unread)
        )
    for sheet in unread:
        report(Problem(f"not read: {_no_header(sheet, needs)}", sheet.file, severity="warning"))
    return tables


def _grid_table(file: InputFile, block: Block) -> Table:
    return Table(file, block, {"well": [0]}, dict(file.source.constants))


def _no_header(sheet: Sheet, needs: RequiredColumns) -> str:
    cells = [cell[:40] for cell in max(map(filled_cells, sheet.records[:5]), key=len)]
    wanted = min(needs.choices[0])
    return (
        f"no header with {needs.wording}. It starts with: {listing(cells)}."
        f"{did_you_mean(wanted, cells)} Name the column in screen.yaml, as in "
        f"columns: {{{wanted}: THEIRS}}; with header: false, give its position."
        + (" A grid needs row letters and column numbers." if needs.allows_grids else "")
    )


def named_table(block: Block, file: InputFile, settings: Settings) -> Table:
    block, units = without_unit_row(block)
    table = Table(file, block, {}, dict(file.source.constants))
    for name, positions in name_columns(block.headers, file, settings).items():
        if name.partition("__")[0] in OUR_COLUMNS and "__" in name:
            message = f"two columns are called {block.headers[positions[0]]}. Rename or remove one."
            raise InputError(Problem(message, block.sheet.file))
        table.columns[name] = positions
    read_usual_names(table, settings, units)
    take_units(table, units)
    take_fields(table, settings)
    refuse_contradictions(table, settings)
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
