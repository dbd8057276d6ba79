"""What a file is, told from its content, for a user who has not said."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError
from screen_platform.readers.instruments import Export
from screen_platform.readers.instruments.shapes import WELL
from screen_platform.readers.long_tables import read_headerless
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sd_files import is_sd_file
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.text_tables import GAP, width_of
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.annotations import read_annotations
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.exports import as_unknown_export, find_exports
from screen_platform.screen.parsing.measurements import measurement_columns
from screen_platform.screen.parsing.named_tables import WELLS, RequiredColumns, read_tables
from screen_platform.screen.parsing.names import OUR_NAME_FOR, WELL_DESCRIPTION
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.settings import Settings

WITHOUT_WELLS = RequiredColumns([{"plate"}, {"treatment"}], "a plate or treatment column")
RESPONSE = re.compile(r"(pct_)?(viability|inhibition)(_pct)?|cell_count")


@dataclass(frozen=True)
class RecognisedFile:
    """A file with the kind and the source settings under which it can be read."""

    file: InputFile
    format: str
    exports: list[Export] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def recognise_file(file: InputFile, settings: Settings) -> RecognisedFile:
    """Raises the reader's InputError for a file that is nothing we know."""
    if is_sd_file(file.path):
        library = replace(file, kind="annotations")
        return RecognisedFile(
            library, "SD file", [], read_annotations([library], settings, Findings())
        )
    exports, sheets = find_exports(file, _ignore)
    if exports:
        kind = "raw" if any(export.reads for export in exports) else "plate_maps"
        return RecognisedFile(replace(file, kind=kind), exports[0].format, exports)
    try:
        tables = read_tables(file, settings, WELLS, _ignore, sheets)
    except InputError as error:
        if not error.has("no_header"):
            raise
        with suppress(InputError):
            if (found := _with_wells_found(file, sheets[0])) and not _are_of_stocks(found):
                file, tables = found, read_tables(found, settings, WELLS, _ignore, sheets)
                shape = "long table" if found.source.header else "long table without a header"
                return RecognisedFile(
                    replace(file, kind=_kind(tables, settings)), shape, [], tables
                )
            tables = read_tables(file, settings, WITHOUT_WELLS, _ignore, sheets)
            if not _is_under_a_detail(tables[0]):
                kind = _kind_without_wells(tables[0])
                return RecognisedFile(replace(file, kind=kind), "table", [], tables)
        raise as_unknown_export(error) from None
    if pattern := _plate_columns(tables[0]):
        file = replace(file, source=file.source.model_copy(update={"plate_columns": [pattern]}))
        return RecognisedFile(replace(file, kind="raw"), "a column per plate", [], tables)
    shape = "plate grid" if tables[0].block.is_grid else "long table"
    return RecognisedFile(replace(file, kind=_kind(tables, settings)), shape, [], tables)


def _is_under_a_detail(table: Table) -> bool:
    """A line such as `Barcode,X` passes for a header, but the rows under it are far wider."""
    widths = [width_of(record) for record in table.block.records[:99]]
    return sum(width > len(table.block.headers) + 2 for width in widths) > len(widths) / 2


def _ignore(_: object) -> None:
    """Reading the file in earnest reports these again."""


def _with_wells_found(file: InputFile, sheet: Sheet) -> InputFile | None:
    """For a table without a header, or whose well column has a name of its own."""
    block = read_headerless(sheet)
    top = next(row.cells for row in Sheet("", sheet.records[:99], sheet.lines[:99]).rows())
    for position in range(min(len(block.headers), len(top))):
        cells = block.cells(position, most=200)
        wells = list(filter(WELL.fullmatch, cells))
        # Plates called P1, P2 and so on look like one row of wells.
        if len(wells) >= max(4, len(cells) - 1) and len({well[0] for well in wells}) > 1:
            has_header = not WELL.fullmatch(top[position])
            column = top[position] if has_header else str(position + 1)
            update = {"header": has_header, "columns": {"well": [column]}}
            return replace(file, source=file.source.model_copy(update=update))
    return None


def _are_of_stocks(file: InputFile) -> bool:
    """Whether the wells that were found say where a library keeps its treatments."""
    (header,) = file.source.columns["well"]
    return bool(re.match("source|src|stock|mother", column_name(header)))


def _plate_columns(table: Table) -> str | None:
    """Columns such as Plate1, Plate2, Plate3, in a table without a plate column."""
    shapes = Counter(re.sub(r"\d+", "*", header) for header in table.block.headers)
    shape, count = shapes.most_common(1)[0]
    is_like_plates = count > 2 and re.fullmatch(r"(?i)(plate|exp)[\w *.-]*", shape)
    return shape if is_like_plates and "plate" not in table.columns else None


def _kind(tables: list[Table], settings: Settings) -> str:
    if tables[0].block.is_grid:
        # Some readers print the names of the samples under their values.
        grids = tables[:1] if _has_readings(tables[0]) else tables
        return "plate_maps" if any(map(_is_map_grid, grids)) else "raw"
    names = {name for table in tables for name in table.columns}
    if "action" in names:
        return "decisions"
    measured = measurement_columns(tables, settings)
    describes = names & {"role", "treatment", "dose", "cell_line"}
    if not (describes or "gene" in names):
        return "raw" if measured or {"readout", "value"} <= names else "plate_maps"
    # Beside a description, a reading differs from well to well. A seeding density does not.
    for table in tables:
        for name in measured & table.own_columns.keys():
            values = table.block.cells(table.own_columns[name], most=200)
            is_varied = len(values) > 0.4 * min(len(table.block.lines), 100)
            may_describe = re.search("weight|^mw|mass|volume|stock", name)
            if (
                is_varied
                and "position" not in name
                and (not may_describe or _scatters(table, name))
            ):
                return "raw"
    return "plate_maps" if describes else "annotations"


def _scatters(table: Table, name: str) -> bool:
    """Whether it differs among wells treated alike, as a spheroid's volume does."""
    keys = [table.columns[key][0] for key in ("treatment", "dose") if key in table.columns]
    at = table.own_columns[name]
    rows = [record.split(GAP) for record in table.block.records[:4000]]
    rows = [row for row in rows if len(row) > max([at, *keys]) and row[at]]
    n_treatments = len({tuple(row[key] for key in keys) for row in rows})
    n_values = len({tuple(row[key] for key in [at, *keys]) for row in rows})
    return bool(keys) and n_values - n_treatments > (len(rows) - n_treatments) / 2


def _has_readings(grid: Table) -> bool:
    """Doses and identifiers repeat or are whole. Readings with decimals nearly all differ."""
    cells = grid.block.cells(1)
    n_decimals = sum(bool(re.fullmatch(r"-?\d+[.,]\d+", cell)) for cell in cells)
    return n_decimals > max(24, len(grid.block.records) / 2)


def _is_map_grid(table: Table) -> bool:
    block = table.block
    names = [column_name(label or "") for label in (block.corner, block.heading, block.sheet.title)]
    names.append(column_name(table.file.stem))
    return not is_mostly_numbers([*block.cells(1)]) or any(
        OUR_NAME_FOR.get(name, name) in WELL_DESCRIPTION or usual_meaning(name) for name in names
    )


def _kind_without_wells(table: Table) -> str:
    names = table.columns.keys()
    if "action" in names:
        return "decisions"
    if "dose" in names and any(map(RESPONSE.fullmatch, names)):
        return "responses"
    return "plates" if "plate" in names else "annotations"
