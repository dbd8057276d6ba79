"""A text file or a workbook as rows of text, whatever its separator and quoting."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from screen_platform.problems import InputError, Problem, listing
from screen_platform.readers.text import (
    WORKBOOK_SUFFIXES,
    as_it_looks,
    check_size,
    read_bytes,
    read_text,
)

MAX_CELLS = 50_000_000
SEPARATORS = "\t;,"
GAP = "\x1f"
"""Between the cells of a record. It counts as white space, so an empty row strips to nothing."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    file: str
    """The name to show; it includes the sheet's where a workbook has several."""
    records: list[str]
    """A row each. Polars splits them, as a Python list per row is slow and large."""
    lines: Sequence[int]
    title: str | None = None
    """The sheet's name, in a workbook of several sheets."""
    separator: str | None = None
    """None for a workbook, and for XML, whose records are its lines."""
    ends_mid_line: bool = False

    def rows(self, *, keep_empty: bool = False) -> list[Row]:
        """Split, with each cell trimmed."""
        return [
            Row(line, list(map(str.strip, record.split(GAP))))
            for line, record in zip(self.lines, self.records, strict=True)
            if keep_empty or record.strip()
        ]


def read_sheets(path: Path, name: str, only_sheet: str | None = None) -> list[Sheet]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = _read_workbook(read_bytes(path, name), name, only_sheet)
    else:
        sheets = [_split(read_text(path, name), name)]
    sheets = [sheet for sheet in sheets if any(map(str.strip, sheet.records))]
    if not sheets:
        raise InputError(Problem("the file is empty. Export it again, or remove it.", name))
    return sheets


def _split(text: str, name: str) -> Sheet:
    text = io.StringIO(text.replace(GAP, " "), newline=None).read()
    if re.match(r"\s*<[?A-Za-z][^<]*>\s*<", text[:1000]):
        return Sheet(name, records := text.split("\n"), range(1, len(records) + 1))
    separator = _separator(text)
    if text.count(separator) + text.count("\n") > MAX_CELLS:
        raise InputError(Problem(f"the file holds more than {MAX_CELLS:,} cells. Split it.", name))
    lines: Sequence[int]
    if '"' in text:
        records, lines = _unquote(text, separator, name)
    else:
        records = text.replace(separator, GAP).removesuffix("\n").split("\n")
        lines = range(1, len(records) + 1)
    return Sheet(name, records, lines, separator=separator, ends_mid_line=text[-1:] != "\n")


def _unquote(text: str, separator: str, name: str) -> tuple[list[str], list[int]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    records, lines = [], [1]
    try:
        for row in reader:
            records.append(GAP.join(row))
            if "\n" in records[-1] and any(_has_swallowed_rows(cell, separator) for cell in row):
                raise csv.Error("it runs on into the next")
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        message = f"the row cannot be read ({error}). Look for a quote that is never closed."
        raise InputError(Problem(message, name, lines[-1])) from None
    return records, lines[:-1]


def _has_swallowed_rows(cell: str, separator: str) -> bool:
    """A cell may hold a line break, but not lines that each look like a row."""
    later_lines = [line for line in cell.split("\n")[1:] if line]
    return bool(later_lines) and all(re.search(f"{separator}\\S", line) for line in later_lines)


def _separator(text: str) -> str:
    """The one that splits most lines into the same number of cells.

    Ties go to tab and semicolon, as their files may have a decimal comma on every line.
    """
    start = text[:20_000]

    def regular_lines(separator: str) -> int:
        lines = start.splitlines()[:100]
        unquoted = ("".join(line.split('"')[::2]) if '"' in line else line for line in lines)
        widths = Counter(line.count(separator) for line in unquoted)
        return max((n for width, n in widths.items() if width), default=0)

    present = [separator for separator in SEPARATORS if separator in start] or [","]
    return present[0] if len(present) == 1 else max(present, key=regular_lines)


def _read_workbook(content: bytes, name: str, only_sheet: str | None) -> list[Sheet]:
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_size(sum(part.file_size for part in parts), name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (
                sheet.name == only_sheet
                if only_sheet
                else sheet.visible == SheetVisibleEnum.Visible
            )
        ]
        if not titles:
            message = (
                f"there is no sheet {only_sheet}. Choose from {listing(workbook.sheet_names)}."
            )
            raise InputError(Problem(message, name))
        cells = {title: rows for title in titles if (rows := _cells(workbook, title, name))}
    except (CalamineError, zipfile.BadZipFile) as error:
        message = f"the workbook cannot be read ({error}). Save or copy it again."
        raise InputError(Problem(message, name)) from None
    is_one = len(cells) == 1
    return [
        Sheet(
            name if is_one else f"{name} [{title}]",
            rows,
            range(1, len(rows) + 1),
            None if is_one else title,
        )
        for title, rows in cells.items()
    ]


def _cells(workbook: CalamineWorkbook, title: str, name: str) -> list[str]:
    sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        message = f"sheet {title} spans more than {MAX_CELLS:,} cells. Delete the unused ones."
        raise InputError(Problem(message, name))
    rows = [
        [cell if isinstance(cell, str) else _as_text(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A merged cell, such as one treatment across a row of a plate map, holds for all that it
    # covers.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return [as_it_looks(GAP.join(row)) for row in rows]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
