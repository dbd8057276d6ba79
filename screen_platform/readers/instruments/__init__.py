"""Instrument exports and vendors' plate maps, recognised by their content."""

from dataclasses import dataclass, field
from functools import cache

from screen_platform.common.problems import Problem
from screen_platform.readers.instruments import (
    arrayscan,
    bmg_ascii,
    bmg_mars,
    d300,
    echo,
    envision,
    flipr,
    gen5,
    glomax,
    harmony,
    incucyte,
    incucyte_map,
    kaleido,
    metaxpress,
    multiskan,
    opera,
    skanit,
    softmax,
    tecan_icontrol,
    tecan_magellan,
    trace_tables,
)
from screen_platform.readers.instruments.interface import Addition, Format, Read
from screen_platform.readers.instruments.plugins import facility_formats
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.text_tables import GAP
from screen_platform.readers.unread import Skipped, Taken, account_for

__all__ = [
    "Addition",
    "Export",
    "Format",
    "Read",
    "Skipped",
    "formats",
    "read_as",
    "read_export",
    "refuse_layouts",
]

FIRST_ROWS, LAST_ROWS, MOST_CHARACTERS = 60, 30, 300


@dataclass
class Export:
    """What a format found on one sheet."""

    format: str
    sheet: Sheet
    reads: list[Read] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    other_sheets: list[str] = field(default_factory=list)
    """Sheets of its workbook that were passed over, each with the reason."""
    sheets_are_plates: bool = True


@cache
def formats() -> list[Format]:
    """In the order in which they are tried. A facility's own go first."""
    built_in = (
        *(d300, incucyte_map, echo, softmax, kaleido, envision, gen5, bmg_mars),
        *(bmg_ascii, skanit, multiskan, glomax, tecan_icontrol),
        *(tecan_magellan, harmony, opera, incucyte, metaxpress, arrayscan, flipr, trace_tables),
    )
    return [*facility_formats(), *(module.FORMAT for module in built_in)]


def read_export(sheet: Sheet) -> Export | None:
    """None for a sheet that no format knows, which may still be a plain table or grid."""
    glimpse = _glimpse(sheet)
    for candidate in formats():
        if candidate.recognises(glimpse) and (export := read_as(candidate, sheet)):
            return export
    return None


def refuse_layouts(sheets: list[Sheet]) -> None:
    """For a raw file in which no format found any readings."""
    for sheet in sheets:
        if gen5.recognises(_glimpse(sheet)):
            gen5.refuse_layout(sheet)


def _glimpse(sheet: Sheet) -> str:
    records = sheet.records
    ends = records[:FIRST_ROWS] + records[max(FIRST_ROWS, len(records) - LAST_ROWS) :]
    return "\n".join([record[:MOST_CHARACTERS] for record in ends]).replace(GAP, "|").lower()


def read_as(candidate: Format, sheet: Sheet) -> Export | None:
    """What a format finds on a sheet, with notes on what it leaves there. None without data."""
    export = Export(candidate.name, sheet, sheets_are_plates=candidate.sheets_are_plates)
    taken = []
    for found in candidate.read(sheet):
        if isinstance(found, Addition):
            export.additions.append(found)
        elif isinstance(found, Problem):
            export.notes.append(found)
        elif isinstance(found, Skipped):
            export.skipped += [found] if found.lines else []
        elif any(found.values):
            export.reads.append(found)
            taken.append(Taken(found.values, found.lines))
    if not (export.reads or export.additions):
        return None
    described = {id(c): Taken(c, r.lines) for r in export.reads for c in r.described.values()}
    dispensed = {one.line for one in export.additions}
    export.notes += account_for(sheet, [*taken, *described.values()], export.skipped, dispensed)
    return export
