"""From a file's headers to our column names."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, did_you_mean, listing
from screen_platform.common.units import HOURS_PER
from screen_platform.readers.blocks import Block
from screen_platform.readers.grids import read_grids
from screen_platform.readers.long_tables import read_headerless, read_long_table, without_totals
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Sheet, read_sheets
from screen_platform.readers.text_tables import GAP, filled_cells
from screen_platform.readers.unit_rows import without_unit_row
from screen_platform.readers.unlabelled_maps import read_unlabelled_maps
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.layout.spellings import is_same_value
from screen_platform.screen.parsing.names import FIELD, FIELD_SPELLINGS, OUR_COLUMNS, OUR_NAME_FOR
from screen_platform.screen.parsing.replicate_columns import a_row_per_replicate
from screen_platform.screen.parsing.usual_names import (
    BARE_UNIT,
    Meaning,
    are_durations,
    owner_of_unit,
    usual_meaning,
)
from screen_platform.settings import Settings

DOSE_WITH_UNIT = re.compile(r"(?:dose|concentration|conc)(_[23])?_([fpnum]?m|[pnum]g_[mu]?l)")
GRID_CELLS = [1]
NO_TIME = ["NA", "N/A", "NaN", "-"]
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
    block, units = without_unit_row(block)
    table = Table(file, block, {}, dict(file.source.constants))
    for name, positions in name_columns(block.headers, file, settings).items():
        if name.partition("__")[0] in OUR_COLUMNS and "__" in name:
            message = f"two columns are called {block.headers[positions[0]]}. Rename or remove one."
            raise InputError(Problem(message, block.sheet.file))
        table.columns[name] = positions
    _read_usual_names(table, settings, units)
    _take_units(table, units)
    _take_fields(table, settings)
    _refuse_contradictions(table, settings)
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
    """Under our name if it is a usual one: `dose_nm` is a dose column with a constant unit."""
    table.columns[name] = positions
    if (meaning := usual_meaning(name)) and _is_meant(table, name, meaning):
        _rename(table, name, meaning)
    elif BARE_UNIT.fullmatch(name):
        _place_unit(table, name)


def _read_usual_names(table: Table, settings: Settings, units: dict[int, str]) -> None:
    """A column that screen.yaml names for another purpose keeps its name."""
    spoken_for = {*settings.split_by, *settings.pool_over, *settings.scores.group_by}
    spoken_for |= {column_name(one.column or name) for name, one in settings.readouts.items()}
    if "conc_r" in table.columns:  # synergyfinder's row and column, and not a third drug
        spoken_for |= {"conc_c", "conc_c_unit"}
    if "time_h" in settings.constants:  # then more likely the day of the run
        spoken_for.add("day")
    free = [name for name in table.own_columns if name not in spoken_for]
    meanings = {name: meaning for name in free if (meaning := usual_meaning(name))}
    for name in sorted(meanings, key=lambda name: (meanings[name].rank, "final" not in name)):
        meaning = meanings[name]
        if meaning.column == "time_h" and not meaning.unit:
            unit = units.get(table.columns[name][0], "").lower()
            meaning = meaning._replace(unit=unit if unit in HOURS_PER else None)
        if "final" in name and (at := table.columns.get(meaning.column)):
            # Beside a final concentration, a plain one is the stock's.
            plain = column_name(table.block.headers[at[0]])
            if re.fullmatch("conc(entration)?", plain) and "dose" not in (
                settings.columns | table.file.source.columns
            ):
                table.columns[plain] = table.columns.pop(meaning.column)
        if _is_meant(table, name, meaning):
            _rename(table, name, meaning)
    for name in filter(BARE_UNIT.fullmatch, free):
        _place_unit(table, name)


def _take_units(table: Table, units: dict[int, str]) -> None:
    """From the row under the header, for the columns whose numbers are converted."""
    for name, [position, *_] in table.columns.items():
        if not (unit := units.get(position)):
            continue
        if name in ("dose", "dose_2", "dose_3", "time_h"):
            of_unit = Meaning(0, name, None).unit_column
            if not is_same_value(
                of_unit, stated := table.constants.setdefault(of_unit, unit), unit
            ):
                message = (
                    f"the row of units gives {table.block.headers[position]} in {unit}, but its "
                    f"header or screen.yaml in {stated}. Correct one."
                )
                raise InputError(Problem(message, table.block.sheet.file))
        elif unit.lower() in HOURS_PER and name in table.own_columns:
            # It may yet prove to be the clock of a kinetic read.
            table.block.headers[position] += f" ({unit})"


def _take_fields(table: Table, settings: Settings) -> None:
    """A raw table with a row per image has its images averaged, as an imager's export has."""
    name = next((name for name in FIELD_SPELLINGS if name in table.own_columns), None)
    if not name or table.file.kind != "raw" or name in (*settings.split_by, *settings.pool_over):
        return
    keys = table.columns.keys() & {"plate", "well", "row", "column", "readout", "time_h"}
    of_well = [at for key in keys for at in table.columns[key]]
    places = replace(table, columns={"well": of_well, "image": of_well + table.columns[name]})
    is_each_once = len(places.cells("well")) < len(places.cells("image")) == len(table.block.lines)
    if is_each_once and is_mostly_numbers([*table.cells(name)]):
        table.columns[FIELD] = table.columns.pop(name)


def _is_meant(table: Table, name: str, meaning: Meaning) -> bool:
    """Whether the kind of file and the cells bear the header out."""
    kind, column = table.file.kind, meaning.column
    if column in (*table.columns, "unit") or kind == "decisions":
        return False
    if DOSE_WITH_UNIT.fullmatch(name):
        return True
    # A table of cells is named before any of its rows is read.
    if (not table.block.records or kind == "annotations") and column != "treatment":
        return False
    if column.startswith("treatment"):
        # A column headed Drug A may hold that drug's doses.
        cells = table.cells(name)
        holds_doses = sum(bool(re.fullmatch(r"0|\d*[.,]\d+", c)) for c in cells) > len(cells) / 4
        return kind != "plates" and (not holds_doses or name.endswith("id"))
    if column != "time_h":
        # In a reader's file nm is a wavelength, and numbers that never repeat were measured.
        is_readout = kind == "raw" and (name == meaning.unit or _is_scattered(table, name))
        return not is_readout
    cells = table.cells(name)
    if kind == "raw":
        # A reader's clock ticks from well to well, or stamps the whole file with one number.
        is_stamp = len(cells) == 1 and (name == "time" or (meaning.unit or "").startswith("s"))
        if 4 * len(cells) > len(table.block.records) or (is_stamp and min(cells)[-1].isdigit()):
            return False
    has_unit_column = any(BARE_UNIT.fullmatch(n) or n == "time_unit" for n in table.columns)
    return are_durations(cells - set(NO_TIME), meaning.unit or ("h" if has_unit_column else None))


def _is_scattered(table: Table, name: str) -> bool:
    n_rows = len(table.block.records)
    return n_rows > 24 and len(table.cells(name)) > 0.75 * n_rows


def _rename(table: Table, name: str, meaning: Meaning) -> None:
    table.columns[meaning.column] = table.columns.pop(name)
    if meaning.unit:
        table.constants[meaning.unit_column] = meaning.unit


def _place_unit(table: Table, name: str) -> None:
    if table.file.kind in ("annotations", "decisions"):
        return
    left = [table.columns[name][0] - 1]
    before = next((other for other, at in table.columns.items() if at == left), None)
    ours = owner_of_unit(before, table.cells(name), table.columns)
    if ours and ours not in table.columns:
        table.columns[ours] = table.columns.pop(name)


def _refuse_contradictions(table: Table, settings: Settings) -> None:
    """A source's constant, or a unit in a header, holds throughout the table."""
    stated = table.file.source.constants
    for name, value in table.constants.items():
        if name in ("plate", "layout", "readout", "role") or table.file.kind == "annotations":
            continue
        # The plate list's time for a file is only that of a file without times.
        if name == "time_h" and table.file.kind == "raw":
            continue
        cells = table.cells(name) - set(settings.missing)
        claims = [
            (cell, value, "the header of its numbers")
            for cell in sorted(cells)
            if name not in stated
        ]
        if name in stated:
            claims = [(cell, stated[name], "screen.yaml") for cell in sorted({*cells, value})]
        for cell, claimed, where in claims:
            if not is_same_value(name, cell, claimed):
                at = table.columns.get(name)
                header = table.block.headers[at[0]] if at else "a header"
                message = (
                    f"{header} gives the {name} {cell}, but {where} says {claimed}. "
                    "Correct one, or remove it."
                )
                raise InputError(Problem(message, table.block.sheet.file))


def set_numbers(table: Table, measured: Collection[str]) -> dict[str, list[int]]:
    """The `measured` columns with so few values that they may be a setting, such as serum."""
    columns = {name: at for name, at in table.own_columns.items() if name in measured}
    most = min(len(table.block.records), 96)
    return {
        SET_NUMBER + name: [at]
        for name, at in columns.items()
        if len(columns) > 1 and 3 * len(table.block.cells(at, most)) <= most
    }
