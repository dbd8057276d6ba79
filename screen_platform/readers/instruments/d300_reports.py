"""What a D300 did dispense: its `.DATA.xml` report, and the sheet Tabular detail of the other."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from statistics import median
from xml.etree.ElementTree import Element

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.instruments.interface import Addition
from screen_platform.readers.instruments.shapes import WellsDown, position_in
from screen_platform.readers.instruments.xml_files import amount_of, damaged, line_of, well_of
from screen_platform.readers.numbers import numbers_in
from screen_platform.readers.sheets import Row, Sheet

NANOLITRES_PER = {"pL": 1e-3, "nL": 1.0, "µL": 1e3, "μL": 1e3, "uL": 1e3}
SAME_DOSE = 1.02
"""A dose is diluted by whatever else its well gets, and that is 2% at most."""
MOST_COLUMNS = 200


class Attestation(IntEnum):
    """One run leaves several files, and the one with the best evidence is read."""

    SIMULATION = 1
    PROTOCOL = 2
    WORKBOOK = 3
    DATA = 4


@dataclass
class D300Addition(Addition):
    evidence: Attestation = Attestation.PROTOCOL


def read_data_report(report: Element, sheet: Sheet) -> Iterator[Addition | Problem]:
    """It has volumes. A dose is the stock's share of all that is in the well."""
    evidence = Attestation.DATA
    if report.findtext("Simulated") == "True":
        evidence = Attestation.SIMULATION
        message = (
            "this run was simulated, and dispensed nothing. Check that it is the right report."
        )
        yield Problem(message, sheet.file, severity="warning")
    fluids = {fluid.get("Index"): fluid for fluid in report.iterfind("Fluids/Fluid")}
    plates = {plate.get("Index"): plate for plate in report.iterfind("Plates/Plate")}
    additions = []
    for dispensed in report.iterfind("Dispensed"):
        if not (factor := NANOLITRES_PER.get(dispensed.get("VolumeUnit", "nL"))):
            raise damaged(dispensed, sheet, f"{dispensed.get('VolumeUnit')!r} is no unit of volume")
        for filled in dispensed.iterfind("Plate"):
            index = filled.get("Index", "")
            if index not in plates or not index.isdecimal():
                raise damaged(filled, sheet, f"there is no plate {index}")
            plate = plates[index]
            name = plate.findtext("ID", "").strip() or f"Plate {int(index) + 1}"
            assay_nl = amount_of(plate.findtext("AssayVolume"), plate, sheet)
            for place in filled.iterfind("Well"):
                well = well_of(place, "R", "C", sheet)
                parts = place.findall("Fluid")
                volumes = [factor * amount_of(one.get("TotalVolume"), one, sheet) for one in parts]
                for part, volume in zip(parts, volumes, strict=True):
                    if part.get("Index") not in fluids:
                        raise damaged(part, sheet, f"there is no fluid {part.get('Index')}")
                    if volume:
                        like = D300Addition(name, well, line_of(part), evidence=evidence)
                        fluid = fluids[part.get("Index")]
                        additions.append(_of(fluid, like, volume, assay_nl + sum(volumes), sheet))
    yield from _in_levels(additions)


def _of(fluid: Element, like: Addition, volume_nl: float, well_nl: float, sheet: Sheet) -> Addition:
    name = fluid.findtext("Name", "").strip() or f"Fluid {fluid.get('Index')}"
    if fluid.findtext("IsNormalization") == "True":
        return _solvent(name, like)
    stock, unit = fluid.findtext("Concentration"), fluid.findtext("ConcentrationUnit")
    if not (stock and unit) or fluid.findtext("ByVol") == "True":
        return replace(like, treatment=name, dose=volume_nl, dose_unit="nL")
    dose = amount_of(stock, fluid, sheet) * volume_nl / well_nl
    return replace(like, treatment=_undiluted(name), dose=dose, dose_unit=unit.replace("_", "/"))


def detail_rows(workbook: Element) -> list[Row]:
    """Of the report for Excel, which is a workbook in XML."""
    for worksheet in workbook.iterfind("Worksheet"):
        if worksheet.get("ss:Name", "").lower() == "tabular detail":
            return [Row(line_of(row), _cells(row)) for row in worksheet.iterfind("Table/Row")]
    return []


def _cells(row: Element) -> list[str]:
    cells: list[str] = []
    for cell in row.iterfind("Cell"):
        if (index := cell.get("ss:Index", "")).isdecimal():
            cells += [""] * (min(int(index), MOST_COLUMNS) - 1 - len(cells))
        cells.append("".join(cell.itertext()).strip())
    return cells


def read_detail(rows: list[Row], sheet: Sheet) -> Iterator[Addition]:
    """A row per well and fluid. The unit of an amount stands in the column after it."""
    rows = [row for row in rows if any(row.cells)]
    headers = ([" ".join(cell.split()) for cell in row.cells] for row in rows[:20])
    found = ((i, h) for i, h in enumerate(headers) if position_in(h, "dispensed well") is not None)
    start, header = next(found, (0, []))
    if None in (position_in(header, "fluid name"), position_in(header, "dispensed concentration")):
        return
    table = WellsDown(sheet, [*header, ""], rows[start + 1 :])
    nothing = [""] * len(table.lines)

    def amounts(name: str) -> list[tuple[float | None, str]]:
        if (at := position_in(header, name)) is None:
            return [(None, "")] * len(nothing)
        numbers = numbers_in(table.columns[at], sheet, table.lines)
        return list(zip(numbers, table.columns[at + 1], strict=True))

    additions = []
    for line, plate, number, well, name, concentration, volume in zip(
        table.lines,
        table.column("plate id", "plate name") or nothing,
        table.column("plate") or nothing,
        table.column("dispensed well") or nothing,
        table.column("fluid name") or nothing,
        amounts("dispensed concentration"),
        amounts("dispensed volume"),
        strict=True,
    ):
        plate = plate or f"Plate {number or 1}"
        one = D300Addition(plate, well, line, evidence=Attestation.WORKBOOK)
        dose, unit = volume if concentration[0] is None else concentration
        if name.lower().endswith("normalization"):
            additions.append(_solvent(name, one))
        elif dose is None or not unit[:1].strip("0123456789"):
            message = "the row has no amount with a unit. List the run's .DATA.xml in its place."
            raise InputError(Problem(message, sheet.file, line))
        else:
            additions.append(replace(one, treatment=_undiluted(name), dose=dose, dose_unit=unit))
    yield from _in_levels(additions)


def _solvent(name: str, like: Addition) -> Addition:
    return replace(like, treatment="DMSO" if "DMSO" in name else "vehicle", is_solvent=True)


def _undiluted(name: str) -> str:
    return re.sub(r"(?<=.) - 1:[\d.,]+$", "", name)


def _in_levels(additions: list[Addition]) -> Iterator[Addition]:
    """Wells that were meant to get one dose are given one, so that they are replicates."""
    levels: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for name, unit, dose in sorted((a.treatment, a.dose_unit, a.dose) for a in additions if a.dose):
        own = levels[name, unit]
        if not own or dose > SAME_DOSE * own[-1][0]:
            own.append([])
        own[-1].append(dose)
    usual: dict[tuple[str, str, float | None], float] = {}
    for drug, own in levels.items():
        for level in own:
            usual |= dict.fromkeys([(*drug, dose) for dose in level], float(f"{median(level):.6g}"))
    for one in additions:
        yield replace(one, dose=usual.get((one.treatment, one.dose_unit, one.dose), one.dose))
