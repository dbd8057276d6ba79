"""Signs that a file which has stopped changing is only a copy that has paused."""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from screen_platform.common.stamps import changed_at, file_stamp
from screen_platform.readers.text import TEXT_SUFFIXES
from screen_platform.screen.files.inventory import WITHOUT_PLATES
from screen_platform.screen.files.paths import InputFile
from screen_platform.settings.home import HomeSettings

LONGEST_STALL_S = 600
"""A file that has not changed for this long counts, although a program still has it open."""
BLOCK_BYTES = 512
"""Copies proceed in multiples of this."""
SMALL_SHARE = 0.9


def age_of(path: Path) -> float:
    """Seconds since it last changed. A share's clock may be ahead of ours."""
    stamp = file_stamp(path)
    return abs(time.time() - changed_at(stamp)) if stamp else float("inf")


def held_open(files: Iterable[InputFile]) -> set[Path]:
    """Those that a process has open for writing, as far as Linux lets us see."""
    young = {
        str(file.path.resolve()): file.path for file in files if age_of(file.path) < LONGEST_STALL_S
    }
    return {young[target] for target in _being_written() if target in young} if young else set()


def _being_written() -> Iterator[str]:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError), os.scandir(process / "fd") as links:
            for link in links:
                with suppress(OSError):
                    if link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:
                        yield os.readlink(link)  # noqa: PTH115


def has_arrived(files: Sequence[InputFile], settings: HomeSettings, wakes_by: float) -> bool:
    """Whether all have settled, and none of the recent ones may be only the start of itself.

    It sleeps for them to settle, if that is before the time `wakes_by`.
    """
    stamps = [file_stamp(file.path) for file in files]
    rest = min((age_of(file.path) for file in files), default=float("inf"))
    if (wait := settings.settle_seconds - rest) > 0:
        if time.time() + wait > wakes_by:
            return False
        time.sleep(wait)
    usual = median([file.size for file in files if file.kind == "raw"] or [0])
    recent = [file for file in files if age_of(file.path) < settings.pause_seconds]
    return (
        stamps == [file_stamp(file.path) for file in files]
        and all(_looks_whole(file, usual) for file in recent)
        and not held_open(files)
    )


def _looks_whole(file: InputFile, usual_raw_size: float) -> bool:
    # A plate that breaks off is rejected as it is read. Nothing shows that these lack rows.
    if file.kind in WITHOUT_PLATES:
        return False
    is_small = file.kind == "raw" and file.size < SMALL_SHARE * usual_raw_size
    if is_small or file.size % BLOCK_BYTES == 0:
        return False
    return file.path.suffix.lower() not in TEXT_SUFFIXES or _ends_a_line(file.path)


def _ends_a_line(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as content:
        content.seek(-2, os.SEEK_END)
        # The second byte is UTF-16's.
        return content.read().removesuffix(b"\0").endswith((b"\n", b"\r"))
    return False
