"""A text file or a workbook as rows of text, whatever its separator and quoting."""

import io
import re
import zipfile
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.readers.formulas import NO_RESULTS, UNCALCULATED, Place, uncalculated_cells
from screen_platform.readers.text import (
    as_it_looks,
    check_size,
    is_workbook,
    read_bytes,
    read_text,
)
from screen_platform.readers.text_tables import GAP, cells_of, find_separator, unquoted

MAX_CELLS = 50_000_000
TEXT_CELLS = "text cells"
POINT_OR_THOUSANDS = re.compile(r"[<>≤≥=\s]*[+−-]?[1-9]\d{0,2}\.\d{3}(\s*[^\d\s.,]+)?\s*")
BETWEEN_DECIMAL_COMMAS = re.compile(r"([\t;])(?:-?\d+,\d+\1+){3}")
DECIMAL = re.compile(rf"{GAP} *-?(?:0([.,])\d+|\d[\d.,]*([.,])(?:\d\d?|\d{{4,}})) *(?={GAP})")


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
    has_text_numbers: bool = False
    """A workbook has text such as 12.002. Its numeric cells are then written as 12.0020."""
    uncalculated_line: int | None = None
    """Of the first cell that is `UNCALCULATED`."""

    @property
    def notation(self) -> str:
        """What `read_numbers` needs to know of it, as `separator`."""
        return self.separator or (TEXT_CELLS if self.has_text_numbers else "")

    @cached_property
    def decimal_mark(self) -> str | None:
        """Of most numbers that show theirs, in some of its rows. None if nothing shows it."""
        sample = GAP.join(record[:2000] for record in self.records[:: len(self.records) // 200 + 1])
        marks = Counter("".join(found) for found in DECIMAL.findall(f"{GAP}{sample}{GAP}"))
        if marks:
            return marks.most_common(1)[0][0]
        return "." if self.separator in (",", None) else None

    def ends_at(self, line: int) -> bool:
        """Whether this is a text file with nothing after that line."""
        later = self.records[bisect_right(self.lines, line) :]
        return bool(self.separator) and not any(map(str.strip, later))

    def require_results(self) -> None:
        if self.uncalculated_line:
            raise InputError(Problem(NO_RESULTS, self.file, self.uncalculated_line))

    def rows(self, *, keep_empty: bool = False) -> list[Row]:
        """Split, with each cell trimmed."""
        return [
            Row(line, cells_of(record))
            for line, record in zip(self.lines, self.records, strict=True)
            if keep_empty or record.strip()
        ]


def read_sheets(
    path: Path, name: str, only_sheet: str | None = None, *, allow_uncalculated: bool = False
) -> list[Sheet]:
    """`allow_uncalculated` is for a caller that refuses such formulas in the cells that it uses."""
    if is_workbook(path):
        sheets = _read_workbook(read_bytes(path, name), name, only_sheet)
    else:
        sheets = [_split(read_text(path, name), name)]
    sheets = [sheet for sheet in sheets if any(map(str.strip, sheet.records))]
    if not sheets:
        raise InputError(Problem("the file is empty. Export it again, or remove it.", name))
    for sheet in () if allow_uncalculated else sheets:
        sheet.require_results()
    return sheets


def _split(text: str, name: str) -> Sheet:
    text = text.replace(GAP, " ")
    if re.match(r"\s*<[?A-Za-z][^<]*>\s*<", text[:1000]):
        return Sheet(name, records := text.split("\n"), range(1, len(records) + 1))
    separator = find_separator(text)
    # Where padding makes the rows ragged, their decimal commas are more regular than their tabs.
    if separator == "," and (between := BETWEEN_DECIMAL_COMMAS.search(text, 0, 20_000)):
        separator = between[1]
    if text.count(separator) + text.count("\n") > MAX_CELLS:
        raise InputError(Problem(f"the file holds more than {MAX_CELLS:,} cells. Split it.", name))
    lines: Sequence[int]
    if '"' in text:
        rows = dict(unquoted(text.removesuffix("\n").split("\n"), separator, name))
        records, lines = list(rows.values()), list(rows)
    else:
        records = text.replace(separator, GAP).removesuffix("\n").split("\n")
        lines = range(1, len(records) + 1)
    return Sheet(name, records, lines, separator=separator, ends_mid_line=text[-1:] != "\n")


def _read_workbook(content: bytes, name: str, only_sheet: str | None) -> list[Sheet]:
    formulas: dict[str, list[Place]] = {}
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            package = zipfile.ZipFile(io.BytesIO(content))
            check_size(sum(part.file_size for part in package.infolist()), name)
            formulas = uncalculated_cells(package)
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
        sheets = [_sheet(workbook, title, name, formulas.get(title, [])) for title in titles]
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, ValueError) as error:
        message = f"the workbook cannot be read ({error}). Save or copy it again."
        raise InputError(Problem(message, name)) from None
    sheets = [sheet for sheet in sheets if sheet.records]
    return [replace(sheets[0], file=name, title=None)] if len(sheets) == 1 else sheets


def _sheet(workbook: CalamineWorkbook, title: str, name: str, formulas: list[Place]) -> Sheet:
    sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
    height, width = (max(ends) + 1 for ends in zip(sheet.end or (0, 0), *formulas, strict=True))
    if height * width > MAX_CELLS:
        message = f"sheet {title} spans more than {MAX_CELLS:,} cells. Delete the unused ones."
        raise InputError(Problem(message, name))
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    texts = {cell for row in cells for cell in row if isinstance(cell, str)}
    has_text_numbers = any(map(POINT_OR_THOUSANDS.fullmatch, texts))
    as_text = _as_clear_text if has_text_numbers else _as_text
    rows = [[cell if isinstance(cell, str) else as_text(cell) for cell in row] for row in cells]
    if formulas:
        rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
        for line, column in formulas:
            rows[line][column] = UNCALCULATED
    # A merged cell, such as one treatment across a row of a plate map, holds for all that it
    # covers.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return Sheet(
        f"{name} [{title}]",
        [as_it_looks(GAP.join(row)) for row in rows],
        range(1, len(rows) + 1),
        title,
        has_text_numbers=has_text_numbers,
        uncalculated_line=min(formulas)[0] + 1 if formulas else None,
    )


def _as_clear_text(cell: object) -> str:
    """With a fourth decimal, a point cannot be taken for a thousands separator."""
    text = _as_text(cell)
    return f"{text}0" if POINT_OR_THOUSANDS.fullmatch(text) else text


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
