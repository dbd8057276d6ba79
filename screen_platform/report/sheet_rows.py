"""A frame as the row XML of a worksheet, made by Polars rather than cell by cell.

Cells carry no address, which the format allows: each follows the one before. Text always goes to
the table of shared strings, so it can never become a formula or a link.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO

import polars as pl

LONGEST_TEXT = 32_767
"""In UTF-16 code units."""
CUT_MARK = " [cut to fit the cell]"
CELLS_PER_BATCH = 120_000
NEEDS_CARE = r"[\x00-\x1f&<>\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class SharedStrings:
    """The workbook's texts, which cells refer to by number."""

    def __init__(self, xml: bytes) -> None:
        """Continues the table that XlsxWriter began."""
        self._start = re.sub(rb' count="\d+" uniqueCount="\d+"', b"", xml, count=1)
        self._first = xml.count(b"<si>")
        self._count = 1
        # Polars forgets the numbers once no column uses them.
        self._column = pl.Series([""], dtype=pl.Categorical(pl.Categories.random()))

    def numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With a number in place of each text."""
        numbers = rows.select(pl.col(pl.String).cast(self._column.dtype).to_physical())
        if numbers.width:
            self._count = max(self._count, *(n + 1 for n in numbers.max().fill_null(0).row(0)))
        return rows.with_columns(column + self._first for column in numbers)

    def xml(self) -> Iterator[bytes]:
        # Categories.to_series would go through Python, text by text.
        numbers = pl.int_range(self._count, dtype=pl.UInt32, eager=True)
        texts = numbers.cat.to(self._column.dtype, strict=False).cast(pl.String).fill_null("")
        is_awkward = texts.str.contains(NEEDS_CARE) | (texts.str.len_bytes() > LONGEST_TEXT)
        if awkward := {text: _escaped(text) for text in texts.filter(is_awkward)}:
            texts = texts.replace(awkward)
        item = pl.format('<si><t xml:space="preserve">{}</t></si>', pl.first())
        yield self._start.removesuffix(b"</sst>")
        for batch in texts.to_frame().iter_slices(CELLS_PER_BATCH):
            yield _run_together(batch.select(item))
        yield b"</sst>"


def row_xml(
    rows: pl.DataFrame,
    styles: Sequence[int],
    strings: SharedStrings,
    *,
    first_row: int,
    height: float | None = None,
) -> Iterator[bytes]:
    """`styles` has the index of each column's cell format. `height` is in points."""
    row_end = f'" ht="{height}" customHeight="1">' if height else '">'
    values, template, fillings = {}, '<row r="{}' + row_end, [pl.col("row")]
    for index, (column, style) in enumerate(zip(rows, styles, strict=True)):
        start, name = f'<c s="{style}"' if style else "<c", str(index)
        if column.dtype == pl.Boolean:
            start, values[name] = f'{start} t="b"', pl.nth(index).cast(pl.Int8)
        elif column.dtype.is_numeric():
            values[name] = pl.nth(index)
        else:
            start, values[name] = f'{start} t="s"', pl.nth(index).cast(pl.String)
        cell = start + "><v>{}</v></c>"
        template += "{}" if column.has_nulls() else cell
        or_empty = pl.format(cell, name).fill_null("<c/>")
        fillings.append(or_empty if column.has_nulls() else pl.col(name))
    line = pl.format(template + "</row>", *fillings)
    size = max(1, CELLS_PER_BATCH // rows.width)
    for number, batch in enumerate(rows.iter_slices(size)):
        numbered = strings.numbered(batch.select(**values))
        yield _run_together(numbered.with_row_index("row", first_row + number * size).select(line))


def _run_together(lines: pl.DataFrame) -> bytes:
    text = BytesIO()
    lines.write_csv(text, include_header=False, quote_style="never", line_terminator="")
    return text.getvalue()


def _escaped(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) > 2 * LONGEST_TEXT:
        kept = units[: 2 * (LONGEST_TEXT - len(CUT_MARK))]
        text = kept.decode("utf-16-le", errors="ignore") + CUT_MARK
    return NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
