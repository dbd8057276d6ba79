"""Harmony (Operetta, Opera Phenix) and Columbus: a line per well and time point, or per object."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from screen_platform.common.problems import Problem, counted
from screen_platform.readers.grids import cut_short
from screen_platform.readers.instruments.interface import Format, Read
from screen_platform.readers.instruments.shapes import (
    WellsDown,
    blank_read,
    position_in,
    split_reads,
    stated,
)
from screen_platform.readers.instruments.times import in_hours
from screen_platform.readers.numbers import numbers_in
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.unread import Skipped

DESCRIBING = {
    "field": ["field"],
    "object": ["object no", "object number"],
    "treatment": ["compound"],
    "dose": ["concentration"],
    "cell_line": ["cell type"],
}
ACQUISITION = {
    *("screenname", "screenid", "platename", "plateid", "measurementdate", "measurementid"),
    *("wellname", "row", "column", "plane", "timepoint", "link", "time [s]", "height [µm]"),
    *("temperature", "target temperature", "co2", "target co2"),
    *("x", "y", "bounding box", "position x [µm]", "position y [µm]", "cell count"),
    *(name for names in DESCRIBING.values() for name in names),
}
"""Harmony's `Cell Count` is the number seeded, as typed into the plate layout."""
FIELDS = "number of analyzed fields"


def recognises(glimpse: str) -> bool:
    return "[data]" in glimpse or ("platename|" in glimpse and "measurementid|" in glimpse)


def read(sheet: Sheet) -> Iterator[Read | Skipped | Problem]:
    rows = sheet.rows()
    starts = (i for i, row in enumerate(rows[:100]) if position_in(row.cells, "column", "wellname"))
    if (start := next(starts, None)) is None:
        return
    table = WellsDown(sheet, rows[start].cells, rows[start + 1 :])
    wells = table.wells(["row"], ["column"]) or table.column("wellname")
    if not wells:
        return
    described = {
        ours: cells
        for ours, names in DESCRIBING.items()
        if (cells := table.column(*names)) and any(cells)
    }
    plates = table.column("platename") or [stated(rows[:start]).get("plate name", "")] * len(wells)
    points, planes = (table.column(name) or [""] * len(wells) for name in ("timepoint", "plane"))
    if "object" in described:
        described |= {"timepoint": points} if len(set(points)) > 1 else {}
        points = planes = [""] * len(wells)
    keys = list(zip(plates, points, planes, strict=True))
    has_points, has_planes = len(set(points)) > 1, len(set(planes)) > 1
    times = _times(sheet, table, keys) if has_points else {}
    if sheet.separator and "object" not in described:
        _require_whole(sheet, keys)
    yield Skipped("columns on where, when and how the images were taken", table.lines)
    reads = table.reads(wells, _not_measured(table), blank_read(described=described))
    shares = _shares_imaged(sheet, table, plates)
    if shares and "object" not in described and "field" not in described:
        reads = (_for_all_fields(one, shares) for one in reads)
        message = (
            f"{counted(sum(share < 1 for share in shares), 'line')} with fewer analysed fields "
            "than usual: the numbers of objects are scaled to the usual fields."
        )
        yield Problem(message, sheet.file, severity="info")
    for (plate, point, plane), one in split_reads(reads, keys):
        readout = one.readout + (f", plane {plane}" if has_planes else "")
        readout += f", time point {point}" if has_points and not times else ""
        is_tally = one.readout.lower() == FIELDS
        time_h = times.get((plate, point))
        yield replace(one, plate=plate, readout=readout, time_h=time_h, is_calculated=is_tally)


def _shares_imaged(sheet: Sheet, table: WellsDown, plates: Sequence[str]) -> list[float] | None:
    """Each line's fields, as a share of the usual number on its plate. None if all have that."""
    cells = [cell if cell.isdecimal() else "" for cell in table.column(FIELDS) or []]
    if len(set(cells) - {""}) < 2:
        return None
    fields = list(zip(plates, numbers_in(cells, sheet, table.lines), strict=True))
    usual = {plate: n for (plate, n), _ in reversed(Counter(fields).most_common()) if n}
    shares = [1 if n is None else n / usual.get(plate, 1) for plate, n in fields]
    return shares if set(shares) != {1} else None


def _for_all_fields(read: Read, shares: Sequence[float]) -> Read:
    """A count is a sum over the fields, so a well whose focus failed in some would look thinned."""
    if not read.readout.lower().endswith("number of objects"):
        return read
    values = [
        cell
        if share == 1 or not cell.isdecimal()
        else str(round(int(cell) / share))
        if share
        else "no field"
        for cell, share in zip(read.values, shares, strict=True)
    ]
    return replace(read, values=values)


def _not_measured(table: WellsDown) -> set[str]:
    """A number seeded is the same in many wells. A `Cell Count` that is not has been counted."""
    counts = table.column("cell count") or []
    is_counted = len(set(counts)) > max(12, len(counts) / 8) or 3 < len(set(counts)) == len(counts)
    return ACQUISITION - {"cell count"} if is_counted else ACQUISITION


def _times(
    sheet: Sheet, table: WellsDown, keys: list[tuple[str, str, str]]
) -> dict[tuple[str, str], float]:
    """Wells are imaged in turn. A time point gets their median time, to the minute if it can."""
    seconds: dict[tuple[str, str], list[float]] = {}
    cells = table.column("time [s]") or []
    for key, time in zip(keys, numbers_in(cells, sheet, table.lines), strict=False):
        if time is not None:
            seconds.setdefault(key[:2], []).append(time)
    for step in (60, 1, 0.001):
        times = {key: in_hours(round(median(of) / step) * step) for key, of in seconds.items()}
        if len({(plate, time) for (plate, _), time in times.items()}) == len({k[:2] for k in keys}):
            return times
    return {}


def _require_whole(sheet: Sheet, keys: list[tuple[str, str, str]]) -> None:
    """In a time course, all but the last time point having the same wells shows a cut."""
    *earlier, last = Counter(key for key in keys if key[0] == keys[-1][0]).values()
    if earlier and len(set(earlier)) == 1 and last < earlier[0]:
        raise cut_short(sheet)


FORMAT = Format("Harmony or Columbus", recognises, read)
