"""A delimited file of any size, gzipped or not, as a `WideTable`."""

import csv
import gzip
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from screen_platform.analysis.robust import Floats
from screen_platform.problems import InputError, Problem
from screen_platform.readers.blocks import read_details
from screen_platform.readers.cells.tables import LINE, SAMPLE_ROWS, Piece, finite, is_words, reading
from screen_platform.readers.numbers import read_numbers
from screen_platform.readers.sheets import GAP, SEPARATORS, read_sheets
from screen_platform.readers.text import WORKBOOK_SUFFIXES

CHUNK_CHARACTERS = 8 * 2**20
MAX_LINE_CHARACTERS = 4 * 2**20
HEADER_SEARCH_ROWS = 100


def open_bytes(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


@dataclass(frozen=True)
class _Chunk:
    cells: pl.Series
    """Row after row in one series: a column each is slow when there are thousands."""
    lines: np.ndarray


class TextTable:
    """`headers` is empty if no line near the top passes `is_header`."""

    def __init__(
        self, path: Path, name: str, is_header: Callable[[list[str]], bool], decimal: str = "auto"
    ) -> None:
        self.name, self._path, self._decimal = name, path, decimal
        self.headers: list[str] = []
        self.details: dict[str, str] = {}
        self._only_chunk: _Chunk | None = None
        self._encoding: str | None = None
        above: list[str] = []
        with reading(name), self._open() as file:
            for self._header_line in range(1, HEADER_SEARCH_ROWS):
                line = self._read_line(file).removeprefix("\ufeff").rstrip("\n")
                self._separator = max(GAP + SEPARATORS, key=line.count)
                cells = [cell.strip() for cell in self._split(line)]
                if is_header(cells):
                    self._header, self.headers = line, _distinct(cells)
                    self.details = read_details(above)
                    break
                above.append(GAP.join(cells))

    def _open(self) -> IO[str]:
        if self._path.suffix.lower() in WORKBOOK_SUFFIXES:
            sheet, *others = read_sheets(self._path, self.name)
            return io.StringIO("" if others else "\n".join([*sheet.records, ""]))
        if self._encoding is None:
            with open_bytes(self._path) as raw:
                start = raw.read(2**14) + raw.readline(MAX_LINE_CHARACTERS)
            choices = ["utf_8", "utf_16", "cp1252"]
            start += b"\0" * (len(start) % 2) * (b"\0" in start)
            match = from_bytes(
                start, cp_isolation=choices, steps=1, chunk_size=64, threshold=1.0
            ).best()
            self._encoding = match.encoding if match else "utf_8"
        return io.TextIOWrapper(open_bytes(self._path), self._encoding, errors="replace")

    def _read_line(self, file: IO[str]) -> str:
        line = file.readline(MAX_LINE_CHARACTERS)
        if len(line) == MAX_LINE_CHARACTERS:
            message = (
                f"a line is longer than {MAX_LINE_CHARACTERS:,} characters. Export fewer columns."
            )
            raise InputError(Problem(message, self.name))
        return line

    def _split(self, line: str) -> list[str]:
        if '"' not in line or len(line) > csv.field_size_limit() > 0 == line.count(self._separator):
            return line.split(self._separator)
        return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))

    def _chunks(self) -> Iterator[_Chunk]:
        if self._only_chunk:
            yield self._only_chunk
            return
        with reading(self.name), self._open() as file:
            for _ in range(self._header_line):
                file.readline()
            line = self._header_line + 1
            while text := file.read(CHUNK_CHARACTERS):
                is_whole = len(text) < CHUNK_CHARACTERS and line == self._header_line + 1
                text += self._read_line(file)
                if '"' in text and text.count('"') % 2:
                    text += self._read_line(file)
                chunk, line = self._parse(text, line)
                if is_whole:
                    self._only_chunk = chunk
                yield chunk

    def _parse(self, text: str, first_line: int) -> tuple[_Chunk, int]:
        lines = pl.Series([text.removesuffix("\n")]).str.split("\n").explode()
        is_row = (lines != self._header) & (lines.str.strip_chars(f'{self._separator} "') != "")
        if '"' not in text:
            rows = lines.filter(is_row).str.split(self._separator)
            if (rows.list.len() == len(self.headers)).all():
                numbers = first_line + is_row.arg_true().to_numpy().astype(np.int64)
                return _Chunk(rows.explode(), numbers), first_line + len(lines)
        return self._parse_irregular(text, first_line), first_line + len(lines)

    def _parse_irregular(self, text: str, first_line: int) -> _Chunk:
        """Quoted cells, and rows that leave out or add empty cells at their end."""
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        reader = csv.reader(io.StringIO(text), delimiter=self._separator, skipinitialspace=True)
        width, header = len(self.headers), self._split(self._header)
        cells: list[str] = []
        lines, line = [], first_line
        try:
            for row in reader:
                if any(map(str.strip, row[width:])):
                    raise csv.Error("it has more cells than the header")
                if (
                    first_line + reader.line_num > line + 1
                    and "".join(row).count(self._separator) >= width
                ):
                    raise csv.Error("a quote is never closed")
                if any(map(str.strip, row)) and row != header:
                    cells += row[:width] + [""] * (width - len(row))
                    lines.append(line)
                line = first_line + reader.line_num
            if lines and not text.endswith("\n") and len(row) < width - (not header[-1]):
                line -= 1
                raise csv.Error("the file stops in the middle of it")
        except csv.Error as error:
            message = f"the row cannot be read ({error}). Copy or export the file again."
            raise InputError(Problem(message, self.name, line)) from None
        return _Chunk(pl.Series(cells, dtype=pl.String), np.array(lines, np.int64))

    def text_columns(self) -> set[str]:
        width = len(self.headers)
        for chunk in self._chunks():
            sample = chunk.cells.head(SAMPLE_ROWS * width)
            is_number = sample.cast(pl.Float64, strict=False).is_not_null().to_numpy()
            others = np.flatnonzero(~is_number)
            words = others[is_words(sample.gather(others)).to_numpy()]
            is_text = np.bincount(words % width, minlength=width) > is_number.reshape(
                -1, width
            ).sum(0)
            return {self.headers[position] for position in np.flatnonzero(is_text)}
        return set()

    def text(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for chunk in self._chunks():
            picked = {
                name: chunk.cells.gather_every(len(self.headers), self.headers.index(name))
                for name in columns
            }
            trimmed = pl.all().str.strip_chars()
            # Joining copies the text, which would otherwise keep the whole chunk in memory.
            frame = pl.DataFrame(picked).select(pl.when(trimmed != "").then(trimmed + ""))
            yield frame.with_columns(pl.Series(LINE, chunk.lines))

    def numbers(self, columns: Sequence[str]) -> Iterator[Piece]:
        position_of = {name: position for position, name in enumerate(self.headers)}
        positions = np.array([position_of[name] for name in columns])
        first_row = 0
        for chunk in self._chunks():
            at = (positions[:, None] + len(self.headers) * np.arange(len(chunk.lines))).ravel()
            values = self._as_numbers(chunk, at).reshape(len(columns), -1)
            yield Piece(first_row, tuple(columns), finite(values))
            first_row += len(chunk.lines)

    def _as_numbers(self, chunk: _Chunk, at: np.ndarray) -> Floats:
        if len(at) > len(chunk.cells) / 2:
            numbers = chunk.cells.cast(pl.Float64, strict=False).to_numpy()[at]
        else:
            numbers = chunk.cells.gather(at).cast(pl.Float64, strict=False).to_numpy(writable=True)
        gaps = np.flatnonzero(np.isnan(numbers))
        has_digits = chunk.cells.gather(at[gaps]).str.contains(r"\d").any()
        if not has_digits and self._separator != ";" and self._decimal != "comma":
            return numbers
        cells = pl.DataFrame({"text": chunk.cells.gather(at).str.strip_chars()}).with_columns(
            file=pl.lit(""), separator=pl.lit(self._separator.strip(GAP))
        )
        read, is_ambiguous = read_numbers(cells, self._decimal)
        if is_ambiguous.any():
            first = is_ambiguous.arg_true()[0]
            message = (
                f"{cells['text'][first]} may have a decimal mark or a thousands separator. "
                "Set decimal: point or decimal: comma in screen.yaml."
            )
            line = int(chunk.lines[at[first] // len(self.headers)])
            raise InputError(Problem(message, self.name, line))
        return read.to_numpy()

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
