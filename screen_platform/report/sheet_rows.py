"""A frame as the row XML of a worksheet, made by Polars rather than cell by cell.

Cells carry no address, which the format allows: each follows the one before. Text is always an
inline string, so it can never become a formula or a link.
"""

import re
from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO

import polars as pl

LONGEST_TEXT = 32_767
"""In UTF-16 code units."""
CUT_MARK = " [cut to fit the cell]"
CELLS_PER_BATCH = 200_000
NEEDS_CARE = r"[\x00-\x1f&<>\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def row_xml(rows: pl.DataFrame, styles: Sequence[int], *, first_row: int) -> Iterator[bytes]:
    """`styles` has the index of each column's cell format."""
    for batch in rows.iter_slices(max(1, CELLS_PER_BATCH // rows.width)):
        number = pl.int_range(first_row, first_row + batch.height)
        cells = [
            _cell(column, pl.nth(index), style).alias(str(index))
            for index, (column, style) in enumerate(zip(batch, styles, strict=True))
        ]
        xml = BytesIO()
        batch.select(
            pl.format('<row r="{}">', number).alias("open"), *cells, close=pl.lit("</row>")
        ).select(pl.concat_str(pl.all())).write_csv(
            xml, include_header=False, quote_style="never", line_terminator=""
        )
        yield xml.getvalue()
        first_row += batch.height


def _cell(column: pl.Series, value: pl.Expr, style: int) -> pl.Expr:
    start = f'<c s="{style}"' if style else "<c"
    if column.dtype == pl.Boolean:
        cell = pl.format(start + ' t="b"><v>{}</v></c>', value.cast(pl.Int8))
    elif column.dtype.is_numeric():
        cell = pl.format(start + "><v>{}</v></c>", value)
    else:
        texts, value = column.cast(pl.String).unique(), value.cast(pl.String)
        is_awkward = texts.str.contains(NEEDS_CARE) | (texts.str.len_bytes() > LONGEST_TEXT)
        if awkward := {text: _escaped(text) for text in texts.filter(is_awkward)}:
            value = value.replace(awkward)
        space = ' xml:space="preserve"' if texts.str.contains(r"^\s|\s$|\n").any() else ""
        cell = pl.format(f'{start} t="inlineStr"><is><t{space}>{{}}</t></is></c>', value)
    return cell.fill_null("<c/>")


def _escaped(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) > 2 * LONGEST_TEXT:
        kept = units[: 2 * (LONGEST_TEXT - len(CUT_MARK))]
        text = kept.decode("utf-16-le", errors="ignore") + CUT_MARK
    return NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
