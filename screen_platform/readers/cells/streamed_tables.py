"""A delimited file of any size, gzipped or not, as a `CellTable`."""

import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from screen_platform.analysis.robust import Floats
from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.blocks import read_details
from screen_platform.readers.cells.tables import LINE, SAMPLE_ROWS, Piece, finite, is_words, reading
from screen_platform.readers.numbers import read_numbers
from screen_platform.readers.sheets import TEXT_CELLS, read_sheets
from screen_platform.readers.text import MAX_LINE_CHARACTERS, LineBatch, is_workbook, stream_lines
from screen_platform.readers.text_tables import (
    GAP,
    HEADER_SEARCH_ROWS,
    cells_of,
    data_rows,
    find_header,
    find_separator,
    fit_to_header,
    unquoted,
)
from screen_platform.readers.unit_rows import units_in, with_unit

CHUNK_CHARACTERS = 8 * 2**20
HEADER_CHARACTERS = 2**15
PLACEHOLDERS = ["", "NA", "N/A", "None", "null", "NULL"]


@dataclass(frozen=True)
class _Chunk:
    """Whole rows, all of the header's width, with no quotes."""

    rows: list[str]
    separator: str
    lines: np.ndarray

    def cells(self, positions: Sequence[int]) -> list[list[str]]:
        """By column. A row is split no further than needed."""
        rows = [row.split(self.separator, max(positions) + 1) for row in self.rows]
        return [[row[position] for row in rows] for position in positions]

    def scan(self, types: Sequence[type[pl.DataType]]) -> pl.LazyFrame:
        return pl.scan_csv(
            "\n".join(self.rows).encode(),
            has_header=False,
            separator=self.separator,
            quote_char=None,
            schema={str(position): kind for position, kind in enumerate(types)},
            null_values=PLACEHOLDERS if pl.Float64 in types else None,
        )


class TextTable:
    """`headers` is empty if no line near the top passes `is_header`."""

    def __init__(
        self, path: Path, name: str, is_header: Callable[[list[str]], bool], decimal: str = "auto"
    ) -> None:
        self.name, self._path, self._decimal = name, path, decimal
        self.headers: list[str] = []
        self.details: dict[str, str] = {}
        self._only_chunk: _Chunk | None = None
        self._has_text_numbers = False
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        # Every run reads every header, so the rest of the file must stay unread.
        top: list[str] = []
        n_tried = 1
        for batch in self._batches(HEADER_CHARACTERS):
            top += batch.lines
            is_enough = batch.is_last or len(top) >= HEADER_SEARCH_ROWS
            if is_enough or len(top) >= 2 * n_tried:
                if self._take_header(top, is_header) or is_enough:
                    break
                n_tried = len(top)

    def _batches(self, n_characters: int) -> Iterable[LineBatch]:
        if not is_workbook(self._path):
            return stream_lines(self._path, self.name, n_characters)
        sheet, *others = read_sheets(self._path, self.name)
        self._has_text_numbers = sheet.has_text_numbers
        lines = [] if others else [record.replace("\n", " ") for record in sheet.records]
        return [LineBatch(lines, is_last=True, ends_mid_line=False)]

    def _take_header(self, top: list[str], is_header: Callable[[list[str]], bool]) -> bool:
        top = top[:HEADER_SEARCH_ROWS]
        self._separator = GAP if is_workbook(self._path) else find_separator("\n".join(top))
        rows: dict[int, str] = {}
        # A broken row is reported when the rows are read.
        with suppress(InputError):
            rows.update(self._records(top, 1))
        records = list(rows.values())
        if (index := find_header(records, is_header)) is None:
            return False
        self._header = records[index]
        self._lines_above = list(rows)[index] + self._header.count("\n")
        headers = cells_of(self._header)
        if (units := units_in(records[index + 1 :])) is not None:
            self._lines_above = list(rows)[index + 1]
            headers = [with_unit(header, units.get(at)) for at, header in enumerate(headers)]
        # A plate may be thousands of files with the same thousands of headers.
        self.headers = _distinct([*map(sys.intern, headers)])
        self.details = read_details(records[:index])
        return True

    def _records(self, rows: list[str], first_line: int) -> Iterator[tuple[int, str]]:
        if self._separator == GAP:
            return enumerate(rows, first_line)
        rows = [row.replace(GAP, " ") for row in rows]
        if any('"' in row for row in rows):
            return unquoted(rows, self._separator, self.name, first_line)
        return enumerate((row.replace(self._separator, GAP) for row in rows), first_line)

    def _chunks(self) -> Iterator[_Chunk]:
        if self._only_chunk:
            yield self._only_chunk
            return
        n_read = 0
        for lines, is_last, ends_mid_line in self._batches(CHUNK_CHARACTERS):
            n_above = max(self._lines_above - n_read, 0)
            chunk = self._parse(lines[n_above:], n_read + n_above + 1, ends_mid_line)
            self._only_chunk = chunk if is_last and not n_read and chunk.rows else None
            n_read += len(lines)
            if chunk.rows:
                yield chunk

    def _parse(self, rows: list[str], first_line: int, ends_mid_line: bool) -> _Chunk:
        gaps, blank = len(self.headers) - 1, f"{self._separator} "
        header, end = self._header.replace(GAP, self._separator), first_line + len(rows)
        if all(
            row.count(self._separator) == gaps
            and '"' not in row
            and row.lstrip(blank)
            and row != header
            for row in rows
        ):
            return _Chunk(rows, self._separator, np.arange(first_line, end))
        by_line = dict(self._records(rows, first_line))
        records, lines = data_rows(list(by_line.values()), list(by_line), [self._header])
        # A chunk may end at any line, so no cell can have several.
        if broken := next((line for line in lines if "\n" in by_line[line]), None):
            message = "a quoted cell runs on into the next line. Remove its line break."
            raise InputError(Problem(message, self.name, broken))
        unended_line = end - 1 if ends_mid_line else None
        records = fit_to_header(records, lines, self._header, self.name, unended_line)
        return _Chunk(records, GAP, np.array(lines, np.int64))

    def text_columns(self) -> set[str]:
        width = len(self.headers)
        for chunk in self._chunks():
            rows = chunk.rows[:: len(chunk.rows) // SAMPLE_ROWS + 1]
            sample = pl.Series(chunk.separator.join(rows).split(chunk.separator), dtype=pl.String)
            has_words = is_words(sample).to_numpy().reshape(-1, width)
            has_digits = sample.str.contains(r"\d").to_numpy().reshape(-1, width)
            is_text = has_words.sum(axis=0) > (has_digits & ~has_words).sum(axis=0)
            return {self.headers[position] for position in np.flatnonzero(is_text)}
        return set()

    def text(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        positions = [self.headers.index(name) for name in columns]
        for chunk in self._chunks():
            if len(chunk.rows) < 500:
                picked = [[c.strip() or None for c in cells] for cells in chunk.cells(positions)]
                frame = pl.DataFrame(picked, dict.fromkeys(columns, pl.String), orient="col")
            else:
                with reading(self.name):
                    frame = (
                        chunk.scan([pl.String] * len(self.headers))
                        .select(
                            pl.col(str(p)).str.strip_chars().replace("", None) for p in positions
                        )
                        .collect()
                    )
                frame.columns = list(columns)
            yield frame.insert_column(frame.width, pl.Series(LINE, chunk.lines))

    def numbers(self, columns: Sequence[str]) -> Iterator[Piece]:
        position_of = {name: position for position, name in enumerate(self.headers)}
        positions = [position_of[name] for name in columns]
        wanted = set(positions)
        types = [pl.Float64 if p in wanted else pl.String for p in range(len(self.headers))]
        is_plain = self._notation not in (";", TEXT_CELLS) and self._decimal != "comma"
        first_row = 0
        for chunk in self._chunks():
            if is_plain:
                try:
                    table = chunk.scan(types).select(pl.selectors.by_index(positions)).collect()
                    values = table.to_numpy(order="fortran").T
                except pl.exceptions.ComputeError:
                    is_plain = False
            if not is_plain:
                values = self._as_written(chunk, positions)
            yield Piece(first_row, tuple(columns), finite(values))
            first_row += len(chunk.rows)

    @property
    def _notation(self) -> str:
        return TEXT_CELLS if self._has_text_numbers else self._separator.strip(GAP)

    def _as_written(self, chunk: _Chunk, positions: list[int]) -> Floats:
        """Decimal commas, thousands separators, and words among the numbers."""
        text = pl.Series([cell for column in chunk.cells(positions) for cell in column])
        cells = pl.DataFrame({"text": text.str.strip_chars()}).with_columns(
            file=pl.lit(""),
            column=pl.int_range(pl.len()) // len(chunk.rows),
            separator=pl.lit(self._notation),
        )
        numbers, is_ambiguous = read_numbers(cells, self._decimal)
        if is_ambiguous.any():
            first = is_ambiguous.arg_true()[0]
            message = (
                f"{text[first]} may have a decimal mark or a thousands separator. "
                "Set decimal: point or decimal: comma in screen.yaml."
            )
            raise InputError(Problem(message, self.name, int(chunk.lines[first % len(chunk.rows)])))
        return numbers.to_numpy().reshape(len(positions), -1)

    def release(self) -> None:
        self._only_chunk = None


def _distinct(headers: list[str]) -> list[str]:
    if len(set(headers)) == len(headers):
        return headers
    seen: Counter[str] = Counter()
    named = []
    for header in headers:
        seen[header] += 1
        named.append(header if seen[header] == 1 else f"{header} ({seen[header]})")
    return named
