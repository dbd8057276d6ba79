"""Thermo Multiskan Spectrum (SkanIt 2): text with a bare grid for each wavelength and iteration."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from screen_platform.common.problems import InputError, Problem, counted
from screen_platform.common.wells import PLATE_SHAPES
from screen_platform.readers.grids import cut_short
from screen_platform.readers.instruments.bare_grids import bare_read, filled_width, part_of_a_plate
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.series import kept_apart
from screen_platform.readers.numbers import is_reading
from screen_platform.readers.sheets import Row, Sheet

STEP = re.compile(r"Results of (.+)")
PLATE = re.compile(r"Plate: *(.*?)(?: [-–—] (?:Wavelength|Filter)[^:]*: *(.+))?")
ITERATION = re.compile(r"(?:Iteration|Reading): *(\d+)")


def recognises(glimpse: str) -> bool:
    return bool(re.search(r"(?m)^\|*plate: *[^\n|]* [-–—] (wavelength|filter)", glimpse))


def read(sheet: Sheet) -> Iterator[Read | Problem]:
    found: list[tuple[Read, str]] = []
    step, plate, wavelength, iteration = "Absorbance", "", "", ""
    shapes = []
    for is_values, group in groupby(sheet.rows(), key=_is_values):
        rows = list(group)
        if is_values:
            rows = _aligned(sheet, rows)
            shapes.append((len(rows), max(filled_width(row.cells) for row in rows)))
            _require_shape(sheet, rows, shapes)
            one = bare_read(rows, f"{step} {wavelength}".strip(), shapes[0][1])
            found.append((replace(one, plate=plate), iteration))
        for text in () if is_values else (next(filter(None, row.cells)) for row in rows):
            if match := STEP.fullmatch(text):
                step = match[1]
            elif match := PLATE.fullmatch(text):
                plate = f"Plate {match[1]}" if re.fullmatch(r"\d\d?", match[1]) else match[1]
                wavelength, iteration = match[2] or "", ""
            elif match := ITERATION.fullmatch(text):
                iteration = match[1]
    if not found:
        return
    is_repeated = len({iteration for _, iteration in found} - {""}) > 1
    yield from kept_apart(
        replace(one, readout=f"{one.readout}, iteration {iteration}") if is_repeated else one
        for one, iteration in found
    )
    if is_repeated:
        message = "the file gives no times, so each iteration is a readout of its own."
        yield Problem(message, sheet.file, severity="info")


def _is_values(row: Row) -> bool:
    return is_reading(next(filter(None, row.cells))) or sum(map(bool, row.cells)) > 3


def _aligned(sheet: Sheet, rows: list[Row]) -> list[Row]:
    """A short number is padded with a second tab. Only equal counts show that no well is empty."""
    packed = [Row(line, list(filter(None, cells))) for line, cells in rows]
    if len({len(row.cells) for row in packed}) == 1:
        return packed
    if sheet.ends_at(rows[-1].line) and len({len(row.cells) for row in packed[:-1]}) == 1:
        raise cut_short(sheet)
    message = (
        "the rows of this grid differ in length, and nothing says which wells are missing. "
        "Export whole rows, or a list with wells."
    )
    raise InputError(Problem(message, sheet.file, rows[0].line))


def _require_shape(sheet: Sheet, rows: list[Row], shapes: list[tuple[int, int]]) -> None:
    n_rows, width = shapes[-1]
    if shapes[-1] == shapes[0] and shapes[0] in PLATE_SHAPES.values():
        return
    if sheet.ends_at(rows[-1].line) and len(shapes) > 1:
        raise cut_short(sheet)
    if len(shapes) == 1:
        raise part_of_a_plate(sheet, rows[0].line, n_rows, width)
    message = (
        f"this grid has no labels, and its {counted(n_rows, 'line')} of {counted(width, 'value')} "
        "are unlike the first grid. Export the file again."
    )
    raise InputError(Problem(message, sheet.file, rows[0].line))


FORMAT = Format("Multiskan", recognises, read)
