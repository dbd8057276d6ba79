"""What each column of an imaging table is: a key, a description of the well, or a feature."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, did_you_mean, listing
from screen_platform.readers.blocks import Block
from screen_platform.readers.cells.tables import CellTable
from screen_platform.readers.sheets import Sheet
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.columns import name_columns, position_of
from screen_platform.screen.parsing.identity import stated_above
from screen_platform.screen.parsing.named_tables import named_table
from screen_platform.screen.parsing.names import FIELD_SPELLINGS, OUR_COLUMNS
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.settings import Settings

SPELLINGS = {
    "plate": ["assay_plate_barcode"],
    "image": [*FIELD_SPELLINGS, "image_id", "imageid"],
    "object": ["objectnumber", "object_number", "object_no", "object_id", "objectid"],
}
IMAGE_PARTS = ["image", "plane", "tablenumber", "imagenumber", "image_number"]
CELL_IDS = {"cell_id", "label", "cell_assigned_label"}
SET = "measurement_set_id"
"""MetaXpress numbers each analysis of a plate. Two find the same cells."""
COUNTS = [
    "cell_count",
    "count_cells",
    "image_count_cells",
    "object_count",
    "n_cells",
    "count_nuclei",
]
DESCRIPTIONS = {*OUR_COLUMNS, "gene", "target", "moa", "mechanism", SET}
OF_THE_IMAGE = re.compile(
    r"(?i)(image_)?metadata_|image_|(file|path)name_|url_|unnamed|__index|$|[xy]$"
)
OF_THE_INSTRUMENT = re.compile(
    r"screen_?(name|id)|plate_?id|measurement|bounding_box|image_|(file|path)_?(name|location)|url_|channel|.*__\d"
)
CELLPROFILER_FEATURE = re.compile(r"(Cells|Nuclei|Cytoplasm)_[A-Z]")
DNA_STAIN = r"(?:dapi|dna|hoechst)"
TOTAL_DNA = [
    rf"^nucle\w*_IntegratedIntensity_(?!illum)\w*{DNA_STAIN}\w*$",
    r"dna[ _]?content$",
    rf"^(integrated|total|sum)[ _]\w*{DNA_STAIN}$|{DNA_STAIN}[ _](integrated|total|sum)([ "
    r"_]intensity)?$",
    rf"intensity nucleus {DNA_STAIN}.* sum$|^dna$",
]


@dataclass(frozen=True)
class Naming:
    """The headers that make up each of our columns, and what holds where there is none."""

    columns: dict[str, list[str]]
    constants: dict[str, str]
    is_plate_ours: bool


@dataclass(frozen=True)
class HeaderTest:
    """Whether a row heads a table of cells, in a file of this source."""

    file: InputFile
    settings: Settings
    _answers: dict[int, bool] = field(default_factory=dict)

    def __call__(self, cells: list[str]) -> bool:
        if len(cells) < 2 or "ImageNumber" in cells:
            return len(cells) > 1
        if (key := hash(tuple(cells))) not in self._answers:
            names = _respelled(name_columns(cells, self.file, self.settings)).keys()
            self._answers[key] = "well" in names or {"row", "column"} <= names or "object" in names
        return self._answers[key]


def _respelled(named: dict[str, list[int]]) -> dict[str, list[int]]:
    for ours, spellings in SPELLINGS.items():
        if ours not in named and (theirs := next((s for s in spellings if s in named), None)):
            named[ours] = named.pop(theirs)
    return named


def name_table(table: CellTable, file: InputFile, settings: Settings) -> Naming:
    # Joined tables often hold both Metadata_Well and Image_Metadata_Well.
    first: dict[str, str] = {}
    headers = [
        header
        if "metadata" not in header.lower()
        or first.setdefault(column_name(header), header) == header
        else ""
        for header in table.headers
    ]
    named = named_table(
        Block(Sheet(table.name, [], []), headers, [], [], table.details), file, settings
    )
    # An imager's own name for a plate gives way to a barcode that the screen states.
    is_plate_ours = any(headers[p] != "PlateName" for p in named.columns.get("plate", []))
    columns = {name: [headers[p] for p in at] for name, at in _respelled(named.columns).items()}
    return Naming(columns, stated_above(named) | named.constants, is_plate_ours)


def clock_columns(naming: Naming) -> list[str]:
    """The headers that seem to hold a time or a height, though they are not ours."""
    return [
        headers[0]
        for name, headers in naming.columns.items()
        if name in ("z_step", "z_index")
        or (
            name not in ("time_h", "timepoint")
            and (meaning := usual_meaning(name))
            and meaning.column == "time_h"
        )
    ]


def described(naming: Naming, text_columns: set[str], settings: Settings) -> list[str]:
    """The columns that may say what is in a well."""
    wanted = {*DESCRIPTIONS, *settings.split_by, *settings.scores.group_by}
    if settings.morphology and settings.morphology.mechanism:
        wanted.add(settings.morphology.mechanism)
    reserved = {*IMAGE_PARTS, "object", "timepoint", "focus", "value", "flag", "readout", "n_cells"}
    return [
        name
        for name, headers in naming.columns.items()
        if name in wanted
        or (
            headers[0] in text_columns
            and name not in reserved
            and not OF_THE_INSTRUMENT.match(name)
        )
    ]


def measured(table: CellTable, naming: Naming, not_features: set[str]) -> list[str]:
    """The feature columns of a table of whole cells or wells."""
    keys = {*IMAGE_PARTS, *CELL_IDS, "object", "timepoint", "index", "run_settings_id"}
    taken = not_features | {h for name in keys for h in naming.columns.get(name, [])}
    headers = [h for h in table.headers if h not in taken and not OF_THE_IMAGE.match(h)]
    # Harmony and Columbus put the population before each measurement; the rest is plate layout.
    is_perkin_elmer = "Bounding Box" in table.headers and any(" - " in h for h in headers)
    return [h for h in headers if " - " in h or not is_perkin_elmer]


@lru_cache(maxsize=16)
def object_features(headers: tuple[str, ...]) -> list[str]:
    """The feature columns of one of CellProfiler's object tables."""
    not_measured = r"^(Table|Image|Object)Number$|(^|_)(Metadata|FileName|PathName)_"
    return [header for header in headers if not re.search(not_measured, header)]


def count_column(table: CellTable, naming: Naming, settings: Settings) -> str | None:
    """Of a table with a row per well."""
    stated = settings.readouts.get("cell_count")
    if stated and stated.column and (at := position_of(stated.column, table.headers)) is not None:
        return table.headers[at]
    objects = [
        name for name in naming.columns if re.match(r"(cell|nucl).*number_of_objects$", name)
    ]
    return next((naming.columns[n][0] for n in (*COUNTS, *objects) if n in naming.columns), None)


def focus_column(table: CellTable, wanted: str | None) -> str | None:
    if wanted:
        return _one_column(wanted, table.headers, "imaging.focus", table.name)
    slopes = [header for header in table.headers if "PowerLogLogSlope" in header]
    of_dna = [header for header in slopes if re.search(DNA_STAIN, header, re.I)]
    # Illum is the correction function and not an image of cells.
    of_dna.sort(key=lambda header: ("Illum" in header, "Orig" not in header))
    return next(iter(of_dna), slopes[0] if len(slopes) == 1 else None)


def dna_column(features: Sequence[str], wanted: str | None, file: str) -> str:
    if wanted:
        column = _one_column(wanted, features, "cell_cycle.dna", file)
        is_mean = re.search(r"(?i)(?<![a-z])(mean|median)|(Mean|Median)Intensity", column)
        if is_mean and not re.search(r"(?i)integrated|total|sum|content", column):
            message = (
                f"cell_cycle.dna: {column} is a mean intensity, which does not double with DNA. "
                "Name the integrated intensity."
            )
            raise InputError(Problem(message, file))
        return column
    for pattern in TOTAL_DNA:
        if found := [name for name in features if re.search(pattern, name, re.I)]:
            break
    if len(found) != 1:
        seen = f"could be {listing(found)}" if found else "was not found"
        message = f"the total DNA intensity {seen}. Name its column under cell_cycle.dna."
        raise InputError(Problem(message, file))
    return found[0]


def _one_column(wanted: str, headers: Sequence[str], key: str, file: str) -> str:
    spelled = column_name(wanted)
    found = [h for h in headers if column_name(h) == spelled] or [
        h for h in headers if column_name(h).endswith(f"_{spelled}")
    ]
    found = [h for h in found if h.lower().startswith("nucle")] or found
    if len(found) > 1:
        raise InputError(Problem(f"{key}: {wanted} could be {listing(found)}. Name one.", file))
    if not found:
        hint = did_you_mean(wanted, headers) or f" It has {listing(headers, 5) or 'none'}."
        raise InputError(Problem(f"{key}: the export has no column {wanted}.{hint}", file))
    return found[0]
