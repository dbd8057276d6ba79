"""The stamp of a screen's input, for a watcher that asks every few seconds."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

from screen_platform.common.stamps import CLOCK_TICK_S, changed_at, file_stamp
from screen_platform.screen.files.inventory import WITHOUT_PLATES
from screen_platform.screen.provenance import input_stamp, list_input

TRUSTED_S = (20, 60)
"""How long a listing serves, for a change in a folder that held no input. The range spreads the
work of many screens over the ticks."""


@dataclass(frozen=True)
class WatchedInput:
    stamp: str
    watched: dict[Path, str | None]
    """The files, and the folders in which a new one would appear, with their stamps."""
    expires_at: float

    def holds(self) -> bool:
        return time.monotonic() < self.expires_at and all(
            file_stamp(path) == stamp for path, stamp in self.watched.items()
        )


_listings: dict[Path, WatchedInput] = {}


def watched_stamp(folder: Path) -> str:
    """As `input_stamp`, which lists the folder only if a file or folder in it has changed."""
    if (known := _listings.pop(folder, None)) and known.holds():
        _listings[folder] = known
        return known.stamp
    began_at, (files, problems) = time.time(), list_input(folder)
    stamp = input_stamp(folder, (files, problems))
    paths = {file.path for file in files}
    folders = {path.parent for path in paths}
    # A dated folder of exports gets a neighbour, which is empty at first.
    folders |= {place.parent for place in folders - {folder}}
    folders |= {*folder.glob("*/"), *folder.glob("*/*/")}
    watched = {path: file_stamp(path) for path in paths | folders}
    latest = max(map(changed_at, filter(None, watched.values())), default=began_at)
    has_data = any(file.kind in ("raw", *WITHOUT_PLATES) for file in files)
    if has_data and latest < began_at - CLOCK_TICK_S:
        _listings[folder] = WatchedInput(
            stamp, watched, time.monotonic() + random.uniform(*TRUSTED_S)
        )
    return stamp
