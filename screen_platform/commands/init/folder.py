"""What each file in a folder of exports is."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from screen_platform.analysis.plates.design import SERIES_DOSES
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.common.wells import PLATE_SHAPES
from screen_platform.readers.blocks import Block
from screen_platform.readers.cells.tables import LINE, CellTable
from screen_platform.readers.instruments import Export
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.text_tables import GAP
from screen_platform.screen.cells import naming
from screen_platform.screen.cells.loading import locate_exports
from screen_platform.screen.cells.survey import DescribedExport, survey
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.files.sorting import recognise_file
from screen_platform.screen.layout.plate_list import PlateList
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.measurements import measurement_columns
from screen_platform.screen.parsing.named_tables import RequiredColumns, named_table, read_tables
from screen_platform.screen.parsing.replicate_columns import a_row_per_replicate, numbered_headers
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.settings import Settings
from screen_platform.settings.doses import Responses

CELLS = "cells or profiles"
RESPONSES = {
    "viability_pct": r"((pct|percent|rel|relative|cell)_)?(viability|survival)(_pct|_percent)?",
    "inhibition_pct": r"((pct|percent)_)?inhibition(_pct|_percent)?",
    "cell_count": r"cell_count",
    "response": r"response|signal|value|activity(_pct)?|pct_activity|effect",
}
WELL_NUMBERS = ("position", "well_number", "well_no", "well_index")
WITHOUT_WELLS = RequiredColumns([{"dose"}, {"file"}, *({name} for name in WELL_NUMBERS)], "doses")
OF_AN_IMAGE = re.compile(r"(image_)?(url|file|file_?name|path_?name)(_.+)?")
FOR_LOADING = re.compile(r"(?i)(image_)?(url|filename|pathname|metadata|frame|series)_")


@dataclass
class SortedFile:
    """A file under the kind and source settings that it will have in screen.yaml."""

    file: InputFile
    format: str
    exports: list[Export] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    """For an export of cells, only its descriptions."""
    cells: CellTable | None = None

    @property
    def kind(self) -> str:
        return self.file.kind

    def state(self, key: str, values: Mapping[str, Any]) -> None:
        """Adds to the `columns` or `constants` of its source."""
        source = self.file.source
        update = {key: getattr(source, key) | dict(values)}
        self.file = replace(self.file, source=source.model_copy(update=update))

    def state_of_responses(self, **keys: Any) -> None:
        self.file = replace(
            self.file, source=Responses.model_construct(**dict(self.file.source) | keys)
        )


def header_of(table: Table, name: str) -> str:
    return table.block.headers[table.columns[name][0]]


def sort_files(
    proposed: ProposedSettings, files: list[InputFile]
) -> tuple[list[SortedFile], dict[str, Problem]]:
    """Those that are known, and by name why each of the others is not."""
    found, unknown = [], {}
    for located in locate_exports(files, Settings(), PlateList(), ()):
        with suppress(InputError):
            found += _as_cells(located, files)
    taken = {one.file.path for one in found}
    for file in (file for file in files if file.path not in taken):
        try:
            found.append(_sorted(file, proposed))
        except InputError as error:
            unknown[file.name] = error.problems[0]
    if indexes := [one.file.name for one in found if one.tables and _lists_images(one)]:
        proposed.questions.append(f"Left out, as they only list images: {listing(indexes)}.")
    order = {file.path: index for index, file in enumerate(files)}
    if others := [one.file.name for one in found if _repeats_plates(one)]:
        proposed.ask(f"Left out, as they have many rows a plate but no wells: {listing(others)}.")
    found = [one for one in found if one.file.name not in (*indexes, *others)]
    return sorted(found, key=lambda one: order[one.file.path]), unknown


def _as_cells(located: DescribedExport, files: list[InputFile]) -> list[SortedFile]:
    """Each file of an export of cells or profiles, and none of an ordinary table."""
    tables = located.export.open()
    try:
        table = tables.images or tables.objects[0].table
        if not located.export.is_certain and not survey(located, tables, Settings()):
            return []
        described = _descriptions(table, located.file)
    finally:
        tables.release()
    measured = tables.objects[0].table if tables.objects else table
    first, *others = (file for file in files if file.path in located.export.paths)
    return [
        SortedFile(first, CELLS, [], [described], measured),
        *(SortedFile(f, CELLS) for f in others),
    ]


def _descriptions(table: CellTable, file: InputFile) -> Table:
    """The different rows of its columns of text and metadata."""
    texts = table.text_columns()
    named = naming.name_table(table, file, Settings()).columns
    headers = [
        header
        for name, (header, *_) in named.items()
        if header in texts
        or usual_meaning(name)
        or re.match("(?i)(image_)?metadata|plate|barcode", header)
    ]
    headers = [h for h in headers if not re.match("(?i)bounding|(image_)?md5", h)][:60]
    pieces = [piece.drop(LINE).unique() for piece in table.text(headers)] if headers else []
    rows = pl.concat(pieces).unique().fill_null("").sort(headers).rows() if pieces else []
    records = list(map(GAP.join, rows))
    block = Block(Sheet(table.name, [], []), headers, records, range(len(records)), table.details)
    # The reader of cells names its columns without a look at their contents.
    return replace(named_table(replace(block, records=[]), file, Settings()), block=block)


def _lists_images(one: SortedFile) -> bool:
    """Harmony's indexfile.txt and CellProfiler's load_data.csv have wells, and measure nothing."""
    table = one.tables[0]
    if one.kind not in ("raw", "plate_maps") or table.block.is_grid:
        return False
    headers = one.cells.headers if one.cells else table.block.headers
    names = set(map(column_name, headers))
    if names & {"channel_id", "channel_name"} and any(map(OF_AN_IMAGE.fullmatch, names)):
        return True
    names_files = any(header.lower().startswith(("url_", "filename_")) for header in headers)
    return names_files and all(map(FOR_LOADING.match, headers)) and "treatment" not in table.columns


def _repeats_plates(one: SortedFile) -> bool:
    """A plate list has a row for each plate, or for each of its files."""
    if one.kind != "plates" or not one.tables or "file" in (table := one.tables[0]).columns:
        return False
    names = [name for name in table.columns if re.search("plate|barcode", name)]
    return len(set(table.block.records)) > 3 * max(len(table.cells(name)) for name in names)


def _sorted(file: InputFile, proposed: ProposedSettings) -> SortedFile:
    try:
        known = recognise_file(file, Settings())
        found = SortedFile(known.file, known.format, known.exports, known.tables)
    except InputError as error:
        if not error.has("no_header"):
            raise
        try:
            tables = read_tables(file, Settings(), WITHOUT_WELLS, lambda _: None)
        except InputError:
            raise error from None
        found = SortedFile(replace(file, kind=""), "table", [], tables)
        if not _reconsider(found, proposed):
            raise
        return found
    if found.tables and not found.tables[0].block.is_grid and found.kind != "decisions":
        _reconsider(found, proposed)
    return found


def _reconsider(found: SortedFile, proposed: ProposedSettings) -> bool:
    """For tables whose kind shows only under headers that are not ours. False for any other."""
    names = found.tables[0].columns.keys()
    has_wells = "well" in names or {"row", "column"} <= names
    if not has_wells and "dose" in names:
        _join_replicates(found, proposed)
    table = found.tables[0]
    if not has_wells and (numbered := _numbered_wells(table)):
        name, size = numbered
        found.state("columns", {"well": [header_of(table, name)]})
        table.columns["well"] = table.columns.pop(name)
        about = (
            f"{header_of(table, 'well')} numbers the wells, which are taken to run along the rows."
        )
        proposed.set("plate_size", max(size, proposed.keys.get("plate_size", 0)))
        proposed.comments["plate_size"] = [f"{about} Otherwise add well_order: columns."]
        kind = "raw" if any(_varied(table)) else "plate_maps"
    elif (
        "dose" in names
        and (response := _response(table))
        and (not has_wells or names & {"cell_count_ctrl", "control_count"})
    ):
        ours, theirs = response
        if theirs not in (ours, ours.removesuffix("_pct")):
            found.state("columns", {ours: [header_of(table, theirs)]})
        kind = "responses"
    elif not has_wells and "file" in names and "plate" not in names:
        found.state("columns", {ours: [header_of(table, "file")] for ours in ("plate", "file")})
        kind = "plates"
    elif not has_wells and (theirs := _only_response(found, proposed)):
        found.state("columns", {"response": [theirs]})
        found.state("constants", {"readout": theirs})
        kind = "responses"
    else:
        return False
    found.file = replace(found.file, kind=kind)
    return True


def _join_replicates(found: SortedFile, proposed: ProposedSettings) -> None:
    """Two columns beside two drugs may be the drugs' own responses."""
    table = found.tables[0]
    if "replicate" in table.columns or _response(table):
        return
    for stem, headers in numbered_headers(table.block.headers).items():
        may_be_drugs = f"dose_{len(headers)}" in table.columns and "rep" not in headers[0].lower()
        if re.fullmatch("|".join(RESPONSES.values()), column_name(stem)) and not may_be_drugs:
            found.state_of_responses(replicate_columns=headers)
            block = a_row_per_replicate(table.block, headers)
            found.tables[0] = named_table(block, found.file, Settings())
            proposed.ask(
                f"Whether {headers[0]}, {headers[1]} and so on are replicates, as assumed."
            )
            return


def _only_response(found: SortedFile, proposed: ProposedSettings) -> str:
    """The header of the one column of readings beside series of doses. Of several, none."""
    table = found.tables[0]
    if "dose" not in table.columns or table.columns.keys() & {"plate", "dose_2"}:
        return ""
    n_drugs = len(table.cells("treatment")) if "treatment" in table.columns else 1
    if len(table.cells("dose")) < SERIES_DOSES or len(table.block.records) < SERIES_DOSES * n_drugs:
        return ""
    headers = sorted(header_of(table, name) for name in _varied(table))
    if len(headers) == 1 and "treatment" in table.columns:
        proposed.ask(f"Whether {headers[0]} is the response to the doses, as assumed.")
        return headers[0]
    if headers:
        drug = "" if "treatment" in table.columns else ", and add a column compound"
        proposed.ask(
            f"Which column is the response to the doses, among {listing(headers)}. "
            f"Call it response or viability{drug}, and run init again."
        )
    return ""


def _numbered_wells(table: Table) -> tuple[str, int] | None:
    """The column, and the size of the smallest plate that has its numbers."""
    for name in (name for name in WELL_NUMBERS if name in table.columns):
        if (cells := table.cells(name)) and all(map(str.isdecimal, cells)):
            sizes = (size for size in PLATE_SHAPES if size >= max(96, *map(int, cells)))
            if size := next(sizes, None):
                return name, size
    return None


def _varied(table: Table) -> Iterator[str]:
    """The columns that differ from row to row, as readings do."""
    for name in measurement_columns([table], Settings()):
        if len(table.block.cells(table.columns[name][0], 200)) > 0.4 * min(
            len(table.block.lines), 100
        ):
            yield name


def _response(table: Table) -> tuple[str, str] | None:
    """Our name for its column of responses, and the table's."""
    for ours, pattern in RESPONSES.items():
        for name, position in table.own_columns.items():
            if re.fullmatch(pattern, name) and is_mostly_numbers(
                [*table.block.cells(position, 50)]
            ):
                return ours, name
    return None
