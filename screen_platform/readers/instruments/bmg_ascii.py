"""BMG Labtech's control software: the ASCII export, with a block for each chromatic or mode."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from screen_platform.common.problems import InputError, Problem, counted
from screen_platform.readers.grids import cut_short, find_grids
from screen_platform.readers.instruments.bare_grids import filled_width, whole_plate
from screen_platform.readers.instruments.bmg_mars import ASCII_MARKS, after_z, has_header
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.series import kept_apart
from screen_platform.readers.instruments.shapes import grid_read, require_whole_grid
from screen_platform.readers.instruments.times import required_hours, unit_of
from screen_platform.readers.numbers import is_reading
from screen_platform.readers.sheets import Row, Sheet
from screen_platform.readers.unread import Skipped

MARKER = re.compile(
    r"(?i)(?P<key>chromatic|channel|cycle|interval|mode name|mode(?=$)|time ?\[\w+\]|t ?\[.{1,3}\])"
    r"(?: *: *(?P<value>.*))?"
)
WELL_AND_VALUE = re.compile(r"([A-Za-z]{1,2}\d{1,2})(?: *:|\s|$) *(.*)")
IDS = re.compile(r"ID([123])[:,][ ,]*(.*?)[ ,]*(?=ID[23]:|$)")
FILTER = re.compile(r"(\d{1,2}): +(\S.*?)(?: {2,}.*)?")
UNREAD = "-"


@dataclass
class AsciiBlock:
    """The values under some markers. Those that it does not repeat hold on from above."""

    name: str = ""
    cycle: str = ""
    times: list[float] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def recognises(glimpse: str) -> bool:
    return any(mark in glimpse for mark in ASCII_MARKS) or (
        has_header(glimpse) and "id1:" in glimpse
    )


def read(sheet: Sheet) -> Iterator[Read | Skipped | Problem]:
    rows = sheet.rows()
    firsts = ("testname:", "test name:", "result name")
    starts = [i for i, row in enumerate(rows) if row.cells[0].lower().startswith(firsts)][1:]
    for number, (start, end) in enumerate(zip([0, *starts], [*starts, len(rows)], strict=True), 1):
        yield from _run(sheet, rows[start:end], f"Plate {number}")


def _run(sheet: Sheet, rows: list[Row], unnamed: str) -> Iterator[Read | Skipped | Problem]:
    opening = (i for i, row in enumerate(rows) if _key(row) in ("chromatic", "mode name"))
    values = (i for i, row in enumerate(rows) if _is_data(row) or _is_title(row) or _key(row))
    start = next(opening, None)
    start = next(values, len(rows)) if start is None else start
    texts = [",".join(filter(None, row.cells)) for row in rows[:start]]
    ids = {number: name for text in texts for number, name in IDS.findall(text)}
    names = _filters(texts)
    blocks, markers = _blocks(sheet, rows[start:])
    yield Skipped("the protocol", [r.line for r in rows[:start] if not is_reading(r.cells[0])])
    yield Skipped("", markers)
    found = [(b, one) for b in blocks for one in _reads(sheet, b, names, _count(texts, "channels"))]
    if not found:
        if sheet.separator and _count(texts, "channels|modes"):
            raise cut_short(sheet)
        return
    _require_whole(sheet, [one for _, one in found])
    steps = {(one.readout, block.cycle, one.time_h) for block, one in found}
    n_readouts = len({readout for readout, _, _ in steps})
    is_kinetic = len(steps) > n_readouts
    yield from kept_apart(
        replace(
            one,
            readout=one.readout
            + (f", cycle {block.cycle}" if is_kinetic and block.cycle and not block.times else ""),
            time_h=one.time_h if is_kinetic else None,
            plate=ids.get("1") or unnamed,
            also_called=tuple(filter(None, (ids.get("2"), ids.get("3")))),
        )
        for block, one in found
    )
    if (announced := _count(texts, "channels|modes")) > n_readouts:
        message = (
            f"the header announces {counted(announced, 'channel')}, but fewer follow. "
            "Check that none was cut off the end."
        )
        yield Problem(message, sheet.file, rows[-1].line, severity="warning")


def _key(row: Row) -> str:
    return match["key"].lower() if (match := MARKER.fullmatch(row.cells[0])) else ""


def _is_title(row: Row) -> bool:
    return row.cells[0].lower().startswith("raw data")


def _is_data(row: Row) -> bool:
    first = next(filter(None, row.cells))
    if is_reading(first) or first == UNREAD:
        return True
    well = WELL_AND_VALUE.fullmatch(first)
    return bool(well and not first.startswith("ID")) or (len(first) < 3 and first.isalpha())


def _count(texts: list[str], of: str) -> int:
    counts = (re.match(rf"(?i)no\. of (?:{of})\D*(\d{{1,5}})", text) for text in texts)
    return next((int(count[1]) for count in counts if count), 0)


def _filters(texts: list[str]) -> dict[str, str]:
    """A chromatic is called by its filters, and by its number too if another has the same."""
    filters: dict[str, str] = {}
    for match in filter(None, map(FILTER.fullmatch, texts)):
        filters.setdefault(match[1], match[2])
    used = list(filters.values())
    return {
        number: name if used.count(name) == 1 else f"{name} (chromatic {number})"
        for number, name in filters.items()
        if name != UNREAD
    }


def _blocks(sheet: Sheet, rows: list[Row]) -> tuple[list[AsciiBlock], list[int]]:
    """The blocks, and the lines of their times and temperatures."""
    blocks, markers = [AsciiBlock()], []
    pending, is_below = "", False
    for row in rows:
        match = MARKER.fullmatch(row.cells[0])
        if not (match or pending or _is_title(row)):
            blocks[-1].rows += [row] if _is_data(row) else []
            continue
        if blocks[-1].rows:
            blocks.append(replace(blocks[-1], rows=[]))
        block, key = blocks[-1], match["key"].lower() if match else pending
        cells = list(filter(None, [match["value"], *row.cells[1:]] if match else row.cells))
        markers.append(row.line)
        # A time course has its times and temperatures on the line below their labels.
        is_below = not (match and cells) if key.startswith("time") else is_below
        pending = key if match and "[" in key and is_below and not cells else ""
        if key in ("chromatic", "channel", "mode name", ""):
            block.name = ",".join(cells)
        elif key in ("cycle", "interval"):
            block.cycle = "".join(cells) if "".join(cells).isdigit() else ""
        elif key.startswith("time"):
            block.times = [required_hours(cell, unit_of(key), sheet, row.line) for cell in cells]
    if blocks[-1].name and not blocks[-1].rows and sheet.ends_at(rows[-1].line):
        raise cut_short(sheet)
    return [block for block in blocks if block.rows], markers


def _reads(
    sheet: Sheet, block: AsciiBlock, names: dict[str, str], n_channels: int
) -> Iterator[Read]:
    name = names.get(block.name or "1", f"Chromatic {block.name or 1}")
    name = name if block.name.isdigit() or not block.name else block.name
    time_h = block.times[0] if block.times else None
    if WELL_AND_VALUE.fullmatch(block.rows[0].cells[0]):
        wells, columns, lines = _listed(sheet, block.rows)
        steps: list[tuple[str, float | None]]
        if len(columns) == 1 or len(columns) <= len(block.times):
            steps = [(name, time) for time in block.times] or [(name, None)]
        elif not block.name and len(columns) == n_channels:
            steps = [(names.get(str(n), f"Chromatic {n}"), None) for n in range(1, n_channels + 1)]
        elif not block.times:
            steps = [(f"{name}, value {n}", None) for n in range(1, len(columns) + 1)]
        else:
            message = f"{len(columns)} values stand under {counted(len(block.times), 'time')}."
            raise InputError(Problem(f"{message} Export the file again.", sheet.file, lines[0]))
        for (readout, time), values in zip(steps, columns, strict=False):
            yield _without_dashes(Read(readout, wells, values, lines, time_h=time))
    elif any(row.cells[0].isalpha() and len(row.cells[0]) < 3 for row in block.rows):
        for grid in find_grids(sheet, block.rows, small_follow_z=True):
            require_whole_grid(sheet, block.rows, grid)
            yield _without_dashes(grid_read(grid, name, time_h=time_h))
    else:
        for _, run in groupby(enumerate(block.rows), key=lambda pair: pair[1].line - pair[0]):
            grid_rows = [_split(row) for _, row in run]
            yield _without_dashes(replace(whole_plate(sheet, grid_rows, name), time_h=time_h))


def _split(row: Row) -> Row:
    """Without a separator, spaces stand between the values."""
    return Row(row.line, row.cells[0].split()) if filled_width(row.cells) == 1 else row


def _listed(sheet: Sheet, rows: list[Row]) -> tuple[list[str], list[Sequence[str]], list[int]]:
    """Of `A01: 5, 6, 7` or `A01; 5`, and of a grid that has `A01: 5` in each cell."""
    wells, values, lines = [], [], []
    for line, cells in rows:
        is_grid = len(cells) > 1 and WELL_AND_VALUE.fullmatch(cells[1])
        for first, *rest in ([cell] for cell in cells if cell) if is_grid else [cells]:
            if not (match := WELL_AND_VALUE.fullmatch(first)):
                message = "this line has values but no well. Export the file again."
                raise InputError(Problem(message, sheet.file, line))
            wells.append(after_z(match[1]))
            values.append([*match[2].split(), *rest[: filled_width(rest)]])
            lines.append(line)
    width = max(map(len, values))
    if len(values[-1]) < width and sheet.ends_mid_line and sheet.ends_at(lines[-1]):
        raise cut_short(sheet)
    padded = (own + [""] * (width - len(own)) for own in values)
    return wells, list(zip(*padded, strict=True)), lines


def _without_dashes(read: Read) -> Read:
    if UNREAD not in read.values:
        return read
    return replace(read, values=["" if cell == UNREAD else cell for cell in read.values])


def _require_whole(sheet: Sheet, reads: list[Read]) -> None:
    """Every block lists the same wells, so a last one with fewer was cut."""
    first, last = reads[0], reads[-1]
    is_start = list(last.wells) == list(first.wells[: len(last.wells)])
    if is_start and len(last.wells) < len(first.wells) and sheet.ends_at(last.lines[-1]):
        raise cut_short(sheet)


FORMAT = Format("BMG ASCII", recognises, read)
