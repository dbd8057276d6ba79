"""A first pass over an export: its images, and where they belong. No feature is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from screen_platform.analysis.morphology.profiles import Indices
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.readers.cells.exports import (
    COUNT,
    CellExport,
    Compartment,
    ExportTables,
    cell_compartments,
)
from screen_platform.readers.cells.joining import image_key, read_objects
from screen_platform.readers.cells.streamed_tables import TextTable
from screen_platform.readers.cells.tables import LINE, CellTable
from screen_platform.screen.cells import naming as names
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.names import OUR_COLUMNS
from screen_platform.settings import Settings
from screen_platform.settings.imaging import Imaging

PLACE = ["plate", "well", "row", "column", "time_h", "timepoint"]
MANY_FEATURES = 20
WELL_IN_NAME = re.compile(r"(?<![A-Za-z0-9])(?:[A-P]\d{1,2}|r\d\dc\d\d)(?=f\d|[^A-Za-z0-9]|$)")

Kind = Literal["cells", "profiles", "wells"]
"""`wells` is an ordinary table of wells, which serves as profiles when there is nothing better."""


@dataclass(frozen=True)
class DescribedExport:
    """An export, with what the screen says about it."""

    export: CellExport
    file: InputFile
    names: list[str]
    """Of all its files."""
    stated_plate: str | None
    named_plate: str
    """The plate by its file's name, if nothing says otherwise."""


@dataclass
class Survey:
    kind: Kind
    images: pl.DataFrame
    """Text columns under our names, and `_image`, `_focus`, `_n_cells`, `_n_rows` and `_line`.

    `_field` is set where a field has several planes.
    """
    parts: list[Compartment]
    features: dict[str, list[str]]
    """Each compartment's headers."""
    positions: dict[str, int] | None = None
    """Of the images by their key, if compartments are to be joined."""
    image_of_row: Indices | None = None
    """If the rows are whole cells or wells."""
    lists_empty: bool = False
    names_fields: bool = False
    """Whether `_image` is a position in the well, which a second read would repeat."""
    last_image: int | None = None
    """That of the last row, where cells are counted by the rows of a text file, which may have
    been cut at the end of any line."""
    notes: list[str] = field(default_factory=list)


def survey(located: DescribedExport, tables: ExportTables, settings: Settings) -> Survey | None:
    """None for a table of wells that is for the ordinary reader."""
    imaging = settings.imaging or Imaging()
    parts = cell_compartments(tables.objects, imaging.compartments, located.export.name)
    table = tables.images or parts[0].table
    naming = names.name_table(table, located.file, settings)
    if parts and not parts[0].name:
        found = _survey_rows(located, parts[0], naming, settings)
    else:
        found = _survey_objects(tables, parts, naming, settings)
        if unused := [part.name for part in tables.objects if part not in parts]:
            found.notes.append(
                f"{listing(unused)} objects are not part of the cell, and are left out. "
                "To change that, set imaging.compartments."
            )
    if found:
        _fill_in(found, located, naming, table)
    return found


def _selected(
    table: CellTable, columns: dict[str, list[str]], missing: list[str]
) -> Iterator[pl.DataFrame]:
    """Pieces of the table under our names. Several headers are joined with an underscore."""
    headers = list(dict.fromkeys(header for own in columns.values() for header in own))
    for piece in table.text(headers):
        picked = {}
        for name, (first, *others) in columns.items():
            picked[name] = piece[first].replace(missing, None) if missing else piece[first]
            for header in others:
                picked[name] = picked[name] + "_" + piece[header]
        yield pl.DataFrame(picked | {"_line": piece[LINE]})


def _number(name: str) -> pl.Expr:
    number = pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number).alias(name)


def _wanted(
    table: CellTable, naming: names.Naming, carried: list[str], settings: Settings
) -> dict[str, list[str]]:
    columns = {
        n: naming.columns[n] for n in (*PLACE, *names.IMAGE_PARTS, *carried) if n in naming.columns
    }
    if focus := names.focus_column(table, (settings.imaging or Imaging()).focus):
        columns["_focus"] = [focus]
    if first_file := next(
        (h for h in table.headers if re.match("(?i)(image_)?filename_(?!illum)", h)), None
    ):
        columns["_image_file"] = [first_file]
    return columns


def _survey_objects(
    tables: ExportTables, parts: list[Compartment], naming: names.Naming, settings: Settings
) -> Survey:
    table = tables.images or parts[0].table
    columns = _wanted(table, naming, names.described(naming, set(), settings), settings)
    columns |= {f"_key{i}": [header] for i, header in enumerate(image_key(table.headers))}
    counts = {m[1].casefold(): m[0] for m in map(COUNT.fullmatch, table.headers) if m}
    counted = [parts[0].name.casefold()] if parts else ["cells", "nuclei"]
    if count := next((counts[name] for name in counted if name in counts), None):
        columns["_n_cells"] = [count]
    pieces = list(_selected(table, columns, settings.missing))
    if not pieces or not pieces[0].height:
        raise InputError(
            Problem("there are no rows under the header. Export it again.", table.name)
        )
    images = pl.concat(pieces)
    keys = [name for name in columns if name.startswith("_key")]
    if not tables.images:
        images = images.unique(keys, keep="first", maintain_order=True)
    rows = images.select(keys).rows()
    positions = {"\t".join(map(str, key)): at for at, key in enumerate(rows)}
    if len(positions) < images.height:
        message = "two images have one ImageNumber. Do not join several exports in one file."
        raise InputError(Problem(message, table.name))
    last_image = None
    if parts and not count:
        image = read_objects(parts[0], [], positions).image
        n_cells = np.bincount(image[image >= 0], minlength=images.height)
        images = images.with_columns(_n_cells=pl.Series(n_cells).cast(pl.String))
        last_image = _last_image(parts[0].table, image[image >= 0])
    features = {part.name: names.object_features(tuple(part.headers)) for part in parts}
    return Survey(
        "cells",
        images.drop(keys),
        parts,
        features,
        positions,
        lists_empty=bool(tables.images),
        last_image=last_image,
    )


def _last_image(table: CellTable, image_of_row: Indices) -> int | None:
    """A Parquet or SQLite file that is cut short cannot be opened at all."""
    return int(image_of_row[-1]) if isinstance(table, TextTable) and len(image_of_row) else None


def _survey_rows(
    located: DescribedExport, part: Compartment, naming: names.Naming, settings: Settings
) -> Survey | None:
    table, named = part.table, naming.columns
    has_objects = "object" in named
    if "readout" in named and not has_objects and not located.export.is_certain:
        return None
    text = table.text_columns()
    carried = names.described(naming, text, settings)
    features = names.measured(table, naming, text | {h for name in carried for h in named[name]})
    columns = _wanted(table, naming, carried, settings)
    if count := not has_objects and names.count_column(table, naming, settings):
        columns["_n_cells"] = [count]
    keys = [name for name in (*PLACE, *names.IMAGE_PARTS) if name in columns]
    if not keys:
        raise InputError(Problem(NO_WELL, table.name))
    # Without object numbers, the rows of a time course or a stack could pass for cells.
    if clocks := [] if has_objects else names.clock_columns(naming):
        columns["_clock"] = clocks
        keys.append("_clock")
    images, image_of_row = _group_rows(table, columns, keys, settings)
    images = images.drop("_clock", strict=False)

    rows_each = len(image_of_row) / max(images.height, 1)
    is_asked = settings.asks_for_imaging
    has_ids = not named.keys().isdisjoint([*names.IMAGE_PARTS, *names.CELL_IDS])
    is_wide = sum(map(bool, map(names.CELLPROFILER_FEATURE.match, features))) > MANY_FEATURES
    is_ours = is_wide or located.export.is_certain
    are_counts = rows_each > 10 or images["_n_rows"].n_unique() > 2
    kind: Kind
    if has_objects or (rows_each > 2 and (is_asked or is_ours or (has_ids and are_counts))):
        kind, images = "cells", images.with_columns(_n_cells=pl.col("_n_rows").cast(pl.String))
    elif is_ours:
        kind = "profiles"
    elif settings.morphology and len(features) > 2:
        kind = "wells"
    else:
        return None
    features = [header for header in features if header != count]
    last = _last_image(table, image_of_row) if kind == "cells" else None
    return Survey(kind, images, [part], {"": features}, image_of_row=image_of_row, last_image=last)


def _group_rows(
    table: CellTable, columns: dict[str, list[str]], keys: list[str], settings: Settings
) -> tuple[pl.DataFrame, Indices]:
    """A row per image, in which a description that varies among its cells is `VARIES`."""
    others = [name for name in columns if name not in keys]

    def merged(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.group_by(keys, maintain_order=True).agg(
            *(
                pl.col(name).first()
                if name.startswith("_")
                else pl.when(pl.col(name).drop_nulls().n_unique() > 1)
                .then(pl.lit(VARIES))
                .otherwise(pl.col(name).drop_nulls().first())
                .alias(name)
                for name in (*others, "_line")
            ),
            pl.col("_n_rows").sum(),
        )

    schema = dict.fromkeys(columns, pl.String) | {"_line": pl.Int64, "_n_rows": pl.Int64}
    seen: dict[tuple, int] = {}
    pieces, image_of_row = (
        [pl.DataFrame(schema=schema).select(*keys, *others, "_line", "_n_rows")],
        [np.empty(0, np.int32)],
    )
    for piece in _selected(table, columns, settings.missing):
        images = merged(piece.with_columns(_n_rows=pl.lit(1, pl.Int64)))
        at = pl.Series(
            [seen.setdefault(key, len(seen)) for key in images.select(keys).rows()], dtype=pl.Int32
        )
        numbered = images.select(*keys, _at=at)
        joined = piece.select(keys).join(numbered, on=keys, nulls_equal=True, maintain_order="left")
        image_of_row.append(joined["_at"].to_numpy())
        pieces = [merged(pl.concat([*pieces, images]))] if len(pieces) > 20 else [*pieces, images]
    return merged(pl.concat(pieces)) if len(pieces) > 2 else pieces[-1], np.concatenate(
        image_of_row
    )


VARIES = "\0varies"
NO_WELL = (
    "nothing says which well these cells are from. Export the well as metadata, "
    "or give it for this file under raw: as constants: {well: B07}."
)


def _fill_in(
    found: Survey, located: DescribedExport, naming: names.Naming, table: CellTable
) -> None:
    """Adds what the table leaves to its header lines, its name or the settings."""
    images, constants = found.images, dict(naming.constants)
    if not images.height:
        if not (well := constants.get("well") or _well_in(located.export.stem)):
            raise InputError(
                Problem("there are no rows under the header. Export it again.", table.name)
            )
        # The table of a well in which no cell was found.
        images = images.clear(1).with_columns(well=pl.lit(well), _n_cells=pl.lit("0"), _n_rows=0)
    if located.stated_plate and not naming.is_plate_ours:
        constants["plate"] = located.stated_plate
        if "plate" in images.columns and images["plate"].n_unique() == 1:
            images = images.drop("plate")
    if "plate" not in images.columns:
        constants.setdefault("plate", located.named_plate)
    images = images.with_columns(
        pl.coalesce(name if name in images.columns else None, pl.lit(value, pl.String)).alias(name)
        for name, value in (
            constants | dict.fromkeys(["_focus", "_n_cells", "_image_file"])
        ).items()
        if name in OUR_COLUMNS or name.startswith("_") or name in located.file.source.constants
    )
    if "well" not in images.columns and not {"row", "column"} <= set(images.columns):
        wells = [_well_in(name or located.export.stem) for name in images["_image_file"]]
        if None in wells:
            raise InputError(Problem(NO_WELL, table.name))
        images = images.with_columns(well=pl.Series(wells))
        found.notes.append("there is no well column, so wells are taken from the file names.")
    parts = [name for name in names.IMAGE_PARTS if name in images.columns]
    in_planes = pl.lit(None, pl.String)
    if found.kind == "cells" and "plane" in parts and images["plane"].n_unique() > 1:
        in_planes = pl.col("image") if "image" in parts else pl.lit("all")
    own = [name for name in parts if name in ("image", "plane")]
    if (
        "image" in own
        and not images.select(n for n in (*PLACE, *own) if n in images.columns)
        .is_duplicated()
        .any()
    ):
        if "plane" in own and images["plane"].n_unique() == 1:
            own.remove("plane")
        label = pl.concat_str(own, separator=" plane ", ignore_nulls=True)
        found.names_fields = True
    elif parts:
        numbered = pl.concat_str(parts, separator="-", ignore_nulls=True)
        is_named = (
            images["_image_file"].n_unique() == images.height
            and not images["_image_file"].has_nulls()
        )
        label = pl.col("_image_file") if is_named else numbered
    else:
        label = pl.lit("all")
    found.images = images.with_columns(
        _number("_focus"),
        _number("_n_cells"),
        _image=label,
        _field=in_planes,
        _file=pl.lit(table.name),
    ).drop(*parts, "_image_file")


def _well_in(name: str) -> str | None:
    found = set(WELL_IN_NAME.findall(name))
    return found.pop() if len(found) == 1 else None
