"""What a reader left on a sheet. Every format, and every plain table or grid, answers to this."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

from screen_platform.common.problems import InputError, Problem, Severity, counted, listing
from screen_platform.common.wells import MAX_COLUMNS
from screen_platform.readers.blocks import Block
from screen_platform.readers.numbers import is_reading
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.text_tables import GAP, cells_of, width_of

FEWEST_NUMBERS = 6
"""Of a block. Fewer are settings, unless a well or a row letter stands before them."""
DIGIT, SMALL_NUMBER = re.compile(r"\d"), re.compile(r"\d{1,5}")
PLACE = re.compile(r"A?[A-Za-z][ :]?\d{1,2}:?|[A-P]")
WELL_OR_COLUMN = re.compile(r"[A-Z]{0,2}\d{1,2}|")
BOOKKEEPING = re.compile(
    r"(?i)(.*[ _.])?(t|n|[tz]e?i?mes?(tamp)?s?|zeit|elapsed|temp\w*|cycles?|zyklus|rows?|col(umn)?|"
    r"wells?|plate\w*|barcode|read(ing)?|repeat|field|wavel\w*|\w*index|id|no|upd)"
    r"(?![^\W\d_]|[ _]?\d).*|t[°�].*"
)
"""Headers of numbers that say where or when a value was read."""
SPLIT = re.compile(rf"[(\[][^)\]{GAP}]*{GAP}|[^\d.{GAP}]\d[\d/]*{GAP}\d{{3}}")
SPACED = re.compile(rf"\S{GAP} \S")
HOW_TO_DESCRIBE = (
    "For a layout that we do not know, describe its grid or list under format: in screen.yaml "
    "(docs/instruments.md)."
)


@dataclass(frozen=True)
class Skipped:
    """Numbers that a reader knows not to be readings, such as a layout or a table of means."""

    what: str
    """Shown by `read`. Empty for labels and the like, which are not worth a mention."""
    lines: Sequence[int]
    """What is left on these lines, beside any values that were read from them."""


class Taken(NamedTuple):
    """Cells that a reader used, each with its line."""

    cells: Sequence[str]
    lines: Sequence[int]


def line_ranges(lines: Iterable[int]) -> str:
    """`lines 3-9, 14`."""
    runs = _runs(sorted(set(lines)))
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"line{'s' * (len(runs) > 1 or len(runs[0]) > 1)} {listing(shown, 4)}"


def account_for(
    sheet: Sheet,
    taken: Sequence[Taken],
    skipped: Sequence[Skipped] = (),
    whole_lines: Collection[int] = (),
    severity: Severity = "warning",
) -> list[Problem]:
    """At most one message on numbers that were left, and one on headers wider than their rows.

    Of `whole_lines` every cell counts as used.
    """
    records = dict(zip(sheet.lines, sheet.records, strict=True))
    n_taken: Counter[int] = Counter()
    for cells, lines in taken:
        n_taken.update(compress(lines, cells))
    explained = set(whole_lines).union(*(one.lines for one in skipped))
    used = records.keys() & set().union(*{id(t.lines): t.lines for t in taken}.values())
    tables = [(_header_line(records, run[0], used), run) for run in _runs(sorted(used))]
    headers = {header for header, _ in tables}
    others = sorted(records.keys() - used - explained)
    left = _in_blocks([(line, records[line]) for line in others], headers)
    left |= _beside_values(records, tables, taken, n_taken, explained)
    narrow = [
        (header, [records[line] for line in run])
        for header, run in tables
        if header and header not in explained
    ]
    return [*_left_over(sheet, left, severity), *_wide_headers(sheet, records, narrow, severity)]


def account_for_blocks(sheet: Sheet, blocks: Sequence[Block], severity: Severity) -> list[Problem]:
    """For the plain grids of a sheet, or its one table."""
    if blocks[0].is_grid:
        cells = ([record.partition(GAP)[2] for record in block.records] for block in blocks)
        taken = [Taken(own, block.lines) for own, block in zip(cells, blocks, strict=True)]
        return account_for(sheet, taken, severity=severity)
    table = blocks[0]
    if not table.records:
        return []
    start = sheet.lines.index(table.lines[0])
    above = dict(zip(sheet.lines[:start], sheet.records[:start], strict=True))
    header = next((line for line in above if _is_headed(above[line], table.headers)), 0)
    left = _in_blocks([(line, text) for line, text in above.items() if line != header], ())
    if header and (not sheet.separator or not all(table.headers[1:])):
        left |= _under_no_header(table)
    return [
        *_left_over(sheet, left, severity),
        *_wide_headers(sheet, above, [(header, table.records)] if header else [], severity),
    ]


def _is_headed(record: str, headers: list[str]) -> bool:
    return any(headers) and cells_of(record)[: len(headers)] == headers


def _runs(lines: Sequence[int]) -> list[Sequence[int]]:
    starts = [0, *(i for i, (a, b) in enumerate(pairwise(lines), 1) if b != a + 1), len(lines)]
    return [lines[start:end] for start, end in pairwise(starts) if end > start]


def _header_line(records: Mapping[int, str], first: int, used: Collection[int]) -> int:
    """The line right above some values, or 0."""
    line = next((n for n in (first - 1, first - 2) if records.get(n, "").strip()), 0)
    return 0 if line in used else line


def _in_blocks(records: Sequence[tuple[int, str]], headers: Collection[int]) -> dict[int, int]:
    """How many numbers each line has, of those that together make a block."""
    counts, placed = {}, set()
    for line, record in records:
        if not DIGIT.search(record):
            continue
        # In a line without separators, spaces may stand between the numbers.
        words = list(filter(None, cells_of(record))) if GAP in record.strip() else record.split()
        is_placed = PLACE.fullmatch(words[0])
        is_labelled = not is_placed and not is_reading(words[0])
        if is_labelled and (len(words) < 3 or line in headers or BOOKKEEPING.fullmatch(words[0])):
            continue
        if _counts_up(words, MAX_COLUMNS if line in headers else 2):
            continue
        n_numbers = sum(word[-1] != "," for word in filter(is_reading, words))
        if n_numbers > (0 if is_placed else len(words) / 2):
            counts[line] = n_numbers
            placed.update([line] if is_placed else [])
    return {
        line: counts[line]
        for run in _runs(list(counts))
        if sum(map(counts.__getitem__, run)) >= FEWEST_NUMBERS or placed.intersection(run)
        for line in run
    }


def _counts_up(words: list[str], latest_start: int) -> bool:
    """As the numbers of columns or cycles do, among labels and perhaps after one other number."""
    whole = list(map(int, filter(SMALL_NUMBER.fullmatch, words[1:])))
    n_steps = sum(b == a + 1 for a, b in pairwise(whole))
    is_steady = len(whole) > len(words) / 2 and n_steps > max(0.6 * len(whole), 1)
    return is_steady and whole[0] <= latest_start


def _beside_values(
    records: Mapping[int, str],
    tables: Sequence[tuple[int, Sequence[int]]],
    taken: Sequence[Taken],
    n_taken: Mapping[int, int],
    explained: Collection[int],
) -> dict[int, int]:
    """Lines of a table that have equally many cells left are alike, so one stands for them."""
    alike: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    header = 0
    for own_header, run in tables:
        # A table goes on after an empty line.
        header = own_header or header
        for line in run:
            cells = records[line].split(GAP)
            n_left = len(cells) - cells.count("") - n_taken[line]
            is_labelled = n_left == 1 and PLACE.fullmatch(next(filter(None, cells)))
            if n_left > 0 and not is_labelled and line not in explained:
                alike[header, run[0], n_left].append(line)
    values: dict[int, list[str]] = {lines[0]: [] for lines in alike.values()}
    for own, at in taken if values else ():
        for cell, line in compress(zip(own, at, strict=True), map(values.__contains__, at)):
            values[line].append(cell)
    left: dict[int, int] = {}
    for (header, _, _), lines in alike.items():
        names = _names(records, header)
        if n_numbers := _numbers_left(cells_of(records[lines[0]]), names, values[lines[0]]):
            left |= dict.fromkeys(lines, n_numbers)
    return left


def _names(records: Mapping[int, str], header: int) -> list[str]:
    """A second header line, such as one of times, leaves the first columns to the line above."""
    names, above = (cells_of(records.get(line, "")) for line in (header, header - 1))
    return [name or other for name, other in zip(names, above + [""] * len(names), strict=False)]


def _numbers_left(cells: list[str], names: list[str], values: list[str]) -> int:
    """A value that is no cell of its line was made from one, such as 1520.0 from 1520."""
    unmatched = Counter(filter(None, values))
    n_numbers = 0
    for cell, name in reversed([*zip(cells, names + [""] * len(cells), strict=False)]):
        if unmatched.get(cell):
            unmatched[cell] -= 1
        elif is_reading(cell) and not BOOKKEEPING.fullmatch(name):
            n_numbers += 1
    return max(n_numbers - unmatched.total(), 0)


def _under_no_header(table: Block) -> dict[int, int]:
    """The first column is passed over: R and pandas number the rows there."""
    width = len(table.headers)
    unnamed = [at for at, header in enumerate(table.headers) if at and not header]
    left = {}
    for line, record in zip(table.lines, table.records, strict=True):
        if unnamed or width_of(record) > width:
            cells = cells_of(record)
            own = [cells[at] for at in unnamed if at < len(cells)] + cells[width:]
            if n_numbers := sum(map(is_reading, own)):
                left[line] = n_numbers
    return left if sum(left.values()) >= FEWEST_NUMBERS else {}


def _left_over(sheet: Sheet, left: Mapping[int, int], severity: Severity) -> Iterator[Problem]:
    if left:
        message = (
            f"not read: {counted(sum(left.values()), 'number')} in {line_ranges(left)}. "
            f"Check that they are no readings. {HOW_TO_DESCRIBE}"
        )
        yield Problem(message, sheet.file, min(left), severity=severity)


def _wide_headers(
    sheet: Sheet,
    records: Mapping[int, str],
    tables: Sequence[tuple[int, Sequence[str]]],
    severity: Severity,
) -> Iterator[Problem]:
    """A name that holds the separator shifts every name after it, so that is refused."""
    wide, is_partial = [], True
    for line, rows in tables:
        width = width_of(records[line])
        if any(width_of(row) >= width for row in rows):
            continue
        n_cells = max(map(width_of, rows))
        fault = f"the header has {width:,} cells, and no row under it has more than {n_cells:,}"
        name = _split_name(records[line].rstrip(), sheet.separator or ",")
        # Empty cells at the end are a column that was left empty, or a spreadsheet's filling.
        is_filled_up = any(row.count(GAP) + 1 >= width for row in rows)
        if name and not is_filled_up:
            message = f"{fault}. If {name} is one name, put it in quotes."
            raise InputError(Problem(message, sheet.file, line))
        if is_filled_up and not name:
            continue
        wide.append((line, fault))
        # Where only wells or column numbers are left over, the plate was read in part.
        is_partial &= all(map(WELL_OR_COLUMN.fullmatch, cells_of(records[line])[2:width]))
    if wide:
        others = f" (likewise in {line_ranges(line for line, _ in wide[1:])})" if wide[1:] else ""
        message = (
            f"{wide[0][1]}{others}. Its last columns are taken to be empty. "
            "If a name holds the separator, put it in quotes."
        )
        yield Problem(message, sheet.file, wide[0][0], severity="info" if is_partial else severity)


def _split_name(header: str, separator: str) -> str | None:
    """Two cells that look like the halves of one: `Em 485,530`, `Area (px,total)`, `Drug, low`."""
    is_spaced = header.count(f"{GAP} ") == header.count(GAP)
    if not (match := SPLIT.search(header) or (None if is_spaced else SPACED.search(header))):
        return None
    start = header.rfind(GAP, 0, match.start()) + 1
    return separator.join(header[start:].split(GAP)[:2]).strip()
