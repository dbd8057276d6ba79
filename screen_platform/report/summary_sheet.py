"""The workbook's first sheet: verdict, contents, methods and record."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Tile
from screen_platform.report.record import run_facts, settings_text
from screen_platform.report.summary import Summary

INK, RED = "#17313B", "#B3261E"
TEXT_WIDTH = 120
WRAPPED = {"text_wrap": True, "valign": "top"}
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 18, "font_color": INK},
    "heading": {"bold": True, "font_size": 13, "font_color": INK, "bottom": 1},
    "banner": {"bold": True, "font_size": 13, "font_color": "#FFFFFF", "bg_color": RED} | WRAPPED,
    "pass": {"bold": True, "bg_color": "#E2F3E8"} | WRAPPED,
    "warn": {"bold": True, "bg_color": "#FCF0D3"} | WRAPPED,
    "fail": {"bold": True, "bg_color": "#FBE3E0"} | WRAPPED,
    "text": WRAPPED,
    "code": {"font_name": "Consolas", "font_size": 10},
}
FINDING_LABELS = {"fail": "Attention", "warn": "Caution", "info": "Note"}
Line = tuple[str, str, str]
"""Style, label and text."""


def write_summary_sheet(
    book: Any, delivery: Delivery, summary: Summary, contents: Sequence[tuple[str, str]]
) -> None:
    sheet = book.add_worksheet("Summary")
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 24)
    sheet.set_column(1, 1, TEXT_WIDTH)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    formats = {name: book.add_format(style) for name, style in STYLES.items()}
    for row, (style, *texts) in enumerate(_lines(delivery, summary, contents)):
        for column, text in enumerate(texts):
            # XlsxWriter would take text between <r> and </r> for its own markup.
            sheet.write_string(row, column, text + " " * text.endswith("</r>"), formats[style])
        size = STYLES[style].get("font_size", 11)
        lines = ceil(len(texts[1]) * size / 11 / TEXT_WIDTH) if style != "code" else 1
        sheet.set_row(row, min(409, max(1, lines) * size * 1.35 + 3))


def _lines(
    delivery: Delivery, summary: Summary, contents: Sequence[tuple[str, str]]
) -> Iterator[Line]:
    if delivery.outdated_because is not None:
        stale = "These results are from an earlier input. Do not rely on them."
        yield "banner", "OUT OF DATE", f"{stale} {delivery.outdated_because}"
    yield "title", "Screen", delivery.screen
    if first := run_facts(delivery).get("Re-analysis of"):
        yield "text", "Re-analysis of", first
    yield summary.tone, "Verdict", summary.headline
    yield from (("text", FINDING_LABELS[found.tone], found.text) for found in summary.findings)
    blanks = "An empty cell is undefined or does not apply; it never means 0. See the note column."
    parts = {
        "Counts": [*map(_tile_line, summary.tiles), *summary.counts],
        "Sheets": [*contents, ("Empty cells", blanks)],
        "Methods": summary.methods,
        "Record": list(run_facts(delivery).items()),
    }
    for title, pairs in parts.items():
        if pairs:
            yield from (("text", "", ""), ("heading", title, ""))
            yield from (("text", label, text) for label, text in pairs)
    yield from (("text", "", ""), ("heading", "Settings", ""))
    yield from (("code", "", line) for line in settings_text(delivery).splitlines())


def _tile_line(tile: Tile) -> tuple[str, str]:
    return tile.label, tile.value if isinstance(tile.value, str) else f"{tile.value:,}"
