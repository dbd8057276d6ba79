"""What a dispenser put into wells, as rows of a plate map."""

import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.common.flags import flag
from screen_platform.common.names import loose_id
from screen_platform.common.problems import InputError, Problem, counted, listing
from screen_platform.common.units import standard_dose
from screen_platform.readers.blocks import Block
from screen_platform.readers.instruments import Addition, Export
from screen_platform.readers.text_tables import GAP
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.transfers import (
    Dispensed,
    Numbered,
    intermediate_plates,
    not_made_good,
    shared_default_names,
    through_intermediates,
    without_copies,
)
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.descriptions import parse_descriptions, split_quantity
from screen_platform.screen.parsing.meanings import place_column
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.screen.parsing.wells import parse_wells, stored_well
from screen_platform.settings import Settings

FAILURE = "_failure"
BY_VOLUME = "nL"
STOCK_NEEDS = RequiredColumns([{"well"}, {"source_well"}, {"row", "column"}], "a well column")
STOCK_SPELLINGS = (
    r"source_(?:plate_)?(plate|barcode|well)|(?:stock|source)(?:_conc\w*?)?(_.?m|_unit)?"
)

Stocks = dict[tuple[str | None, str], tuple[str | None, float | None, str | None]]
"""The treatment, concentration and unit in each source plate and well."""


def read_stocks(files: list[InputFile], settings: Settings, findings: Findings) -> Stocks:
    tables = [t for file in files for t in read_tables(file, settings, STOCK_NEEDS, findings.add)]
    if not tables:
        return {}
    for table in tables:
        for name in list(table.columns):
            if match := re.fullmatch(STOCK_SPELLINGS, name):
                ours = (match[1] or f"dose{match[2] or ''}").replace("barcode", "plate")
                place_column(table, ours, table.columns.pop(name))
    rows = stack(tables, settings.missing)
    columns = ["plate", "well", "treatment", "dose", "dose_unit"]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(c) for c in columns if c not in rows)
    rows = parse_descriptions(parse_wells(rows, settings, on_assay_plate=False), settings)
    is_conflict = (
        pl.struct(columns).is_first_distinct() & ~pl.struct(columns[:2]).is_first_distinct()
    )
    rows = rows.with_columns(
        flag(is_conflict, pl.lit("this source well is listed above. Keep one."))
    )
    if rows["_error"].count():
        errors = Findings()
        errors.take_errors(rows.with_columns(plate=pl.lit(None, pl.String)))
        raise InputError(*errors.problems)
    rows = rows.with_columns(pl.col("dose").cast(pl.Float64))
    return {
        (plate, well): (name, dose, unit) for plate, well, name, dose, unit in rows[columns].rows()
    }


def dispensed_in(file: InputFile, exports: list[Export]) -> list[Dispensed]:
    if not any(export.additions for export in exports):
        message = f"this holds readings ({exports[0].format}), and no plate map. List it under raw."
        raise InputError(Problem(message, file.name))
    for export in exports:
        export.sheet.require_results()
    return [
        Dispensed(file, export.sheet, export.additions) for export in exports if export.additions
    ]


def as_map_tables(
    runs: list[Dispensed], stocks: Stocks, settings: Settings, findings: Findings
) -> list[Table]:
    """A table per plate. Several runs on one plate add up, where maps would replace each other.

    Plates that several runs call by one default name are not the same plate, and get no table.
    """
    runs = without_copies(runs, findings)
    intermediates, unplaced = intermediate_plates(runs), shared_default_names(runs)
    runs = through_intermediates(
        [_with_stocks(run, stocks, intermediates, settings) for run in runs]
    )
    plates: dict[tuple[str, str], dict[str, Numbered]] = defaultdict(dict)
    for index, run in enumerate(runs):
        additions = [
            one
            for one in run.additions
            if one.plate not in intermediates and (one.is_barcoded or one.plate not in unplaced)
        ]
        for one in _with_doses(run, additions, stocks, settings, findings):
            # A map that names no plate is known by its file.
            wells = plates[one.plate, "" if one.plate else run.file.name]
            wells.setdefault(stored_well(one.well), []).append((index, one))
    tables = []
    for (plate, _), wells in plates.items():
        run = runs[next(iter(wells.values()))[0][0]]
        rows = [{"well": well, **_well(additions)} for well, additions in wells.items()]
        headers = list(dict.fromkeys(name for row in rows for name in row))
        records = [GAP.join([row.get(name, "") for name in headers]) for row in rows]
        lines = [additions[0][1].line for additions in wells.values()]
        # As in a workbook, the numbers have a decimal point whatever the file had.
        sheet = replace(run.sheet, separator=None, has_text_numbers=False)
        block = Block(sheet, headers, records, lines)
        constants = ({"plate": plate} if plate else {}) | run.file.source.constants
        tables.append(Table(run.file, block, {n: [i] for i, n in enumerate(headers)}, constants))
    return tables


def mask_failed_transfers(wells: pl.DataFrame) -> pl.DataFrame:
    if FAILURE not in wells.columns:
        return wells
    return wells.with_columns(mask_reason=pl.coalesce("mask_reason", FAILURE))


def _with_stocks(
    run: Dispensed, stocks: Stocks, intermediates: set[str], settings: Settings
) -> Dispensed:
    named = [_from_stock(one, stocks, intermediates, settings) for one in run.additions]
    return replace(run, additions=named)


def _with_doses(
    run: Dispensed,
    named: list[Addition],
    stocks: Stocks,
    settings: Settings,
    findings: Findings,
) -> list[Addition]:
    """Transfers named and dosed. One whose concentration is unknown is dosed by its volume."""
    volume_ul = settings.dispensing.assay_volume_ul
    origins = defaultdict(set)
    for one in named:
        origins[one.treatment].add((one.source_plate, one.source_well))
    dosed, by_volume, unnamed = [], [], []
    for one in named:
        if one.volume_nl is not None and not one.is_solvent:
            # A failed well keeps the dose that it was meant to get, and is masked.
            volume_nl = (one.planned_nl if one.failure else one.volume_nl) or 0
            origin = f"{one.source_plate}:{stored_well(one.source_well)}"
            unnamed += [] if one.treatment else [(one.line, origin)]
            if one.dose is None and one.stock and volume_ul:
                dose = one.stock * volume_nl / (1000 * volume_ul)
                one = replace(one, dose=dose, dose_unit=one.stock_unit)
            elif one.dose is None:
                by_volume.append(one.line)
                # Equal volumes from two source wells may well be two doses.
                is_mixed = one.treatment and len(origins[one.treatment]) > 1
                name = f"{one.treatment} ({origin})" if is_mixed else one.treatment
                one = replace(one, treatment=name, dose=volume_nl, dose_unit=BY_VOLUME)
            one = replace(one, treatment=one.treatment or origin)
        dosed.append(one)
    if by_volume:
        message = (
            f"{counted(len(by_volume), 'transfer')} without a known concentration, dosed in nL. "
            "Set dispensing: {assay_volume_ul: 50, stock: 10 mM} in screen.yaml, "
            "or list each source well under dispensing.stocks."
        )
        findings.add(Problem(message, run.sheet.file, by_volume[0], severity="warning"))
    if unnamed:
        wells = list(dict.fromkeys(origin for _, origin in unnamed))
        near = {loose_id(plate): plate for plate, _ in stocks if plate}
        meant = near.get(loose_id(plate := wells[0].rpartition(":")[0]), plate)
        message = (
            f"{counted(len(wells), 'source well')} without a compound's name, called by their "
            f"place: {listing(wells, 4)}. List them in a table under dispensing.stocks."
        ) + (f" Is {plate} the same as {meant} there?" if meant != plate else "")
        findings.add(Problem(message, run.sheet.file, unnamed[0][0], severity="warning"))
    return dosed


def _from_stock(
    one: Addition, stocks: Stocks, intermediates: set[str], settings: Settings
) -> Addition:
    if one.volume_nl is None:
        return one
    well = stored_well(one.source_well)
    name, stock, unit = stocks.get((one.source_plate, well)) or stocks.get(
        (None, well), (None,) * 3
    )
    # What comes from an intermediate plate has been diluted, so the usual stock does not hold.
    if stock is None and one.source_plate not in intermediates and settings.dispensing.stock:
        stock, unit = split_quantity(settings.dispensing.stock, "dispensing.stock")
    treatment = name or one.treatment
    controls = (*settings.controls.negative, *settings.controls.reference)
    solvents = {"dmso", *(control.treatment.lower() for control in controls if not control.dose)}
    if one.stock:
        stock, unit = one.stock, one.stock_unit
    is_solvent = (one.is_solvent and not name) or treatment.lower() in solvents or stock == 0
    return replace(
        one, treatment=treatment, stock=stock, stock_unit=unit or "", is_solvent=is_solvent
    )


def _well(additions: Numbered) -> dict[str, str]:
    """One well's cells."""
    kept = not_made_good(additions)
    doses: dict[tuple[str, str], float | None] = {}
    for one in kept:
        if one.treatment and not one.is_solvent:
            dose, unit = standard_dose(one.dose or 0, one.dose_unit or None)
            key = (one.treatment, unit or "")
            doses[key] = None if one.dose is None else (doses.get(key) or 0) + dose
    drugs = [(name, "" if d is None else f"{d:.12g}", unit) for (name, unit), d in doses.items()]
    if len(drugs) > len(DRUG_SLOTS):
        drugs = [(" + ".join(" ".join(filter(None, drug)) for drug in sorted(drugs)), "", "")]
    if not drugs and (solvents := [one.treatment for one in kept if one.is_solvent]):
        drugs = [(solvents[0] or "vehicle", "0", "")]
    cells = {
        column: cell
        for slot, drug in zip(DRUG_SLOTS, drugs, strict=False)
        for column, cell in zip(slot, drug, strict=True)
    }
    for one in kept:
        cells |= one.described
    if failures := dict.fromkeys(one.failure for one in kept if one.failure):
        cells[FAILURE] = "; ".join(failures)
    return cells
