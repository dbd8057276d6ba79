"""Tell that a file has changed without opening it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def file_stamp(path: Path) -> str | None:
    """With the inode's change time, which a copy that keeps dates cannot set back."""
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def until_changed(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """`read`, called again only once the file has changed. Do not alter what it returns."""
    remembered = lru_cache(maxsize=4096)(lambda path, _stamp: read(path))
    return lambda path: remembered(path, file_stamp(path))
