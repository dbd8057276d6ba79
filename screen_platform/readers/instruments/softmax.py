"""Molecular Devices SoftMax Pro: `Plate:` blocks in plate format or column format."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, takewhile

from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.common.wells import PLATE_SHAPES
from screen_platform.readers.grids import COLUMN_NUMBERS, Grid, cut_short
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.series import as_read
from screen_platform.readers.instruments.shapes import WellsAcross, cell_at, grid_read
from screen_platform.readers.instruments.times import required_hours
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

VALUES_FROM = 2
"""After the time or wavelength, and the temperature."""
FOOTERS = ("original filename", "copyright", "instrument type")
SHAPES = {str(size): shape for size, shape in PLATE_SHAPES.items()}


@dataclass(frozen=True)
class Header:
    line: int
    plate: str
    read_type: str
    mode: str
    readouts: list[str]
    has_raw: bool
    n_rows: int


def recognises(glimpse: str) -> bool:
    return "##blocks" in glimpse or "|plateformat|" in glimpse or "|timeformat|" in glimpse


def read(sheet: Sheet) -> Iterator[Read | Skipped | Problem]:
    # Rows have no letters, so an empty line may be a plate row.
    rows = sheet.rows(keep_empty=True)
    ends = [i for i, row in enumerate(rows) if row.cells[0].lower().startswith("~end")]
    if not ends:
        raise cut_short(sheet)
    _require_all_blocks(sheet, rows[ends[-1] + 1 :], len(ends))
    blocks: Counter[tuple[str, str]] = Counter()
    for start, end in zip([-1, *ends], ends, strict=False):
        block = list(dropwhile(lambda row: not _starts_block(row), rows[start + 1 : end]))
        if block and _is_plate(block[0]):
            header = _header(sheet, block[0])
            found = list(_plate(sheet, header, block[1:]))
            readouts = {one.readout for one in found if isinstance(one, Read)}
            blocks.update((header.plate, readout) for readout in readouts)
            for one in found:
                yield as_read(one, blocks[one.plate, one.readout]) if isinstance(one, Read) else one
        elif block and block[0].cells[0].lower().startswith(("group:", "note:")):
            yield Skipped("notes and group tables", [row.line for row in block])
    if twice := sorted({plate for (plate, _), count in blocks.items() if count > 1}):
        message = (
            f"{listing(twice)} was read more than once at one wavelength, so later reads are "
            "readouts of their own, as in (read 2). If they are different plates, give each its "
            "own name in SoftMax."
        )
        yield Problem(message, sheet.file, severity="warning")


def _starts_block(row: Row) -> bool:
    return row.cells[0].lower().startswith(("plate:", "group:", "note:", "cuvette"))


def _is_plate(row: Row) -> bool:
    return row.cells[0].lower() == "plate:" and cell_at(row.cells, 3).lower().endswith("format")


def _require_all_blocks(sheet: Sheet, after: list[Row], n_blocks: int) -> None:
    """Old versions also count the graphs, which they do not export."""
    if any(map(_starts_block, after)):
        raise cut_short(sheet)
    announced = re.search(r"(?i)##blocks= *(\d{1,6})", "".join(sheet.records[:9]))
    has_footer = any(row.cells[0].lower().startswith(FOOTERS) for row in after)
    if announced and n_blocks < int(announced[1]) and not has_footer:
        raise cut_short(sheet)


def _is_size(cells: list[str]) -> bool:
    """The number of wavelengths, the wavelengths, the first column, the columns, and the size."""
    return cells[-1] in SHAPES and cells[0] == str(len(cells[1].split()))


def _header(sheet: Sheet, row: Row) -> Header:
    cells = row.cells + [""] * 25
    # Fluorescence has one more field, for reading from the bottom, before the kind of data.
    at = 6 if cells[6].lower() in ("raw", "reduced", "both") else 7
    # Where empty fields were squeezed out, the plate's size stands further left.
    places = (i for i in range(at + 12, at + 6, -1) if _is_size(cells[i - 4 : i + 1]))
    size_at = next(places, at + 12)
    size, read_type, mode = cells[size_at], cells[4].lower(), cells[5]
    shape = SHAPES.get(size)
    if not shape or read_type not in ("endpoint", "kinetic", "spectrum"):
        message = (
            f"a {cells[4]} read of {size or 'unstated'} wells cannot be used. "
            "Export an endpoint, kinetic or spectrum read of a whole plate."
        )
        raise InputError(Problem(message, sheet.file, row.line))
    emitted, excited = cells[size_at - 3].split(), cells[size_at + 1].split() if at == 7 else []
    if len(excited) == len(emitted):
        emitted = [f"{a}/{b}" for a, b in zip(excited, emitted, strict=True)]
    names = [mode if nm == "0" else f"{mode} {nm}" for nm in emitted] or [mode]
    readouts = [
        f"{name} (Lm{number})" if names.count(name) > 1 else name
        for number, name in enumerate(names, 1)
    ]
    return Header(
        row.line, cells[1], read_type, mode, readouts, cells[at].lower() != "reduced", shape[0]
    )


def _plate(sheet: Sheet, header: Header, rows: list[Row]) -> Iterator[Read | Skipped]:
    """The raw table comes first. The reduced one, which may follow, has the same columns."""
    top = next((row.cells for row in rows if any(row.cells)), [])
    columns = list(takewhile(bool, top[VALUES_FROM:]))
    starts = [
        i
        for i, row in enumerate(rows)
        if row.cells is top
        or (
            row.cells[VALUES_FROM : VALUES_FROM + len(columns)] == columns
            and (not any(row.cells[:2]) or row.cells[:2] == top[:2])
            and not any(rows[i - 1].cells)
        )
    ][:2]
    raw: list[Read] = []
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        found = list(_table(sheet, header, rows[start], rows[start + 1 : end]))
        if header.has_raw and start == starts[0]:
            raw = list(_named(sheet, header, found))
            yield from raw
            is_spectrum = header.read_type == "spectrum"
            yield Skipped("", [row.line for row in rows[start:end] if is_spectrum and row.cells[0]])
            continue
        for _, reduced in found[:1]:
            if any(_is_copy(reduced, one) for one in raw if one.time_h is None):
                yield Skipped("the reduced copy of the values", reduced.lines)
            else:
                yield replace(reduced, readout=f"{header.mode} reduced", is_calculated=True)


def _table(sheet: Sheet, header: Header, top: Row, rows: list[Row]) -> Iterator[tuple[str, Read]]:
    """Each read, with the time or wavelength that stands before it."""
    if (across := WellsAcross.of(top.cells)).wells:
        for row in rows:
            if any(row.cells):
                yield row.cells[0], across.read(row, "", plate=header.plate)
        return
    # Wavelengths stand side by side, and times below each other, with an empty line between.
    numbered = groupby(enumerate(top.cells), key=lambda cell: cell[1] in COLUMN_NUMBERS)
    spans = [list(cells) for is_number, cells in numbered if is_number]
    for start in range(0, len(rows), header.n_rows + 1):
        own, after = rows[start : start + header.n_rows], rows[start + header.n_rows :][:1]
        if not any(any(row.cells) for row in own):
            continue
        if len(own) < header.n_rows or any(any(row.cells) for row in after) or not spans:
            message = (
                f"plate {header.plate} should have {header.n_rows} rows here, and its rows have no "
                "letters to place them by. Export it again, without editing it."
            )
            raise InputError(Problem(message, sheet.file, own[0].line))
        step = next((row.cells[0] for row in own if row.cells[0]), "")
        for span in spans:
            numbers = [COLUMN_NUMBERS[cell] for _, cell in span]
            grid = Grid(top.line, span[0][0] - 1, numbers, None, [], own, [*range(1, len(own) + 1)])
            yield step, grid_read(grid, "", plate=header.plate)


def _named(sheet: Sheet, header: Header, found: list[tuple[str, Read]]) -> Iterator[Read]:
    """A time that comes again belongs to the next wavelength."""
    seen: Counter[str] = Counter()
    for step, one in found:
        step = "" if header.read_type == "endpoint" else step
        index = seen[step]
        seen[step] += 1
        if header.read_type == "spectrum":
            yield replace(one, readout=f"{header.mode} {step}")
        elif any(one.values):
            time_h = (
                required_hours(step, "s", sheet, one.lines[0])
                if header.read_type == "kinetic"
                else None
            )
            readout = cell_at(header.readouts, index) or f"{header.mode} (Lm{index + 1})"
            yield replace(one, readout=readout, time_h=time_h)


def _is_copy(reduced: Read, raw: Read) -> bool:
    """By default the reduction is the first wavelength again, at times to fewer decimals."""
    pairs = [(a, b) for a, b in zip(reduced.values, raw.values, strict=False) if a]
    return 2 * sum(_agree(a, b) for a, b in pairs) >= len(pairs)


def _agree(one: str, other: str) -> bool:
    try:
        return abs(float(one.replace(",", ".")) - float(other.replace(",", "."))) <= 0.000501
    except ValueError:
        return one == other


FORMAT = Format("SoftMax Pro", recognises, read)
