"""The Excel workbook. XlsxWriter makes its frame, and the rows are streamed into that."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import xlsxwriter
from isal import isal_zlib
from xlsxwriter.utility import xl_rowcol_to_cell

from screen_platform.common.problems import counted
from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Listing, is_figure, where_the_rest_is
from screen_platform.report.sections.records import listings_around
from screen_platform.report.sheet_rows import SharedStrings, row_xml
from screen_platform.report.summary import Summary
from screen_platform.report.summary_sheet import INK, RED, write_summary_sheet

MOST_ROWS = 1_048_575
"""Excel's limit, less the header."""
ZIP64_CELLS = 30_000_000
"""A sheet of more cells may pass 2 GB. Smaller ones avoid ZIP64, which some readers refuse."""
STRINGS = "xl/sharedStrings.xml"
ROUNDED = "[>=1000]0;[<=-1000]-0;0.000"
AROUND_ONE = {"fold", "inhibition_pct", "score", "z_samples", "z_negative", "b_score", "pc1", "pc2"}
"""Figures whose fourth decimal never matters, unlike that of a p-value, a dose or a raw value."""
MOST_PICTURES = 200
PICTURE = "structure"
PICTURE_CELL = (230, 112)
"""In pixels. A picture must lie within its cell to be sorted and filtered with it."""
PICTURE_SIZE, PICTURE_SCALE = (333, 156), 2 / 3
POINTS_A_PIXEL = 0.75


@dataclass(frozen=True)
class WorkbookSheet:
    name: str
    description: str
    rows: pl.DataFrame
    pictures: Sequence[bytes | None] = ()
    """For the first rows, in the second column."""


def write_sheets(delivery: Delivery, summary: Summary, path: str | os.PathLike[str]) -> None:
    sheets = list(_sheets(delivery, listings_around(summary)))
    frame = BytesIO()
    is_outdated = delivery.outdated_because is not None
    with xlsxwriter.Workbook(frame, {"in_memory": True}) as book:
        header = book.add_format(
            {"bold": True, "font_color": "#FFFFFF", "bg_color": RED if is_outdated else INK}
        )
        rounded = book.add_format({"num_format": ROUNDED})
        contents = [(s.name, f"{s.description} ({counted(s.rows.height, 'row')})") for s in sheets]
        write_summary_sheet(book, delivery, summary, contents)
        for sheet in sheets:
            _lay_out(worksheet := book.add_worksheet(sheet.name), sheet.rows, header, rounded)
            _place_pictures(worksheet, sheet.pictures)
        for worksheet in book.worksheets() if is_outdated else []:
            worksheet.set_tab_color(RED)
            worksheet.set_header("&C&BOUT OF DATE")

    parts = {f"xl/worksheets/sheet{n}.xml": sheet for n, sheet in enumerate(sheets, start=2)}
    with ZipFile(frame) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as target:
        strings = SharedStrings(source.read(STRINGS))
        for name in source.namelist():
            if one := parts.get(name):
                is_huge = one.rows.height * one.rows.width > ZIP64_CELLS
                with target.open(name, "w", force_zip64=is_huge) as part:
                    _write_behind(part, _filled(source.read(name), one, strings, header, rounded))
            elif name != STRINGS:
                target.writestr(name, source.read(name))
        with target.open(STRINGS, "w") as part:
            _write_behind(part, strings.xml())


def _sheets(delivery: Delivery, listings: list[Listing]) -> Iterator[WorkbookSheet]:
    columns = []
    for listing in listings:
        rows, about = _listed(delivery, listing)
        if rows.is_empty() and not listing.abridgement(delivery):
            continue
        described = [(listing.title, name, listing.describe(name)) for name in rows.columns]
        first = rows.head(MOST_PICTURES)
        if pictures := listing.pictures(delivery, first, PICTURE_SIZE) if listing.pictures else ():
            rows = rows.select(pl.nth(0), pl.lit(None, pl.String).alias(PICTURE), *rows.columns[1:])
            drawn = f"Drawn without its salt, for the first {MOST_PICTURES} rows."
            described.insert(1, (listing.title, PICTURE, drawn))
        columns += described
        first, *further = rows.iter_slices(MOST_ROWS) if rows.height else [rows]
        yield WorkbookSheet(listing.title, about, first, pictures)
        for number, part in enumerate(further, start=2):
            yield WorkbookSheet(f"{listing.title} ({number})", "Continued.", part)
    schema = dict.fromkeys(["sheet", "column", "description"], pl.String)
    yield WorkbookSheet(
        "Columns", "What each column means.", pl.DataFrame(columns, schema, orient="row")
    )


def _listed(delivery: Delivery, listing: Listing) -> tuple[pl.DataFrame, str]:
    """Its rows, and what the summary sheet says of them."""
    if not (short := listing.abridgement(delivery)):
        return listing.rows(delivery), listing.description
    source = listing.sources[0]
    rows = listing.rows(delivery.with_tables(**{source: delivery.rows(source).filter(short.keep)}))
    about = f"Too large for Excel, so only {short.kept}. {where_the_rest_is(delivery, listing)}"
    return rows, f"{listing.description} {about}"


def _is_rounded(column: pl.Series) -> bool:
    if not (column.dtype.is_float() and is_figure(column)) or column.name in ("value", "signal"):
        return False
    return column.name in AROUND_ONE or not column.abs().is_between(0, 0.01, closed="none").any()


def _lay_out(worksheet: Any, rows: pl.DataFrame, header: Any, rounded: Any) -> None:
    worksheet.freeze_panes(1, 1)
    worksheet.autofilter(0, 0, rows.height, rows.width - 1)
    worksheet.repeat_rows(0)
    # XlsxWriter keeps only the formats that it sees used; this row is replaced later.
    worksheet.write_blank(0, 0, None, header)
    for index, column in enumerate(rows):
        longest: Any = column.str.len_bytes().max() if column.dtype == pl.String else 9
        width = max(len(column.name) + 4, min((longest or 0) + 2, 70))
        worksheet.set_column(index, index, width, rounded if _is_rounded(column) else None)


def _place_pictures(worksheet: Any, pictures: Sequence[bytes | None]) -> None:
    if pictures:
        worksheet.set_column_pixels(1, 1, PICTURE_CELL[0])
    placing = {"x_offset": 4, "y_offset": 4, "object_position": 1, "description": "Structure"}
    placing |= {"x_scale": PICTURE_SCALE, "y_scale": PICTURE_SCALE}
    for row, png in enumerate(pictures, start=1):
        worksheet.set_row_pixels(row, PICTURE_CELL[1])
        if png:
            worksheet.insert_image(row, 1, "structure.png", {"image_data": BytesIO(png), **placing})


def _filled(
    xml: bytes, sheet: WorkbookSheet, strings: SharedStrings, header: Any, rounded: Any
) -> Iterator[bytes]:
    rows, n_tall = sheet.rows, len(sheet.pictures)
    before, after = re.split(rb"<sheetData>.*</sheetData>", xml)
    extent = f'<dimension ref="A1:{xl_rowcol_to_cell(rows.height, rows.width - 1)}"/>'
    yield re.sub(rb"<dimension [^>]*>", extent.encode(), before) + b"<sheetData>"
    names = pl.DataFrame([rows.columns], orient="row")
    yield from row_xml(names, [header.xf_index] * rows.width, strings, first_row=1)
    styles = [rounded.xf_index if _is_rounded(column) else 0 for column in rows]
    height = PICTURE_CELL[1] * POINTS_A_PIXEL
    yield from row_xml(rows.head(n_tall), styles, strings, first_row=2, height=height)
    yield from row_xml(rows.slice(n_tall), styles, strings, first_row=2 + n_tall)
    yield b"</sheetData>" + after


def _write_behind(part: IO[bytes], chunks: Iterator[bytes]) -> None:
    """Compresses each chunk while the next is made."""
    # zipfile has no option for another compressor, and zlib would take as long as all the rest.
    vars(part)["_compressor"] = isal_zlib.compressobj(1, wbits=-isal_zlib.MAX_WBITS)
    with ThreadPoolExecutor(1) as compressor:
        written = compressor.submit(part.write, next(chunks))
        for chunk in chunks:
            written.result()
            written = compressor.submit(part.write, chunk)
        written.result()
