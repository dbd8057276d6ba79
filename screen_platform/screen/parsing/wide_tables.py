"""A table with a column for each of thousands of things, as headers and a block of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import InputError, Problem, counted, did_you_mean
from screen_platform.readers.numbers import read_numbers
from screen_platform.readers.sheets import Sheet, read_sheets
from screen_platform.readers.text_tables import (
    GAP,
    HEADER_SEARCH_ROWS,
    SUMMARY,
    cells_of,
    data_rows,
    filled_cells,
    find_header_by_shape,
    fit_to_header,
    width_of,
)
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.columns import position_of
from screen_platform.settings import Settings

NO_NUMBER = ["NA", "N/A", "n/a", "na", "NaN", "nan", "#N/A", "NULL", "null", "None", "-", "–", "."]
"""What programs write for a missing number."""
NUMBER_LIKE = r"^[+\-−]?[\d.,\s'’]*\d[.,]?([eE][+-]?\d+)?$"


@dataclass
class WideTable:
    sheet: Sheet
    header_rows: list[list[str]]
    lines: list[int]
    cells: pl.Series
    """Row after row; null where empty, or listed under `missing`."""
    decimal: str

    @cached_property
    def names(self) -> list[str]:
        """From the last header row that tells the columns apart; where it is empty, another."""
        rows = self.header_rows[::-1]
        rows.sort(key=lambda row: len(set(row)) < 0.75 * len(row))
        return [next(filter(None, stack), "") for stack in zip(*rows, strict=True)]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), len(self.names)

    def column(self, position: int) -> pl.Series:
        return self.cells.gather_every(len(self.names), position)

    def position(self, column: str, setting: str) -> int:
        for headers in (self.names, *self.header_rows):
            if (position := position_of(column, headers)) is not None:
                return position
        hint = did_you_mean(column, [" ".join(name.split()) for name in self.names])
        raise self.refusal(f"{setting} names the column {column}, which is not here.{hint}")

    def refusal(self, message: str, row: int | None = None) -> InputError:
        line = None if row is None else self.lines[row]
        return InputError(Problem(message, self.sheet.file, line))

    @cached_property
    def kinds(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each cell is a number, and whether it is a word other than one for no number."""
        is_finite = self.cells.cast(pl.Float64, strict=False).is_finite().fill_null(False)
        is_number = is_finite.to_numpy(writable=True)
        others = np.flatnonzero(~is_number & self.cells.is_not_null().to_numpy())
        is_number[others] = self.cells[others].str.contains(NUMBER_LIKE)
        is_word = np.zeros_like(is_number)
        is_word[others] = ~is_number[others] & ~self.cells[others].is_in(NO_NUMBER).to_numpy()
        return is_number.reshape(self.shape), is_word.reshape(self.shape)

    def numbers(self, positions: Sequence[int]) -> Floats:
        """Rows x these columns. A cell that is neither a number nor a gap refuses the file."""
        is_number, is_word = self.kinds
        is_wanted = np.isin(np.arange(len(self.names)), positions)
        numbers, is_ambiguous = self._read(is_number & is_wanted)
        self._refuse(is_ambiguous, "is ambiguous", "Set decimal: point or decimal: comma.")
        self._refuse(
            is_wanted & (is_word | is_number) & np.isnan(numbers),
            "is not a number",
            "Correct it, list it under missing, or list its column under matrix.metadata.",
        )
        return numbers.take(positions, axis=1)

    def annotation(self, position: int) -> pl.Series:
        """As written, but that a column of numbers gets decimal points and null for its gaps."""
        text = self.column(position)
        is_number, is_word = (kind[:, position] for kind in self.kinds)
        if is_word.any() or not is_number.any():
            return text
        numbers = self._parse(text.set(pl.Series(~is_number), None))["number"]
        return pl.select(
            pl.when(pl.Series(is_number)).then(
                pl.when(text.cast(pl.Float64, strict=False) != numbers)
                .then(numbers.cast(pl.String))
                .when(text.cast(pl.Float64, strict=False).is_null() & numbers.is_not_null())
                .then(numbers.cast(pl.String))
                .otherwise(text)
            )
        ).to_series()

    def _parse(self, text: pl.Series) -> pl.DataFrame:
        cells = text.to_frame("text").with_columns(file=0, separator=pl.lit(self.sheet.notation))
        return read_numbers(cells, self.decimal)

    def _read(self, where: np.ndarray) -> tuple[Floats, np.ndarray]:
        read = self._parse(self.cells.filter(pl.Series(where.ravel())))
        numbers, is_ambiguous = np.full(self.shape, np.nan), np.zeros(self.shape, bool)
        numbers[where], is_ambiguous[where] = read["number"], read["is_ambiguous"]
        return numbers, is_ambiguous

    def _refuse(self, is_bad: np.ndarray, fault: str, remedy: str) -> None:
        if count := int(is_bad.sum()):
            first = int(is_bad.argmax())
            row, column = divmod(first, len(self.names))
            others = f", and so for {counted(count - 1, 'other cell')}" if count > 1 else ""
            cell = f"{self.cells[first][:40]} under {self.names[column] or f'column {column + 1}'}"
            raise self.refusal(f"{cell} {fault}{others}. {remedy}", row)


def read_wide_table(
    file: InputFile, settings: Settings, *, sheet: str | None = None, header_rows: int | None = 1
) -> WideTable:
    """Without `header_rows`, the header is every row of words above the first number."""
    first, *others = read_sheets(file.path, file.name, sheet)
    if others:
        # A sheet of notes beside the table is common; two tables need a choice.
        first, second, *_ = sorted([first, *others], key=_size, reverse=True)
        if 10 * _size(second) > _size(first):
            message = "the workbook has several tables. Keep one, or name it under matrix.sheet."
            raise InputError(Problem(message, file.name))
    records, lines = data_rows(first.records, first.lines)
    top = find_header_by_shape(records)
    margin = min(len(record) - len(record.lstrip(GAP)) for record in records[top:])
    records, lines = [record[margin:] for record in records[top:]], lines[top:]
    depth = header_rows or _header_depth(records[:20])
    headers = records[:depth]
    records, lines = data_rows(records[depth:], lines[depth:], headers)
    if not records:
        raise InputError(Problem("there are no rows under the header.", first.file))
    if SUMMARY.match(records[-1]):
        message = "the last row sums up the others, and would count as one of them. Remove it."
        raise InputError(Problem(message, first.file, lines[-1]))
    # R's write.table puts no header above the row names.
    if width_of(records[0]) == width_of(headers[0]) + 1 and (
        records[0].count(GAP) == headers[0].count(GAP) + 1
    ):
        headers = [GAP + header for header in headers]
    widest = max(headers, key=width_of).rstrip()
    width = width_of(widest)
    header_cells = [(cells_of(header) + [""] * width)[:width] for header in headers]
    unended_line = lines[-1] if first.ends_mid_line else None
    records = fit_to_header(records, lines, widest, first.file, unended_line)
    cells = pl.Series(records).str.split(GAP).explode().str.strip_chars()
    is_gap = cells.is_in(["", *settings.missing])
    return WideTable(first, header_cells, list(lines), cells.set(is_gap, None), settings.decimal)


def _size(sheet: Sheet) -> int:
    return sum(len(filled_cells(record)) for record in sheet.records[:HEADER_SEARCH_ROWS])


def _header_depth(records: list[str]) -> int:
    for depth, record in enumerate(records[1:], start=1):
        cells = pl.Series(record.split(GAP)[1:], dtype=pl.String).str.strip_chars()
        is_word = ~cells.is_in(["", *NO_NUMBER]) & ~cells.str.contains(NUMBER_LIKE)
        if is_word.sum() <= len(cells) / 2 or cells.str.contains(NUMBER_LIKE).mean() > 0.02:  # type: ignore[operator]
            return depth
    return 1
