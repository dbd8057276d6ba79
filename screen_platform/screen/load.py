"""Read a whole screen folder into frames, with every problem found on the way."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl

from screen_platform.analysis.geometry import MAX_COLUMNS, smallest_plate
from screen_platform.analysis.viability.design import is_library
from screen_platform.problems import InputError, Problem
from screen_platform.screen import completeness
from screen_platform.screen.annotations import annotate, read_annotations
from screen_platform.screen.decisions import apply_masks, excluded_plates, read_decisions
from screen_platform.screen.descriptions import parse_constants
from screen_platform.screen.doses import with_time0_roles
from screen_platform.screen.files import WITHOUT_PLATES, InputFile, find_files, natural_order
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout import (
    as_annotation,
    fill_from,
    share_plate_context,
    with_split,
    with_unread_wells,
)
from screen_platform.screen.names import WELL_DESCRIPTION
from screen_platform.screen.plate_list import PlateList, read_plate_list
from screen_platform.screen.plate_maps import PlateMaps, overlay_maps, read_plate_maps
from screen_platform.screen.raw import read_raw
from screen_platform.screen.roles import assign_roles
from screen_platform.screen.settings import Settings
from screen_platform.screen.settings_file import read_settings
from screen_platform.screen.wells import with_position

MEASURED = ["readout", "value", "flag"]
FURTHER_KINDS = (*WITHOUT_PLATES, "feature_sets")
"""Each is read by the `read_frames` of the module of its name."""

Frames = dict[str, pl.DataFrame]
Statuses = dict[str, tuple[str, str | None]]


@dataclass(frozen=True)
class Screen:
    name: str
    settings: Settings
    files: list[InputFile]
    problems: list[Problem]
    plates: Statuses
    """Each plate's status and reason, in natural order."""
    frames: Frames
    """What analyses start from, by the names under which they ask for it. Plates give:

    - `readings`: the values of every accepted plate, excluded ones too;
    - `wells`: those of the plates to analyse, with their description and masks;
    - `untested_wells`: sample wells that were not read, or whose plate is not analysed;
    - `decision_rows`: the rows of decisions.csv.
    """


def load_screen(folder: Path, cache: Path | None = None) -> Screen:
    """Raises InputError if a file that bears on every plate is unusable.

    What is slow to read may be kept in the `cache` folder, which need not exist yet.
    """
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    settings = read_settings(folder)
    files, problems = find_files(folder, settings)
    findings = Findings(problems)
    try:
        return _load(folder.name, settings, files, findings, cache)
    except InputError as error:
        raise InputError(*error.problems, *findings.problems) from None


def _load(
    name: str, settings: Settings, files: list[InputFile], findings: Findings, cache: Path | None
) -> Screen:
    of_kind: dict[str, list[InputFile]] = defaultdict(list)
    for file in files:
        of_kind[file.kind].append(file)
    frames = _other_screens(of_kind["other_screens"])
    for kind in FURTHER_KINDS:
        if of_kind[kind]:
            frames |= _read_further(kind, of_kind, settings, findings)
    plates: Statuses = {}
    if of_kind["raw"] or not any(of_kind[kind] for kind in WITHOUT_PLATES):
        plates, of_plates = _load_plates(of_kind, settings, findings, cache)
        frames |= of_plates
    # To exclude a broken plate is one way of dealing with it.
    excluded = {plate for plate, (status, _) in plates.items() if status == "excluded"}
    problems = [
        replace(problem, severity="info") if problem.plate in excluded else problem
        for problem in dict.fromkeys(findings.problems)
    ]
    return Screen(name, settings, files, problems, plates, frames)


def _other_screens(files: list[InputFile]) -> Frames:
    checksums = defaultdict(list)
    for file in files:
        checksums[file.source.path].append(f"{file.name}:{file.checksum()}")
    rows = [(Path(folder).name, folder, " ".join(sums)) for folder, sums in checksums.items()]
    folders = pl.DataFrame(rows, ["name", "folder", "checksums"], orient="row")
    return {"other_screen_folders": folders} if rows else {}


def _read_further(
    kind: str, of_kind: dict[str, list[InputFile]], settings: Settings, findings: Findings
) -> Frames:
    """An unusable file stops only the analyses that need it."""
    reader = import_module(f"screen_platform.screen.{kind}")
    try:
        return reader.read_frames(of_kind, settings, findings)
    except InputError as error:
        findings.problems += error.problems
        return {}


def _load_plates(
    of_kind: dict[str, list[InputFile]], settings: Settings, findings: Findings, cache: Path | None
) -> tuple[Statuses, Frames]:
    plate_list = read_plate_list(of_kind["plates"], settings, findings)
    maps = read_plate_maps(of_kind["plate_maps"], settings, findings)
    library = read_annotations(of_kind["annotations"], settings, findings)
    decisions = read_decisions(of_kind["decisions"], settings, findings)
    announced = {*plate_list.plates["plate"], *maps.plates}
    readings = read_raw(of_kind["raw"], settings, plate_list, announced, findings)
    if not of_kind["raw"]:
        findings.add(Problem("there are no raw files. Put the exports where raw: points."))

    read_plates = set(readings["plate"].unique())
    known = announced | read_plates | findings.held_back.keys()
    readings = apply_masks(as_annotation(readings, MEASURED), decisions, known, settings, findings)
    wells = _describe(readings, plate_list, maps, settings, findings)
    wells = annotate(wells, library, settings, findings)
    wells = share_plate_context(wells.with_columns(pl.col("time_h").cast(pl.Float64)))
    wells = with_time0_roles(assign_roles(wells, settings.controls, findings))
    wells = with_split(wells, settings)
    wells = completeness.reject_duplicates(wells, findings)
    completeness.report_gaps(wells, findings)
    completeness.report_missing_units(wells, findings)

    excluded = excluded_plates(decisions)
    plates: Statuses = {
        plate: ("excluded", excluded[plate])
        if plate in excluded
        else findings.held_back.get(plate)
        or (
            ("analysed", None) if plate in read_plates else ("expected", "no raw file holds it yet")
        )
        for plate in sorted(known, key=lambda plate: (natural_order(plate), plate))
    }
    return plates, _frames(wells, plates, findings, settings) | {"decision_rows": decisions}


def _describe(
    readings: pl.DataFrame,
    plate_list: PlateList,
    maps: PlateMaps,
    settings: Settings,
    findings: Findings,
) -> pl.DataFrame:
    """The most particular source wins: plate maps, the raw file, the plate list, the constants."""
    listed = as_annotation(plate_list.plates)
    own_layout = pl.col("layout") if "layout" in readings.columns else pl.lit(None, pl.String)
    plates = readings.select("plate", "_file", layout=own_layout).unique(
        "plate", keep="first", maintain_order=True
    )
    plates = fill_from(plates, listed, ["plate"]).with_columns(
        layout=pl.coalesce("layout", pl.lit(settings.constants.get("layout"), pl.String), "plate")
    )
    if listed.height:
        keeps_apart = {
            "layout",
            "cell_line",
            "time_h",
            "treatment",
            "dose",
            *settings.split_by,
            *settings.scores.group_by,
        }
        needs_list = keeps_apart & set(listed.columns) - set(readings.columns)
        names = dict.fromkeys(listed["plate"])
        completeness.report_unmatched(
            plates, names, names, "the plate list", findings, "error" if needs_list else "warning"
        )

    layout = as_annotation(overlay_maps(maps, plates.select("plate", "layout"), settings, findings))
    if maps.tables:
        described_by_raw = [name for name in ("role", "treatment") if name in readings.columns]
        carrying = readings.filter(pl.any_horizontal(False, pl.col(described_by_raw).is_not_null()))
        mapped = {*layout["plate"].unique(), *carrying["plate"].unique()}
        completeness.report_unmatched(plates, mapped, maps.names, "the plate maps", findings)

    wells = fill_from(
        with_unread_wells(readings, layout),
        layout.with_columns(_is_mapped=True),
        ["plate", "well"],
        wins=set(layout.columns) - {"time_h"},
    )
    wells = fill_from(wells, plates.drop("_file"), ["plate"])
    constants = dict.fromkeys([*WELL_DESCRIPTION, "gene"]) | parse_constants(settings)
    return wells.with_columns(
        pl.coalesce(
            pl.col(name) if name in wells.columns else None, pl.lit(value, pl.String)
        ).alias(name)
        for name, value in constants.items()
    ).with_columns(
        _is_stated=pl.col("treatment").is_not_null() | pl.col("treatment_2").is_not_null()
    )


def _frames(
    wells: pl.DataFrame,
    plates: Statuses,
    findings: Findings,
    settings: Settings,
) -> Frames:
    wells = with_position(wells).with_columns(
        _order=pl.col("plate").cast(pl.Enum(list(plates))).to_physical()
    )
    place = pl.col("row") * (MAX_COLUMNS + 1) + pl.col("col")
    reads = [
        name
        for name in ("readout", "time_h")
        if not wells[name].eq_missing(wells[name].first()).all()
    ]
    wells = wells.sort("_order", *reads, place)
    extents = wells.group_by("_order").agg(pl.col("row", "col").max()).rows()
    sizes = np.zeros(len(plates), np.int32)
    for index, *extent in extents:
        sizes[index] = settings.plate_size or smallest_plate(*extent)
    wells = wells.with_columns(
        plate_size=sizes[wells["_order"].to_numpy()],
        source_file="_file",
        is_masked=pl.col("mask_reason").is_not_null(),
        is_library=is_library(wells),
    )
    is_analysed = pl.col("plate").is_in(
        [p for p, (status, _) in plates.items() if status == "analysed"]
    )
    is_accepted, is_read = ~pl.col("plate").is_in(list(findings.held_back)), pl.col("_is_read")
    public = pl.exclude("^_.*$", "source_file")
    return {
        "readings": wells.filter(is_read, is_accepted).select(
            "plate", "well", "readout", "time_h", "value", "flag", "source_file"
        ),
        "wells": wells.filter(is_read, is_analysed).select(public),
        "untested_wells": wells.filter(
            ~(is_read & is_analysed), pl.col("role") == "sample", is_accepted | pl.col("_is_mapped")
        ).select(public),
    }
