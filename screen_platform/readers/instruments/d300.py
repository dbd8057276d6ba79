"""Tecan and HP D300 protocols (.tdd, .hpdd) and reports: what goes into each well."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.instruments.d300_reports import (
    D300Addition,
    detail_rows,
    read_data_report,
    read_detail,
)
from screen_platform.readers.instruments.interface import Addition, Format
from screen_platform.readers.instruments.xml_files import (
    amount_of,
    damaged,
    line_of,
    parse_xml,
    well_of,
)
from screen_platform.readers.sheets import Sheet

DMSO_CLASS = "0"


def recognises(glimpse: str) -> bool:
    is_detail = "fluid name" in glimpse and "dispensed" in glimpse
    return is_detail or "<protocol" in glimpse or "office:spreadsheet" in glimpse


def read(sheet: Sheet) -> Iterator[Addition | Problem]:
    if not next(filter(str.strip, sheet.records)).lstrip().startswith("<"):
        return read_detail(sheet.rows(), sheet)
    root = parse_xml(sheet)
    if root.tag == "Workbook":
        return read_detail(detail_rows(root), sheet)
    if root.tag == "Report":
        return read_data_report(root, sheet)
    # Since version 4, the protocol has a root around it.
    return _read_protocol(next(root.iter("Protocol"), root), sheet)


def _read_protocol(protocol: Element, sheet: Sheet) -> Iterator[Addition]:
    fluids = {fluid.get("ID"): fluid for fluid in protocol.iterfind("Fluids/Fluid")}
    drugs = {key: _drug(fluid, fluids, protocol) for key, fluid in fluids.items()}
    plates = {}
    for index, plate in enumerate(protocol.iterfind("Plates/Plate")):
        name = plate.findtext("Name", "").strip() or f"Plate {index + 1}"
        moved = _destinations(plate, name, sheet)
        plates[str(index)] = name, moved
        for place in plate.iterfind("Wells/Well"):
            well = well_of(place, "Row", "Col", sheet)
            for fluid in place.iterfind("Fluid"):
                if fluid.get("ID") not in drugs:
                    raise damaged(fluid, sheet, f"there is no fluid {fluid.get('ID')}")
                drug, unit = drugs[fluid.get("ID")]
                dose = amount_of(fluid.text, fluid, sheet)
                yield D300Addition(name, moved.get(well, well), line_of(fluid), drug, dose, unit)
    # Normalisation tops wells up with solvent. One that gets nothing else is a vehicle control.
    for backfill in protocol.iterfind("Backfills/Backfill"):
        solvent = "DMSO" if backfill.get("ClassID", DMSO_CLASS) == DMSO_CLASS else "vehicle"
        for place in backfill.iterfind("Wells/Well"):
            if place.get("P") not in plates:
                raise damaged(place, sheet, f"there is no plate {place.get('P')}")
            name, moved = plates[place.attrib["P"]]
            well = well_of(place, "R", "C", sheet)
            well = moved.get(well, well)
            yield D300Addition(name, well, line_of(place), solvent, is_solvent=True)


def _destinations(plate: Element, name: str, sheet: Sheet) -> dict[str, str]:
    """Where a randomised plate's wells are dispensed.

    Despite their names, `ToR` and `ToC` are the well as designed, and `R` and `C` where it goes.
    The dispenser's own reports show this.
    """
    moves = plate.findall("Randomize/*")
    moved = {
        well_of(move, "ToR", "ToC", sheet): well_of(move, "R", "C", sheet)
        for move in moves
        if move.attrib.keys() >= {"R", "C", "ToR", "ToC"}
    }
    is_only_flagged = not moves and plate.findtext("Randomize", "").strip() not in ("", "False")
    if is_only_flagged or len(moved) < len(moves) or moved.keys() != set(moved.values()):
        message = (
            f"plate {name} is randomised, and the protocol does not show where each dose went. "
            "List the run's report, which ends in .DATA.xml, under plate_maps in its place."
        )
        raise InputError(Problem(message, sheet.file, line_of(plate)))
    return moved


def _drug(fluid: Element, fluids: dict[str | None, Element], protocol: Element) -> tuple[str, str]:
    """Its name, which a diluted stock takes from its root, and the unit of its amounts.

    Amounts are in the protocol's unit for that kind of concentration, and not in the stock's.
    """
    root = fluids.get(fluid.findtext("RootFluidID", ""), fluid)
    unit = fluid.findtext("ConcentrationUnit", "M")
    if fluid.findtext("ByVol") == "True" or protocol.findtext("Plates/Mode") == "Volume":
        unit = protocol.findtext("VolumeUnit", "nL")
    elif unit.endswith("M"):
        shared = protocol.findtext("ConcentrationUnit", "")
        unit = protocol.findtext("MolarityConcentrationUnit", shared)
    elif "g_" in unit:
        unit = protocol.findtext("MassConcentrationUnit", unit)
    name = root.findtext("Name", "").strip() or f"Fluid {root.get('ID')}"
    return name, unit.replace("_", "/")


FORMAT = Format("D300", recognises, read)
