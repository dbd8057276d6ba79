"""A facility's own formats. The environment names them: a screen's folder never brings code."""

import os
import runpy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from screen_platform.common.problems import InputError, Problem
from screen_platform.readers.instruments.interface import Addition, Format, Read
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.unread import Skipped

VARIABLE = "SCREEN_PLATFORM_FORMATS"


def plugin_files() -> list[Path]:
    """The Python files that the variable lists, and those in the folders that it lists."""
    places = [Path(place) for place in os.environ.get(VARIABLE, "").split(os.pathsep) if place]
    return [
        file
        for place in places
        for file in (sorted(place.glob("[!_.]*.py")) if place.is_dir() else [place])
    ]


def facility_formats() -> list[Format]:
    return [_load(file) for file in plugin_files()]


def _load(file: Path) -> Format:
    try:
        found = runpy.run_path(str(file)).get("FORMAT")
    except Exception as error:
        message = (
            f"this format cannot be loaded ({error!r}). Correct it, or take it off {VARIABLE}."
        )
        raise InputError(Problem(message, str(file))) from None
    if not isinstance(found, Format):
        message = f"it defines no FORMAT = Format(...). Add one, or take it off {VARIABLE}."
        raise InputError(Problem(message, str(file)))

    def read(sheet: Sheet) -> Iterator[Read | Addition | Skipped | Problem]:
        """A fault in a facility's reader costs that file, and not the screen."""
        try:
            for item in found.read(sheet):
                if isinstance(item, Read):
                    columns = (item.wells, item.values, item.lines, *item.described.values())
                    if len(set(map(len, columns))) > 1:
                        raise ValueError("wells, values and lines differ in length")
                    item = replace(item, values=[str(value) for value in item.values])
                yield item
        except InputError:
            raise
        except Exception as error:
            message = f"the {found.name} reader failed ({error!r}). Check the file, or {file}."
            raise InputError(Problem(message, sheet.file)) from None

    return replace(found, read=read)
