"""A text file or a workbook as rows of text cells."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from screen_platform.problems import InputError, Problem, listing
from screen_platform.readers.text import WORKBOOK_SUFFIXES, check_size, read_bytes, read_text

MAX_CELLS = 50_000_000
SEPARATORS = "\t;,"


@dataclass(frozen=True)
class Sheet:
    file: str
    """The name to show; it includes the sheet's where a workbook has several."""
    rows: list[list[str]]
    lines: Sequence[int]
    title: str | None = None
    """The sheet's name, in a workbook of several sheets."""
    separator: str | None = None
    """None for a workbook."""
    ends_mid_line: bool = False


def read_sheets(path: Path, name: str, only_sheet: str | None = None) -> list[Sheet]:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = _read_workbook(read_bytes(path, name), name, only_sheet)
    else:
        sheets = [_split(read_text(path, name), name)]
    sheets = [sheet for sheet in sheets if any("".join(row).strip() for row in sheet.rows)]
    if not sheets:
        raise InputError(Problem("the file is empty. Export it again, or remove it.", name))
    return sheets


def _split(text: str, name: str) -> Sheet:
    separator = _separator(text)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    lines: Sequence[int]
    try:
        if '"' in text:
            rows, lines = [], []
            start = 1
            for row in reader:
                if any(_has_swallowed_rows(cell, separator) for cell in row):
                    message = "a quote is opened and not closed. Remove it."
                    raise InputError(Problem(message, name, start))
                rows.append(row)
                lines.append(start)
                start = reader.line_num + 1
        else:
            rows = list(reader)
            lines = range(1, len(rows) + 1)
    except csv.Error as error:
        message = f"the row cannot be read ({error}). Look for a quote that is never closed."
        raise InputError(Problem(message, name, reader.line_num)) from None
    return Sheet(name, rows, lines, separator=separator, ends_mid_line=text[-1:] not in "\r\n")


def _has_swallowed_rows(cell: str, separator: str) -> bool:
    """A cell may hold a line break, but not lines that each look like a row."""
    if "\n" not in cell:
        return False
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


def _cells(workbook: CalamineWorkbook, title: str, name: str) -> list[list[str]]:
    sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        message = f"sheet {title} spans more than {MAX_CELLS:,} cells. Delete the unused ones."
        raise InputError(Problem(message, name))
    rows = [
        [cell if isinstance(cell, str) else _as_text(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A merged cell, such as one treatment across a row of a plate map, holds for all that it covers.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return rows


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
