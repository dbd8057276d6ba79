"""Plate maps, long or grid, laid over each other on the plates that they apply to."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from screen_platform.analysis.groups import has_repeats
from screen_platform.common.flags import flag
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.readers.blocks import Block
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.dispensing import (
    Stocks,
    as_map_tables,
    dispensed_in,
    read_stocks,
)
from screen_platform.screen.layout.rival_maps import (
    hold_back_unmapped,
    reject_differing_twins,
    without_rivals,
)
from screen_platform.screen.layout.transfers import (
    Dispensed,
    best_attested,
    intermediate_plates,
    on_their_plates,
    shared_default_names,
    unplaced_names,
    without_copies,
)
from screen_platform.screen.parsing.columns import GRID_CELLS, Table
from screen_platform.screen.parsing.descriptions import (
    ROLES,
    parse_descriptions,
    report_dated_genes,
)
from screen_platform.screen.parsing.exports import find_exports, plain_tables
from screen_platform.screen.parsing.identity import stated_above
from screen_platform.screen.parsing.meanings import place_column
from screen_platform.screen.parsing.names import OUR_NAME_FOR, WELL_DESCRIPTION
from screen_platform.screen.parsing.stacking import BOOKKEEPING, require_results, stack
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.screen.parsing.wells import parse_wells
from screen_platform.settings import Settings

SCOPE_AFFIXES = re.compile(r"(?i)^(plate_?map|map|layout)[_ -]|[_ -](plate_?map|map|layout)$")
LIKE_PLATE = re.compile(
    r"(?i)(\w+[ _])?(plate|platte|layout|map|sheet|tabelle)[\W_]*(\d+|[\W_][a-z])"
    r"|pl?\d+|[a-z]{0,6}[-_]?\d{3,}\w?"
)
"""A grid's label that is no column's name, though it matches no plate."""


@dataclass
class PlateMaps:
    tables: list[Table] = field(default_factory=list)
    unreadable: list[tuple[InputFile, InputError]] = field(default_factory=list)
    unplaced: list[Dispensed] = field(default_factory=list)
    """All runs, if some share a default plate name. They wait for the plates that were read."""
    stocks: Stocks = field(default_factory=dict)
    files: list[InputFile] = field(default_factory=list)

    @cached_property
    def plates(self) -> list[str]:
        return self._named_in("plate")

    @property
    def layouts(self) -> list[str]:
        return self._named_in("layout")

    @property
    def names(self) -> list[str]:
        """The plates and layouts that the maps are for."""
        return self.plates + self.layouts or [t.file.stem for t in self.tables]

    def _named_in(self, column: str) -> list[str]:
        stated = {table.constants.get(column, "") for table in self.tables}
        return sorted(stated.union(*(table.cells(column) for table in self.tables)) - {""})


def read_plate_maps(files: list[InputFile], settings: Settings, findings: Findings) -> PlateMaps:
    maps, runs = PlateMaps(files=files), []
    stocks = [file for file in files if file.source in settings.dispensing.stocks]
    for file in (file for file in files if file not in stocks):
        try:
            exports, sheets = find_exports(file, findings.add)
            if exports:
                runs += dispensed_in(file, exports)
            else:
                tables = plain_tables(file, sheets, settings, findings.add)
                require_results(tables)
                maps.tables += tables
        except InputError as error:
            maps.unreadable.append((file, error))
    if not runs:
        return maps
    runs = best_attested(runs, findings)
    maps.stocks = read_stocks(stocks, settings, findings)
    if shared := shared_default_names(runs):
        maps.unplaced = runs
        # Until they are placed, tables without rows announce the plates that they do name.
        unnamed = intermediate_plates(runs) | shared
        maps.tables += [
            Table(run.file, Block(run.sheet, [], [], []), {}, {"plate": plate})
            for run in runs
            for plate in {"" if one.plate in unnamed else one.plate for one in run.additions}
        ]
    else:
        maps.tables = _with_runs(maps, runs, settings, findings)
    return maps


def _with_runs(
    maps: PlateMaps, runs: list[Dispensed], settings: Settings, findings: Findings
) -> list[Table]:
    tables = [table for table in maps.tables if table.columns]
    tables += as_map_tables(runs, maps.stocks, settings, findings)
    return sorted(tables, key=lambda table: maps.files.index(table.file))


def _default_name_problem(runs: list[Dispensed], names: set[str]) -> Problem:
    files = [run.sheet.file for run in runs if any(one.plate in names for one in run.additions)]
    message = (
        f"the default plate name {listing(sorted(names), 3)} stands in several files, so the "
        f"plates of {listing(files, 6)} are unknown. Name each file after its plate's barcode, or "
        "list it as the plate's layout in plates.csv (FILE_1, FILE_2 if it has several plates)."
    )
    return Problem(message, files[0])


def overlay_maps(
    maps: PlateMaps, plates: pl.DataFrame, settings: Settings, findings: Findings
) -> pl.DataFrame:
    """A row of text per mapped well of `plates`, which has the columns plate and layout.

    `_map_file` and `_map_line` say where it was last described.
    """
    scopes = _Scopes(plates)
    runs = without_copies(on_their_plates(maps.unplaced, scopes.known), findings)
    tables = _with_runs(maps, runs, settings, findings) if runs else maps.tables
    tables = _scoped(tables, scopes, settings)
    rows = stack(tables, settings.missing, empty="")
    rows = rows.with_columns(
        (pl.col(name).replace("", None) if name in rows.columns else pl.lit(None, pl.String)).alias(
            name
        )
        for name in ("plate", "layout", "well")
    )
    report_dated_genes(rows, findings)
    rows = _on_plates(parse_descriptions(parse_wells(rows, settings), settings), plates)
    if names := unplaced_names(runs, maps.unplaced, scopes.known):
        problem = _default_name_problem(runs, names)
        hold_back_unmapped(problem, set(plates["plate"]), rows, tables, settings, findings)
    reject_differing_twins(rows, tables, findings)
    rows = without_rivals(rows, tables, settings, findings)
    described = rows.drop(*BOOKKEEPING, "plate", "well").columns
    is_repeated = has_repeats(rows, ["plate", "well"])
    if is_repeated:
        place = ["_table", "plate", "well"]
        is_conflict = (
            pl.struct(*place, *described).is_first_distinct()
            & ~pl.struct(place).is_first_distinct()
        )
        message = pl.format(
            "well {} is described differently on line {}. Keep one row, "
            "or add a plate or layout column.",
            "well",
            pl.col("_line").first().over(place),
        )
        rows = rows.with_columns(flag(is_conflict & pl.col("well").is_not_null(), message))
    rows = findings.take_errors(rows)
    _reject_for_unreadable(maps, scopes, plates, set(rows["plate"].unique()), findings)

    if is_repeated:
        # An empty cell erases an earlier map's only on a row that gives the well a treatment.
        restates = pl.col("treatment") != "" if "treatment" in described else pl.lit(False)
        rows = (
            rows.sort("_table", maintain_order=True)
            .with_columns(pl.when(restates | (pl.col(c) != "")).then(c).alias(c) for c in described)
            .group_by("plate", "well", maintain_order=True)
            .agg(pl.col(*described, "_file", "_line").last(ignore_nulls=True))
        )
    return rows.select(
        "plate", "well", pl.col(described).replace("", None), _map_file="_file", _map_line="_line"
    )


class _Scopes:
    """Tells whether the name of a file, sheet or grid is that of a plate or a layout."""

    def __init__(self, plates: pl.DataFrame) -> None:
        self.known = {name: kind for kind in ("layout", "plate") for name in plates[kind]}
        self.shapes = {self._shape(name): kind for name, kind in self.known.items()}

    @staticmethod
    def _shape(name: str) -> str:
        return re.sub(r"[0-9]+", "#", name.casefold())

    def of(self, name: str) -> dict[str, str]:
        for candidate in (name, SCOPE_AFFIXES.sub("", name)):
            if kind := self.known.get(candidate):
                return {kind: candidate}
        # P3.csv beside P1.csv is the map of a plate still to come, and not one for every plate.
        for candidate in (name, SCOPE_AFFIXES.sub("", name)):
            if (kind := self.shapes.get(self._shape(candidate))) and re.search("[0-9]", candidate):
                return {kind: candidate}
        return {}


def _scoped(tables: list[Table], scopes: _Scopes, settings: Settings) -> list[Table]:
    """Each table with the plate or layout that it is named for, and each grid with its column."""
    scoped: list[Table] = []
    for index, table in enumerate(tables):
        block = table.block
        labels = [
            label
            for label in (block.corner, block.heading, block.sheet.title, table.file.stem)
            if label
        ]
        # A plate list may give a plate's layout as the name of its map's file.
        is_listed = scopes.known.get(table.file.path.name) == "layout"
        scope = {
            key: value for key, value in stated_above(table).items() if key in ("plate", "layout")
        }
        scope = scope or ({"layout": table.file.path.name} if is_listed else {})
        scope = scope or next(filter(None, map(scopes.of, labels)), {})
        is_below = block.is_grid and index and tables[index - 1].block.sheet is block.sheet
        if not scope and is_below and not any(map(_is_like_plate, (block.corner, block.heading))):
            scope = {k: v for k, v in scoped[-1].constants.items() if k in ("plate", "layout")}
        if table.columns.keys() & {"plate", "layout"} or table.constants.keys() & {
            "plate",
            "layout",
        }:
            scope = {}
        table = replace(table, columns=dict(table.columns), constants=table.constants | scope)
        # A dispenser's name for a plate may be listed as the layout of several.
        if scopes.known.get(table.constants.get("plate")) == "layout":
            table.constants["layout"] = table.constants.pop("plate")
        if block.is_grid:
            is_alone = sum(other.file is table.file for other in tables) == 1
            place_column(table, _grid_column(table, labels, scopes, settings, is_alone), GRID_CELLS)
        scoped.append(table)
    return scoped


def _is_like_plate(label: str | None) -> bool:
    return bool(label and LIKE_PLATE.fullmatch(label))


def _grid_column(
    table: Table, labels: list[str], scopes: _Scopes, settings: Settings, is_alone: bool
) -> str:
    ours = OUR_NAME_FOR | {
        name: name
        for name in (*WELL_DESCRIPTION, "gene", "target", *settings.split_by, *settings.pool_over)
    }
    for name, theirs in (settings.columns | table.file.source.columns).items():
        ours |= dict.fromkeys(map(column_name, theirs), name)
    for name in map(column_name, labels):
        if usual_meaning(name) or ours.get(name, "plate") not in (
            "plate",
            "layout",
            "well",
            "column",
        ):
            return ours.get(name, name)
    own_labels = [
        label
        for label in labels[:-1]
        if not (scopes.of(label) or _is_like_plate(label) or re.search("[:=]", label))
    ]
    if (
        own_labels
        and not is_alone
        and (name := column_name(own_labels[0])) not in ("", "plate", "layout")
    ):
        return name
    cells = set(map(column_name, table.block.cells(GRID_CELLS[0])))
    return "role" if cells <= ROLES.keys() else "treatment"


def _on_plates(rows: pl.DataFrame, plates: pl.DataFrame) -> pl.DataFrame:
    plate, layout = pl.col("plate"), pl.col("layout")
    # In a map that names plates, a row without one is a slip, and not meant for every plate.
    names_plates = (plate.is_not_null() | layout.is_not_null()).any().over("_table")
    message = pl.lit("the plate or layout is empty. Fill it in on every row.")
    rows = rows.with_columns(flag(names_plates & plate.is_null() & layout.is_null(), message))
    is_slip = plate.is_null() & layout.is_null()
    rows = rows.with_columns(
        pl.when(is_slip).then(column.forward_fill().over("_table")).otherwise(column)
        for column in (plate, layout)
    )
    return pl.concat(
        [
            rows.join(plates, on="plate", how="semi", maintain_order="left"),
            rows.filter(plate.is_null())
            .drop("plate")
            .join(plates, on="layout", maintain_order="left"),
            rows.filter(is_slip)
            .drop("plate")
            .join(plates.select("plate"), how="cross", maintain_order="left"),
        ],
        how="diagonal",
    ).drop("layout")


def _reject_for_unreadable(
    maps: PlateMaps,
    scopes: _Scopes,
    plates: pl.DataFrame,
    mapped: Collection[str],
    findings: Findings,
) -> None:
    """A broken map holds back the plates it is named for, or else those without a map, or all."""
    for file, error in maps.unreadable:
        if scope := scopes.of(file.stem):
            affected = plates.filter(**scope)["plate"].to_list()
        else:
            affected = [p for p in plates["plate"] if p not in mapped] or plates["plate"].to_list()
        for problem in error.problems:
            findings.reject(affected, problem)
