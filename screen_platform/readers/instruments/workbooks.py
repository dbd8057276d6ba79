"""The sheets of one export: some hold values, some show them again, and some hold none."""

import re
from collections.abc import Callable, Sequence

from screen_platform.common.problems import Problem
from screen_platform.readers.instruments import Export, Read
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.unread import account_for


def read_workbook(sheets: Sequence[Sheet], read: Callable[[Sheet], Export | None]) -> list[Export]:
    """An export for each sheet that adds values. The first has the notes on the other sheets."""
    found = [read(sheet) for sheet in sheets]
    exports = list(filter(None, found))
    if not exports or len(sheets) == 1:
        return exports
    kept: list[Export] = []
    # Of two views, the one with times and then the fuller one is kept.
    for export in sorted(exports, key=_fullness, reverse=True):
        if original := next((other for other in kept if _shows_again(export, other)), None):
            _note_view(export, original)
        else:
            # Sheets that repeat the names of reads in the same layout were pasted together.
            for other in () if export.sheets_are_plates else kept:
                if _names(export) & _names(other):
                    export.sheets_are_plates = other.sheets_are_plates = True
            kept.append(export)
    exports = [export for export in exports if any(export is other for other in kept)]
    for sheet in (sheet for sheet, export in zip(sheets, found, strict=True) if not export):
        notes = account_for(sheet, [])
        exports[0].notes += notes
        exports[0].other_sheets += [] if notes else [f"sheet {sheet.title}, which has no values"]
    return exports


def _measured(export: Export) -> list[Read]:
    return [read for read in export.reads if not read.is_calculated]


def _fullness(export: Export) -> tuple[bool, int]:
    return any(read.time_h is not None for read in export.reads), len(_measured(export))


def _names(export: Export) -> set[tuple[str, str]]:
    return {(read.plate, read.readout) for read in _measured(export)}


def _values(export: Export) -> set[tuple[str, ...]]:
    return {(read.plate, *sorted(filter(None, read.values))) for read in _measured(export)}


def _shows_again(view: Export, original: Export) -> bool:
    """Equal values in the same layout are no view, but a sheet that was copied by mistake."""
    if view.format != original.format or not _measured(view):
        return False
    is_alike = _spacing(view.reads[0]) == _spacing(original.reads[0])
    if view.sheets_are_plates:
        # The reads of a plate with a barcode are matched one by one, later on.
        is_unnamed = re.fullmatch(r"(Plate \d+)?", view.reads[0].plate)
        return bool(is_unnamed) and not is_alike and _values(view) <= _values(original)
    return not is_alike and (_names(view) <= _names(original) or _values(view) <= _values(original))


def _spacing(read: Read) -> int:
    """A grid, a list and a line of wells take different numbers of lines."""
    return read.lines[-1] - read.lines[0]


def _note_view(view: Export, original: Export) -> None:
    if _values(view) <= _values(original):
        original.other_sheets.append(
            f"sheet {view.sheet.title}, which shows {original.sheet.title} again"
        )
    else:
        message = (
            f"not read: it shows the reads of sheet {original.sheet.title} again, but with other "
            "values. To use it instead, name it under sheet: in screen.yaml."
        )
        original.notes.append(Problem(message, view.sheet.file, severity="warning"))
