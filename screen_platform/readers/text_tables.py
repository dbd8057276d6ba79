"""What makes text a table: its separator, quotes, header and rows. Every table reader uses this.

A row is kept as a record: one string, with `GAP` between its cells.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median, median_low

from screen_platform.common.problems import InputError, Problem, counted

SEPARATORS = "\t;,"
GAP = "\x1f"
"""It counts as white space, so an empty row strips to nothing."""
CODE_FENCE = "```"
"""It ends a table that was copied from a chat or a README."""
SUMMARY = re.compile(rf"(?i) *((grand )?totals?|sum|summe|gesamt|mean|average):? *{GAP}")
"""The start of a row of totals."""
HEADER_SEARCH_ROWS = 100
SAMPLE_CHARACTERS = 2**20


def find_separator(text: str) -> str:
    """The one that splits most of the first lines into the same number of cells.

    Ties go to tab and semicolon, as their files may have a decimal comma on every line.
    """
    *lines, rest = text[:SAMPLE_CHARACTERS].split("\n", HEADER_SEARCH_ROWS)
    lines.append(rest[:20_000])
    sample = "".join(lines)
    present = [mark for mark in SEPARATORS if mark in sample] or [","]
    if len(present) == 1:
        return present[0]
    bare = ["".join(line.split('"')[::2]) for line in lines[:HEADER_SEARCH_ROWS]]

    def regular_lines(separator: str) -> int:
        widths = Counter(line.count(separator) for line in bare)
        return max((n for width, n in widths.items() if width), default=0)

    return max(present, key=regular_lines)


def unquoted(
    lines: Iterable[str], separator: str, name: str, first_line: int = 1
) -> Iterator[tuple[int, str]]:
    """Each record with the line that it starts on. `lines` come without their ends."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            record = GAP.join(row)
            if "\n" in record and any(_has_swallowed_rows(cell, separator) for cell in row):
                raise csv.Error("it runs on into the next")
            yield line, record
            line = first_line + reader.line_num
    except csv.Error as error:
        message = f"the row cannot be read ({error}). Look for a quote that is never closed."
        raise InputError(Problem(message, name, line)) from None


def _has_swallowed_rows(cell: str, separator: str) -> bool:
    """A cell may hold a line break, but not lines that each look like a row."""
    later_lines = [line for line in cell.split("\n")[1:] if line]
    return bool(later_lines) and all(re.search(f"{separator}\\S", line) for line in later_lines)


def cells_of(record: str) -> list[str]:
    return list(map(str.strip, record.split(GAP)))


def filled_cells(record: str) -> list[str]:
    """Without repeats, as a merged title fills every cell that it covers."""
    return list(dict.fromkeys(filter(None, cells_of(record))))


def width_of(record: str) -> int:
    """Up to its last cell that is not empty."""
    return record.rstrip().count(GAP) + 1


def find_header(records: Sequence[str], is_header: Callable[[list[str]], bool]) -> int | None:
    """The index of the first full-width record near the top whose cells `is_header` accepts."""
    top = [
        (index, width_of(record))
        for index, record in enumerate(records[:HEADER_SEARCH_ROWS])
        if record.strip()
    ]
    usual_width = median_low(width for _, width in top[-20:]) if top else 0
    # A detail such as `Plate,P1` above the table may pass for a header, so wide rows go first.
    top.sort(key=lambda row: row[1] < usual_width)
    return next((i for i, width in top if is_header(cells_of(records[i])[:width])), None)


def find_header_by_shape(records: Sequence[str]) -> int:
    """For headers that may be any words: titles and notes are narrower than the table."""
    top = records[:HEADER_SEARCH_ROWS]
    usual = median(map(width_of, top[len(top) // 2 :]))
    is_wide = (
        width_of(record) >= usual - (usual > 3) and len(filled_cells(record)) >= min(2, usual)
        for record in top
    )
    return next((index for index, wide in enumerate(is_wide) if wide), 0)


def data_rows(
    records: list[str], lines: Sequence[int], headers: Sequence[str] = ()
) -> tuple[list[str], Sequence[int]]:
    """Empty rows go, and so do headers repeated where files were pasted together."""
    if CODE_FENCE in map(str.strip, records[-2:]):
        headers = [*headers, CODE_FENCE]
    if all(map(str.strip, records)) and not any(header in records for header in headers):
        return records, lines
    kept = [i for i, record in enumerate(records) if record.strip() and record not in headers]
    return [records[i] for i in kept], [lines[i] for i in kept]


def fit_to_header(
    records: list[str], lines: Sequence[int], header: str, name: str, unended_line: int | None
) -> list[str]:
    """Each with as many cells as the header. A short row ends in empty cells, unless it stands
    on `unended_line`: the file was then cut off."""
    width, fitted = header.count(GAP) + 1, []
    for line, record in zip(lines, records, strict=True):
        if surplus := record.count(GAP) + 1 - width:
            is_cut_off = line == unended_line and width + surplus < width_of(header)
            if is_cut_off or width_of(record) > width:
                remedy = "Copy the file again." if is_cut_off else "Look for a stray separator."
                cells = counted(width_of(record), "cell")
                message = f"the row has {cells} under {width:,} headers. {remedy}"
                raise InputError(Problem(message, name, line))
            record = record.rsplit(GAP, surplus)[0] if surplus > 0 else record + GAP * -surplus
        fitted.append(record)
    return fitted
