"""Instrument exports as tables: which plate each read is of, and which readouts are wanted."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import polars as pl

from screen_platform.common.names import column_name
from screen_platform.common.problems import (
    InputError,
    Problem,
    Severity,
    counted,
    did_you_mean,
    listing,
)
from screen_platform.readers.blocks import Block
from screen_platform.readers.instruments import Export, Read, read_export, refuse_layouts
from screen_platform.readers.instruments.workbooks import read_workbook
from screen_platform.readers.numbers import is_reading
from screen_platform.readers.sheets import Sheet, read_sheets
from screen_platform.readers.text_tables import GAP
from screen_platform.readers.unread import HOW_TO_DESCRIBE, account_for_blocks
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.columns import Table, name_columns
from screen_platform.screen.parsing.described import nothing_found, read_described
from screen_platform.screen.parsing.identity import plate_from_name
from screen_platform.screen.parsing.meanings import place_column
from screen_platform.screen.parsing.named_tables import WELLS, read_tables
from screen_platform.screen.parsing.names import FIELD
from screen_platform.screen.parsing.stacking import require_results
from screen_platform.screen.readings.bounds import LIMIT, SIDE, with_bounds
from screen_platform.settings import Settings

DEFAULT_NAME = r"(?i)(?:(?:\w+ )?(?:plate|platte|sheet|tabelle)[ #_]*([0-9]*))?"
"""What software calls a plate that nobody named. It means nothing outside its file."""

Report = Callable[[Problem], None]
Names = tuple[str, ...]


def find_exports(file: InputFile, report: Report) -> tuple[list[Export], list[Sheet]]:
    """What the formats read from a file, and its sheets. Without the first it is a plain table."""
    source = file.source
    sheets = read_sheets(file.path, file.name, source.sheet, allow_uncalculated=True)
    if described := source.format:
        exports = read_workbook(sheets, lambda sheet: read_described(sheet, described))
        if not exports:
            raise nothing_found(file.name, described)
    elif not source.header or source.plate_columns or source.columns.keys() & {"well", "row"}:
        return [], sheets
    else:
        exports = read_workbook(sheets, read_export)
        if not exports and file.kind == "raw":
            refuse_layouts(sheets)
    for export in exports:
        for note in export.notes:
            report(note)
    return exports, sheets


def plain_tables(
    file: InputFile, sheets: list[Sheet], settings: Settings, report: Report
) -> list[Table]:
    """The tables and grids of a file that no format knows."""
    try:
        tables = read_tables(file, settings, WELLS, report, sheets)
    except InputError as error:
        # Headers and row letters may be formulas too.
        for sheet in sheets:
            sheet.require_results()
        raise (as_unknown_export(error) if file.kind == "raw" else error) from None
    if file.kind == "raw" and len(tables) > 1:
        tables = _without_names(tables, report)
    # Beside a plate map, people work out their dilutions.
    severity: Severity = "warning" if file.kind == "raw" else "info"
    for sheet in sheets:
        blocks = [table.block for table in tables if table.block.sheet is sheet]
        for note in account_for_blocks(sheet, blocks, severity) if blocks else ():
            report(note)
    return tables


def _without_names(tables: list[Table], report: Report) -> list[Table]:
    """A raw file may show the names of its samples in a grid of their own."""

    def has_names(table: Table) -> bool:
        cells = table.block.cells(1, most=24) if table.block.is_grid else set()
        return len(cells) > 3 and not any(map(is_reading, cells))

    names = list(filter(has_names, tables))
    if not names or len(names) == len(tables):
        return tables
    message = f"not read, as they hold names and no values: {counted(len(names), 'grid')}."
    report(Problem(message, names[0].block.sheet.file, names[0].block.lines[0], severity="info"))
    return [table for table in tables if not any(table is other for other in names)]


def as_unknown_export(error: InputError) -> InputError:
    """A file in which nothing was recognised is told how to be described."""
    *others, last = error.problems
    if last.code == "no_header":
        last = replace(last, message=f"{last.message} {HOW_TO_DESCRIBE}")
    return InputError(*others, last)


def export_tables(
    file: InputFile,
    exports: list[Export],
    settings: Settings,
    listed: list[str],
    known: Collection[str],
    report: Report | None,
) -> list[Table]:
    """A table per read, its values in `_cell`. Without `report`, every readout is kept.

    `listed` are the plates that the plate list gives for this file.
    """
    reads = [(export, read) for export in exports for read in export.reads]
    if not reads:
        message = f"this is a plate map ({exports[0].format}). List it under plate_maps."
        raise InputError(Problem(message, file.name))
    if report and any("object" in read.described for _, read in reads):
        message = "this table has a row per cell. Add imaging: {} to screen.yaml to have it read."
        raise InputError(Problem(message, file.name))
    plates = _plates(list(dict.fromkeys(_names(*pair) for pair in reads)), file, listed, known)
    readouts = _readouts([read for _, read in reads], file, settings, report)
    tables = []
    seen: dict[Names, tuple[Sheet, Sequence[str]]] = {}
    for export, read in sorted(reads, key=lambda pair: pair[1].is_calculated):
        sheet = export.sheet
        if read.readout not in readouts:
            continue
        constants = {"plate": plates[_names(export, read)], "readout": readouts[read.readout]}
        if read.time_h is not None:
            # With eight decimals, its point cannot be taken for a thousands separator.
            constants["time_h"] = f"{read.time_h:.8f}"
        table = _table(file, sheet, read, constants, settings)
        # A workbook may show one read on two sheets, as a grid and as a list.
        other_sheet, values = seen.setdefault(tuple(constants.values()), (sheet, read.values))
        if other_sheet is sheet or sorted(filter(None, values)) != sorted(
            filter(None, read.values)
        ):
            tables.append(table)
    require_results(tables)
    return tables


def _names(export: Export, read: Read) -> Names:
    """Sheets that say nothing of their plate are told apart by their titles."""
    names = (read.plate, *read.also_called)
    title = export.sheet.title if export.sheets_are_plates else None
    is_unnamed = title and all(re.fullmatch(DEFAULT_NAME, name) for name in names)
    return (*names, title) if title and is_unnamed else names


def _plates(
    found: list[Names], file: InputFile, listed: list[str], known: Collection[str]
) -> dict[Names, str]:
    """A name that the maps or the plate list know goes before one that only the file states."""
    by_file = plate_from_name(file.stem, known)
    stated = [plate] if (plate := file.source.constants.get("plate")) else listed
    if len(found) == len(stated) == 1:
        return {found[0]: stated[0]}
    plates: dict[Names, str] = {}
    for index, names in enumerate(found):
        defaults = [match for name in names if (match := re.fullmatch(DEFAULT_NAME, name))]
        real = [name for name in names if not re.fullmatch(DEFAULT_NAME, name)]
        candidates = [
            *real,
            *([by_file] if len(found) == 1 else []),
            *(name for match in defaults for name in (match[0], match[1])),
        ]
        number = next((match[1] for match in defaults if match[1]), index + 1)
        unnamed = by_file if len(found) == 1 else f"{file.stem}_{number}"
        if unnamed in plates.values():
            unnamed += f"_{index + 1}"
        plates[names] = next((name for name in candidates if name in known), (*real, unnamed)[0])
    if len(listed) == len(found) and not set(listed) & set(plates.values()):
        return dict(zip(found, listed, strict=True))
    return plates


def _readouts(
    reads: list[Read], file: InputFile, settings: Settings, report: Report | None
) -> dict[str, str]:
    """The name to give each readout that is wanted."""
    every = list(dict.fromkeys(read.readout for read in reads))
    if report is None:
        return dict(zip(every, every, strict=True))
    measured = list(dict.fromkeys(r.readout for r in reads if not r.is_calculated)) or every
    if (name := file.source.constants.get("readout")) and len(measured) == 1:
        return {measured[0]: name}
    if not settings.readouts:
        if left_out := [readout for readout in every if readout not in measured]:
            message = (
                f"left out, as the reader's software calculated it: {listing(left_out)}. "
                "To analyse it, name it under readouts: in screen.yaml."
            )
            report(Problem(message, file.name, severity="info"))
        return dict(zip(measured, measured, strict=True))
    wanted = {readout.column or name: name for name, readout in settings.readouts.items()}
    spelled = {column_name(column): name for column, name in wanted.items()}
    chosen = {r: spelled[column_name(r)] for r in every if column_name(r) in spelled}
    if not chosen and len(measured) == len(wanted) == 1 and wanted.keys() == {*wanted.values()}:
        return {measured[0]: next(iter(wanted))}
    if not chosen:
        message = (
            f"screen.yaml asks for the readout {listing(list(wanted))}, but the file has "
            f"{listing(every, 20)}.{did_you_mean(next(iter(wanted)), every)}"
        )
        raise InputError(Problem(message, file.name))
    return chosen


def _table(
    file: InputFile, sheet: Sheet, read: Read, constants: dict[str, str], settings: Settings
) -> Table:
    rows = zip(read.wells, read.values, *read.described.values(), strict=True)
    records, lines = list(map(GAP.join, rows)), read.lines
    if not all(read.values):
        records = [record for record, value in zip(records, read.values, strict=True) if value]
        lines = [line for line, value in zip(lines, read.values, strict=True) if value]
    block = Block(sheet, ["well", "value", *read.described], records, lines)
    block.lacks_last_rows = read.lacks_last_rows and sheet.ends_at(read.lines[-1])
    table = Table(file, block, {"well": [0], "_cell": [1]}, file.source.constants | constants)
    if read.described:
        for name, at in name_columns(["", "", *read.described], file, settings).items():
            if min(at) > 1 and name not in ("plate", "well", "readout"):
                place_column(table, FIELD if name == "field" else name, at)
    return table


def average_fields(readings: pl.DataFrame) -> pl.DataFrame:
    """One value per well: the mean of its images, or of those among them that have a number.

    An image beyond the range counts with its limit, which makes the mean a bound as well.
    """
    if FIELD not in readings.columns:
        return readings
    keys = [c for c in ("_file", "plate", "well", "readout", "time_h") if c in readings.columns]
    is_part = pl.col(FIELD).is_not_null()
    images, mean, flag = readings.filter(is_part), pl.col("value").mean(), pl.col("flag")
    results = {"value": mean, "flag": pl.when(mean.is_null()).then(flag.first())}
    if SIDE in readings.columns:
        images, side = with_bounds(images), pl.col(SIDE).drop_nulls()
        tokens = flag.filter(pl.col(SIDE).is_not_null()).unique(maintain_order=True)
        # With images beyond both ends of the range, nothing is known of the mean.
        is_one_sided = side.n_unique() == 1
        results = {
            "value": pl.when(side.len() == 0).then(mean),
            "flag": pl.when(side.len() > 0).then(tokens.str.join(", ")).otherwise(results["flag"]),
            SIDE: pl.when(is_one_sided).then(side.first()),
            LIMIT: pl.when(is_one_sided).then(mean),
        }
    averaged = images.group_by(keys, maintain_order=True).agg(
        pl.exclude(*results).last(), **results
    )
    return pl.concat([readings.filter(~is_part), averaged[readings.columns]]).drop(FIELD)
