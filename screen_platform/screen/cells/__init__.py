"""Per-cell exports and ready profiles among the raw files, reduced to wells as they are read."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.plate_list import PlateList
from screen_platform.settings import Settings

if TYPE_CHECKING:
    from screen_platform.screen.cells.readings import ImagedWells
    from screen_platform.screen.plates import LoadOptions

SIGNATURES = (b"SQLite", b"PAR1", b"\x1f\x8b")
# One pattern each, as a literal start is found many times faster than any of several.
HEADINGS = [
    re.compile(pattern)
    for pattern in (
        rb"object.?(n(o\b|umber)|id)",
        rb"image.?(number|id)",
        rb"cell(.id|: assigned)",
        *(
            name + rb'(.?(id|index|no|number))? *[",;\t\r\n]'
            for name in (b"field", b"site", b"fov")
        ),
    )
]
COMPARTMENTS = [re.compile(name + rb"_[A-Z]") for name in (b"Cells", b"Nuclei", b"Cytoplasm")]


def read_cells(
    files: list[InputFile],
    settled: list[InputFile],
    settings: Settings,
    plate_list: PlateList,
    known: Collection[str],
    findings: Findings,
    options: "LoadOptions",
) -> "ImagedWells | None":
    """None if there are no such files, which a screen of well values sees at a glance.

    `settled` leaves out the files that are still arriving, and copies.
    """
    if not (settings.asks_for_imaging or any(map(_shows_signs, files))):
        return None
    from screen_platform.screen.cells.loading import load_exports, locate_exports

    exports = list(locate_exports(files, settings, plate_list, known))
    paths, arriving = {file.path for file in settled}, set(options.arriving)
    cache, executor = options.cache, options.executor
    return load_exports(exports, paths, arriving, settings, known, findings, cache, executor)


def _shows_signs(file: InputFile) -> bool:
    with suppress(OSError), file.path.open("rb") as content:
        start = content.read(2048).replace(b"\0", b"")
        lower = start.lower()
        return (
            start.startswith(SIGNATURES)
            or any(sign.search(lower) for sign in HEADINGS)
            or any(sign.search(start) for sign in COMPARTMENTS)
        )
    return False
