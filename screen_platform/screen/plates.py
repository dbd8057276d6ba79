"""Read a screen's plates: their readings, what is in their wells, and where each stands."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from screen_platform.analysis.plates.design import is_library
from screen_platform.common.problems import Problem, listing
from screen_platform.common.wells import MAX_COLUMNS, MAX_ROWS, smallest_plate
from screen_platform.screen.cells import read_cells
from screen_platform.screen.decisions import corrections
from screen_platform.screen.decisions.masks import find_masks, with_masks
from screen_platform.screen.decisions.reading import read_decisions, report_unsigned
from screen_platform.screen.decisions.rows import Decision, as_frame, standing
from screen_platform.screen.files.paths import InputFile, natural_order
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout import completeness
from screen_platform.screen.layout.annotations import read_annotations
from screen_platform.screen.layout.constants import contradictions
from screen_platform.screen.layout.describing import describe_readings
from screen_platform.screen.layout.doses import in_unlike_units
from screen_platform.screen.layout.exclusion import is_included
from screen_platform.screen.layout.joining import (
    as_annotation,
)
from screen_platform.screen.layout.plate_list import read_plate_list
from screen_platform.screen.layout.plate_maps import read_plate_maps
from screen_platform.screen.layout.pooling import hold_back_unlike_wells
from screen_platform.screen.memory import NoMemory, ReadMemory
from screen_platform.screen.parsing.descriptions import parse_constants
from screen_platform.screen.parsing.wells import with_position
from screen_platform.screen.readings.bounds import with_bounds
from screen_platform.screen.readings.calculated import Calculator, without_spent_blanks
from screen_platform.screen.readings.copies import without_copies
from screen_platform.screen.readings.definitions import Definitions
from screen_platform.screen.readings.raw import read_raw
from screen_platform.screen.readings.reads import choose_reads, settled_originals
from screen_platform.screen.readings.truncation import reject_truncated
from screen_platform.screen.structures.rows import structure_frames
from screen_platform.settings import Settings

PLACES = (MAX_ROWS + 1) * (MAX_COLUMNS + 1)
MEASURED = ["readout", "value", "flag", "read_as"]

Frames = dict[str, pl.DataFrame]
Statuses = dict[str, tuple[str, str | None]]


@dataclass(frozen=True)
class LoadOptions:
    """What bears on the reading of a screen, beyond its files."""

    cache: Path | None = None
    """Where what is slow to read may be kept. It need not exist yet."""
    arriving: Collection[Path] = ()
    """Files that are still being written."""
    proposed: Sequence[Decision] = ()
    """Decisions to try out, after those on file."""
    executor: Executor | None = None
    """Reduces per-cell exports, a plate a task; by default, threads. Workers must see `cache`."""
    memory: ReadMemory = field(default_factory=NoMemory)
    """What an earlier load read from the same files."""


def load_plates(
    of_kind: Mapping[str, list[InputFile]],
    settings: Settings,
    findings: Findings,
    options: LoadOptions,
) -> tuple[Statuses, Frames]:
    """Each plate's status and reason in natural order, and these frames:

    - `readings`: the values of every plate that is not rejected, with those of reads not chosen;
    - `wells`: those to analyse, with their description and masks;
    - `untested_wells`: sample wells that were not read, or whose plate is not analysed;
    - `decision_rows`: the rows of decisions.csv;
    - those of the calculated readouts, if it has any.
    """
    recall = options.memory.recall
    plate_list, maps, library = recall(
        "descriptions",
        None,
        findings,
        lambda: (
            read_plate_list(of_kind["plates"], settings, findings),
            read_plate_maps(of_kind["plate_maps"], settings, findings),
            read_annotations(of_kind["annotations"], settings, findings, options.cache),
        ),
    )
    for table in (*library, *maps.tables):
        findings.headers |= table.own_headers
    decisions = read_decisions(of_kind["decisions"], settings, findings, options.proposed)
    repeats = corrections.replacements(decisions, findings)
    plate_list, stand_ins = corrections.with_repeats(plate_list, repeats, maps.plates)
    announced = {*plate_list.plates["plate"], *set(maps.plates) - plate_list.layouts, *repeats}

    # Of the decisions, only repeats bear on how the raw files are read.
    repeated = {repeat: decision.plate for repeat, decision in repeats.items()}
    settle = partial(settled_originals, of_kind["raw"], options.arriving, plate_list, announced)
    raw = recall("originals", repeated, findings, lambda: settle(findings))
    if not of_kind["raw"]:
        findings.add(Problem("there are no raw files yet. Put the exports where raw: points."))
    definitions = Definitions(settings)
    as_read, offered = definitions.as_read, dict[str, None]()
    reduce = partial(read_cells, of_kind["raw"], raw, as_read, plate_list, announced, findings)
    imaged = recall("cells", repeated, findings, lambda: reduce(options))
    ordinary = [file for file in raw if not imaged or file.path not in imaged.paths]
    read = partial(read_raw, ordinary, as_read, plate_list, announced, findings, offered=offered)
    readings, offered = recall(
        "raw", repeated, findings, lambda: (read(is_kinetic=bool(definitions.traces)), offered)
    )
    if imaged:
        readings = imaged.with_readings(readings, findings)
    readings = corrections.correct_barcodes(as_annotation(readings, MEASURED), decisions, findings)
    readings = without_copies(readings, announced, decisions, findings)
    readings, other_reads = choose_reads(readings, decisions, findings, definitions.traces)
    readings = corrections.rotate_plates(readings, decisions, settings, findings)
    read_plates = set(readings["plate"].unique())
    known = announced | read_plates | findings.held_back.keys()
    corrections.report_unknown_plates(decisions, known, findings)
    report_unsigned(decisions, findings)
    masks = find_masks(readings, decisions, settings, findings)
    readings = with_masks(readings, masks)

    describe = partial(
        describe_readings,
        plate_list=plate_list,
        maps=maps,
        library=library,
        stand_ins=stand_ins,
        decisions=decisions,
        settings=settings,
    )
    calculator = Calculator(definitions, readings, masks, describe, offered, findings)
    readings, channels = calculator.analysed_and_not()
    wells = without_spent_blanks(describe(readings, findings))
    if imaged:
        wells = imaged.settle_absent(wells, findings)
    wells = completeness.reject_duplicates(wells, findings)
    completeness.report_gaps(wells, findings)
    if not settings.partial_plates:
        reject_truncated(wells, findings)
    completeness.report_missing_units(wells, findings)
    excluded = corrections.excluded_plates(decisions)
    _hold_back_unpoolable(wells, excluded, settings, findings)

    plates = _statuses(known, read_plates, decisions, findings)
    analysed = [plate for plate, (status, _) in plates.items() if status == "analysed"]
    corrections.report_undeclared_repeats(plate_list.plates, analysed, findings)
    frames = _frames(wells, channels, other_reads, plates, findings, settings)
    frames |= calculator.frames(analysed)
    frames |= structure_frames(wells, library, excluded, findings, options.cache)
    frames["decision_rows"] = as_frame(decisions)
    return plates, imaged.frames(wells, frames) if imaged else frames


def _hold_back_unpoolable(
    wells: pl.DataFrame, excluded: Collection[str], settings: Settings, findings: Findings
) -> None:
    """Plates wait while it is unclear what their wells hold, or which of them are replicates."""
    if left_out := [*excluded, *findings.held_back]:
        wells = wells.filter(~pl.col("plate").is_in(left_out))
    is_sample = pl.col("role") == "sample"
    faults = contradictions(wells, parse_constants(settings), is_sample)
    faults |= in_unlike_units(wells, is_sample)
    for message, is_concerned in faults.items():
        plates = wells["plate"].filter(is_concerned).unique().sort().to_list()
        held = f" Not analysed: {listing(plates, 4)}."
        findings.reject(plates, Problem(message + held), status="waiting")
    hold_back_unlike_wells(wells, settings, findings)


def _statuses(
    known: Collection[str], read: Collection[str], decisions: Sequence[Decision], findings: Findings
) -> Statuses:
    excluded = corrections.excluded_plates(decisions)
    for decision in standing(decisions, "accept"):
        findings.notes[str(decision.plate)].append(f"accepted: {decision.why}")

    def status(plate: str) -> tuple[str, str | None]:
        if plate in excluded:
            return "excluded", excluded[plate]
        if plate in findings.held_back:
            return findings.held_back[plate]
        if plate in read:
            return "analysed", "; ".join(dict.fromkeys(findings.notes[plate])) or None
        return "expected", "no raw file holds it yet"

    return {
        plate: status(plate)
        for plate in sorted(known, key=lambda plate: (natural_order(plate), plate))
    }


def _frames(
    wells: pl.DataFrame,
    channels: pl.DataFrame,
    other_reads: pl.DataFrame,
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
    position = wells.select(pl.col("_order").cast(pl.Int64) * PLACES + place).to_series()
    if reads or not position.is_sorted():
        wells = wells.sort("_order", *reads, place)
    extents = wells.group_by("_order").agg(pl.col("row", "col").max()).rows()
    sizes = np.zeros(len(plates), np.int32)
    for index, *extent in extents:
        sizes[index] = settings.plate_size or smallest_plate(*extent)
    counted_role = pl.when(is_included(wells)).then("role").otherwise(pl.lit("other"))
    wells = wells.with_columns(
        plate_size=sizes[wells["_order"].to_numpy()],
        source_file="_file",
        is_masked=pl.col("mask_reason").is_not_null(),
        is_library=is_library(wells.with_columns(role=counted_role)),
    )
    is_analysed = pl.col("plate").is_in(
        [p for p, (status, _) in plates.items() if status == "analysed"]
    )
    rejected = [plate for plate, (status, _) in findings.held_back.items() if status == "rejected"]
    is_accepted, is_read = ~pl.col("plate").is_in(rejected), pl.col("_is_read")
    calculated = [name for name, readout in settings.readouts.items() if readout.is_calculated]
    is_measured = ~pl.col("readout").is_in(calculated) if calculated else True
    reading = ["plate", "well", "readout", "time_h", "value", "flag", "read_as", "source_file"]
    readings = wells.select(*reading, is_analysed.alias("is_used")).filter(
        wells.select(is_read & is_accepted & is_measured).to_series()
    )
    if beside := [
        rows.with_columns(is_used=is_used)
        for rows, is_used in ((channels, is_analysed), (other_reads, False))
        if rows.height
    ]:
        others = (
            pl.concat(beside, how="diagonal_relaxed")
            .filter(is_accepted)
            .with_columns(source_file="_file")
            .select(pl.selectors.by_name(readings.columns, require_all=False))
        )
        others = others.cast({name: readings.schema[name] for name in others.columns})
        readings = pl.concat([readings, others], how="diagonal").sort(
            pl.col("plate").cast(pl.Enum(list(plates))), maintain_order=True
        )
    is_described = ~pl.col("plate").is_in(list(findings.held_back)) | pl.col("_is_mapped")
    public = pl.exclude("^_.*$", "source_file", "read_as")
    return {
        "readings": readings,
        "wells": with_bounds(wells.filter(is_read, is_analysed)).select(public),
        "untested_wells": wells.filter(
            ~(is_read & is_analysed), pl.col("role") == "sample", is_described
        ).select(public),
    }
