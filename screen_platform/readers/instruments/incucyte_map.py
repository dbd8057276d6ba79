"""Incucyte plate maps (.PlateMap): compounds, cells and growth conditions."""

from collections.abc import Iterator

from screen_platform.readers.instruments.interface import Addition, Format
from screen_platform.readers.instruments.xml_files import amount_of, line_of, parse_xml, well_of
from screen_platform.readers.sheets import Sheet

COLUMNS = {"CellType": "cell_line", "GrowthCondition": "growth_condition"}


def recognises(glimpse: str) -> bool:
    return "<platemap" in glimpse


def read(sheet: Sheet) -> Iterator[Addition]:
    root = parse_xml(sheet)
    has_compounds = root.find("wellStore/wells/well/items/wellItem[@type='Compound']") is not None
    for place in root.iterfind("wellStore/wells/well"):
        well = well_of(place, "row", "col", sheet)
        compounds = []
        listed: dict[str, list[str]] = {}
        for item in place.iterfind("items/wellItem"):
            reference = item.find("referenceItem")
            about = {} if reference is None else reference.attrib
            # The display name is a short label, and the description the full name.
            name = about.get("description") or about.get("displayName", "")
            if item.get("type") == "Compound":
                stated = item.get("concentration")
                dose = amount_of(stated, item, sheet) if stated else None
                compounds.append((line_of(item), name, dose, item.get("concentrationUnits", "")))
            elif column := COLUMNS.get(item.get("type", "")):
                listed[column] = [*listed.get(column, []), name]
                if density := item.get("seedingDensity"):
                    listed["seeding_density"] = [density]
        described = {column: "; ".join(names) for column, names in listed.items()}
        if described and not compounds:
            name = "untreated" if has_compounds else ""
            yield Addition(
                "", well, line_of(place), name, is_solvent=has_compounds, described=described
            )
        for line, name, dose, unit in compounds:
            yield Addition("", well, line, name, dose, unit, described=described)


FORMAT = Format("Incucyte plate map", recognises, read)
