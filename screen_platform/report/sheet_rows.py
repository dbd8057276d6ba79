"""A frame as the row XML of a worksheet, made by Polars rather than cell by cell.

Cells carry no address, which the format allows: each follows the one before. Text always goes to
the table of shared strings, so it can never become a formula or a link.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO

import polars as pl

from screen_platform.analysis.groups import group_ids, is_constant, numbered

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
        self._count = xml.count(b"<si>")
        self._texts: list[pl.Series] = []

    def numbered(self, texts: pl.Series) -> pl.Series:
        """A number in place of each text. One that two columns have is simply held twice."""
        if len(texts) == 1 and texts.count():
            # As each cell of a header is, and a query apiece would take longer than all the rows.
            self._texts.append(texts)
            self._count += 1
            return pl.Series([self._count - 1])
        numbers, firsts = numbered(group_ids(texts.to_frame(), [texts.name]).to_numpy())
        self._texts.append(texts[firsts])
        start, self._count = self._count, self._count + len(firsts)
        found = pl.Series(numbers + start, dtype=pl.UInt32)
        return found.set(texts.is_null(), None) if texts.has_nulls() else found

    def xml(self) -> Iterator[bytes]:
        texts = pl.concat(self._texts, rechunk=True).fill_null("")
        item = pl.format('<si><t xml:space="preserve">{}</t></si>', pl.first())
        yield self._start.removesuffix(b"</sst>")
        for batch in texts.to_frame().iter_slices(CELLS_PER_BATCH):
            yield _run_together(_made_safe(batch.to_series()).to_frame().select(item))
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
    if rows.is_empty():
        return
    row_end = f'" ht="{height}" customHeight="1">' if height else '">'
    values, template, fillings = {}, '<row r="{}' + row_end, [pl.col("row")]
    for index, (column, style) in enumerate(zip(rows, styles, strict=True)):
        start, name = f'<c s="{style}"' if style else "<c", str(index)
        column = column.head(1) if is_constant(column) else column
        if column.dtype == pl.Boolean:
            start, column = f'{start} t="b"', column.cast(pl.Int8)
        elif not column.dtype.is_numeric():
            start, column = f'{start} t="s"', strings.numbered(column.cast(pl.String))
        cell = start + "><v>{}</v></c>"
        if len(column) == 1:
            template += cell.format(column.cast(pl.String)[0]) if column.count() else "<c/>"
            continue
        values[name] = column
        template += "{}" if column.has_nulls() else cell
        or_empty = pl.format(cell, name).fill_null("<c/>")
        fillings.append(or_empty if column.has_nulls() else pl.col(name))
    line = pl.format(template + "</row>", *fillings)
    values["row"] = pl.int_range(first_row, first_row + rows.height, dtype=pl.UInt32, eager=True)
    for batch in pl.DataFrame(values).iter_slices(max(1, CELLS_PER_BATCH // rows.width)):
        yield _run_together(batch.select(line))


def _made_safe(texts: pl.Series) -> pl.Series:
    is_awkward = texts.str.contains(NEEDS_CARE) | (texts.str.len_bytes() > LONGEST_TEXT)
    awkward = {text: _escaped(text) for text in texts.filter(is_awkward)}
    return texts.replace(awkward) if awkward else texts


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
