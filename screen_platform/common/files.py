"""Write a file so that a reader sees the old one or the new."""

import errno
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

PAUSES_S = (0.05, 0.1, 0.2, 0.4, 0.8)
"""Between attempts: long enough for a virus scanner or a short query to close the file."""
WAITING = ".waiting-"


class FileInUseError(OSError):
    """On an SMB share, a file cannot be replaced while any program has it open."""


@contextmanager
def replacing(path: Path, *, may_wait: bool = False) -> Iterator[Path]:
    """A draft to write, which then takes the file's place at once: a reader sees old or new.

    If the file is in use, a draft that `may_wait` is kept for `stop_waiting`, and any other raises
    FileInUseError. Hold a lock on the file.
    """
    with draft_of(path) as draft:
        yield draft
        flush(draft)
        if may_wait:
            put_in_place(draft, waiting_version(path))
            stop_waiting(path, PAUSES_S)
        else:
            put_in_place(draft, path)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Its name is fixed, so that killed runs leave no pile behind."""
    draft = _beside(path, ".draft-")
    draft.unlink(missing_ok=True)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def flush(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


def put_in_place(draft: Path, path: Path, pauses: Sequence[float] = PAUSES_S) -> None:
    for pause in pauses:
        with suppress(FileInUseError), unless_in_use(path):
            draft.replace(path)
            return
        time.sleep(pause)
    with unless_in_use(path):
        draft.replace(path)


@contextmanager
def unless_in_use(path: Path) -> Iterator[None]:
    """Around replacing or deleting it, in a folder that is known to be writable."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EBUSY):
            raise
        message = f"{path} is open in another program. Close it there, and try again"
        raise FileInUseError(message) from error


def waiting_version(path: Path) -> Path:
    return _beside(path, WAITING)


def stop_waiting(path: Path, pauses: Sequence[float] = ()) -> None:
    """Puts the waiting version in place, if there is one and the file is free. Needs no lock."""
    with suppress(FileNotFoundError, FileInUseError):
        put_in_place(waiting_version(path), path, pauses)


def discard(path: Path) -> None:
    """Deletes the file, and any version of it that waits."""
    with unless_in_use(path):
        path.unlink(missing_ok=True)
    waiting_version(path).unlink(missing_ok=True)


def _beside(path: Path, prefix: str) -> Path:
    return path.with_name(f"{prefix}{crc32(os.fsencode(path.name)):x}{path.suffix}")
