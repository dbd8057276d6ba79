"""Revvity Kaleido, for the EnSight and the EnVision Nexus: a grid for each result."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from screen_platform.common.problems import Problem
from screen_platform.readers.grids import Grid, cut_short, find_grids
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.series import kept_apart
from screen_platform.readers.instruments.shapes import first_cell, grid_read, stated
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

TITLE = re.compile(r"(?i)results? for (.+)")
PROTOCOL = ("measurement basic information", "measurement information")
FOOTER = "exported with kaleido"


def recognises(glimpse: str) -> bool:
    is_result = re.search(r"(?m)^results? for ", glimpse) and "platerepeat:" in glimpse
    return "kaleido" in glimpse or "ensight results" in glimpse or bool(is_result)


def read(sheet: Sheet) -> Iterator[Read | Skipped | Problem]:
    results: list[Row] = []
    protocol: list[Row] = []
    is_protocol = False
    for row in sheet.rows():
        start = first_cell(row.cells)
        is_protocol = start in PROTOCOL or (is_protocol and not TITLE.fullmatch(start))
        (protocol if is_protocol else results).append(row)
    yield Skipped("the protocol", [row.line for row in protocol])
    found: list[tuple[Read, dict[str, str]]] = []
    title = "value"
    for grid in find_grids(sheet, results):
        titles = (TITLE.fullmatch(",".join(filter(None, row.cells))) for row in grid.above)
        title = [title, *(match[1] for match in titles if match)][-1]
        details = _details(grid)
        one = grid_read(grid, details.pop("analysisparameter", "") or title)
        if is_mostly_numbers(one.values):
            found.append((one, details))
        else:
            yield Skipped("a grid of text, such as the names of images", one.lines)
    if sheet.separator and not protocol and (found or "EnSight" in sheet.records[0]):
        if not found or found[-1][0].lacks_last_rows or sheet.ends_mid_line:
            raise cut_short(sheet)
        message = (
            "the export's closing lines are missing. Check that no result was cut off its end."
        )
        yield Problem(message, sheet.file, sheet.lines[-1], severity="warning")
    yield from kept_apart(_named(found))


def _details(grid: Grid) -> dict[str, str]:
    """`Barcode: X, PlateRepeat: 1` on one line, or a header with a row under it."""
    starts = (i for i, row in enumerate(grid.above) if first_cell(row.cells).startswith("barcode"))
    above: list[Row] = grid.above[max(starts, default=len(grid.above)) :][:2]
    if len(above) == 2 and above[0].cells[0].lower() == "barcode":
        pairs = dict(zip(map(str.lower, above[0].cells), above[1].cells, strict=False))
    else:
        pairs = stated(above[:1])
    return {key.replace("analysis p", "analysisp"): value for key, value in pairs.items() if value}


def _named(found: list[tuple[Read, dict[str, str]]]) -> Iterator[Read]:
    """Whatever differs among the grids of one title, such as the repeat, is part of the name."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for one, details in found:
        for key, value in details.items():
            values[one.readout, key].add(value)
    barcodes = list(dict.fromkeys(details.get("barcode", "") for _, details in found))
    for one, details in found:
        barcode = details.pop("barcode", "")
        varied = [f"{k} {v}" for k, v in details.items() if len(values[one.readout, k]) > 1]
        # Where it reads no barcode, Kaleido makes one up from the time.
        is_made_up = not barcode or re.fullmatch(r"V-[\d/. -]+ \d+:\d\d:\d\d", barcode)
        plate = f"Plate {barcodes.index(barcode) + 1}" if is_made_up else barcode
        yield replace(one, readout=", ".join([one.readout, *varied]), plate=plate)


FORMAT = Format("Kaleido", recognises, read)
