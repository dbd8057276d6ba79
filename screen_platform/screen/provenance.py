"""Checksums and versions: what a result was made from."""

import hashlib
import json
import site
import time
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from inspect import get_annotations
from pathlib import Path
from typing import Any

from screen_platform.common.problems import InputError
from screen_platform.common.source_code import (
    installed_code,
    installed_files,
    library_versions,
    paths_of,
)
from screen_platform.common.stamps import changed_at, file_stamp
from screen_platform.readers.instruments.plugins import plugin_files
from screen_platform.screen.arrivals import held_open
from screen_platform.screen.files.inventory import Lineage, find_files
from screen_platform.screen.files.paths import InputFile
from screen_platform.settings import Settings
from screen_platform.settings.file import FILE_NAME

LARGE_BYTES = 4 * 2**20
WORTH_SENDING_BYTES = 2**30


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:20]


@cache
def code_version() -> str:
    """The release, and a checksum of the code, so that an edited checkout is not taken for it."""
    checksum = hashlib.sha256()
    for content in (*installed_code().files.values(), *_plugins()):
        checksum.update(content)
    return f"{version('screen-platform')}+{checksum.hexdigest()[:12]}"


def _plugins() -> list[bytes]:
    return [path.read_bytes() for path in plugin_files() if path.is_file()]


def software() -> str:
    """All of it. A change calls for a run, which then finds what it touches."""
    return digest(code_version(), library_versions())


def software_stamp() -> list[str | None]:
    """Changes when a file of ours or a plug-in is edited, or a package is installed or removed."""
    ours = sorted(file for _, file in installed_files())
    paths: list[str | Path] = [*ours, *plugin_files(), *site.getsitepackages()]
    return [file_stamp(Path(path)) for path in paths]


def code_behind(modules: Iterable[str], setting_keys: Collection[str]) -> str:
    """A digest of what these modules and settings use: files of ours, and libraries."""
    # Not at the top: a run that has nothing to do needs no schema, and pandera loads slowly.
    from screen_platform.tables import reserved_names

    paths = paths_of([*modules, *settings_modules(setting_keys)])
    # Users' columns are renamed so as to miss those of any feature's tables.
    return digest(installed_code().digest(*sorted(set(paths))), sorted(reserved_names()))


def settings_modules(keys: Collection[str]) -> list[str]:
    """Those that declare these keys. The one that gathers all keys has only plain values."""
    return [
        part.__module__
        for part in Settings.__mro__[1:]
        if not get_annotations(part).keys().isdisjoint(keys)
    ]


def plugins_digest() -> str:
    return digest(_plugins())


class StillArrivingError(Exception):
    """A file that was read before it had settled has changed."""


@dataclass(frozen=True)
class Inputs:
    """A screen's files as they are now. `fingerprint` changes whenever a result could."""

    files: list[InputFile]
    checksums: list[str | None]
    contents: str
    """A digest of the files alone."""
    stamp: str
    arriving: set[Path]
    """Files that are still being written."""
    remembered: dict[str, str]
    """The checksums of large files, by name and stamp."""
    unsettled: dict[Path, str | None]
    """The stamps of files that were taken on trust, until `settles_at`."""
    settles_at: float

    def confirm(self) -> None:
        """Waits until the files have settled, and raises if any has changed meanwhile."""
        if _changed_by(self.settles_at, self.unsettled):
            raise StillArrivingError

    @property
    def fingerprint(self) -> str:
        return digest(software(), self.contents)

    @classmethod
    def of(
        cls,
        folder: Path,
        remembered: Mapping[str, str],
        settle_s: float = 0,
        workers: Executor | None = None,
        *,
        on_trust: bool = False,
    ) -> "Inputs":
        """Waits until the youngest file is `settle_s` old, to see which go on changing.

        `on_trust` leaves that to `confirm`, so that the files can be analysed meanwhile.
        """
        files, problems = list_input(folder)
        stamps = [file_stamp(file.path) for file in files]
        arriving = held_open(file for file in files if file.kind == "raw") if settle_s else set()
        wait = _time_to_settle(stamps, settle_s)
        settles_at = time.time() + wait
        unsettled = {
            file.path: stamp
            for file, stamp in zip(files, stamps, strict=True)
            if wait and file.path not in arriving
        }
        if not on_trust:
            arriving, unsettled = arriving | _changed_by(settles_at, unsettled), {}
        keys = list(map(stamped_name, files, stamps))
        known = {key: remembered.get(key) for key in keys}
        unread = {
            key: file
            for file, key in zip(files, keys, strict=True)
            if file.path not in arriving and not known[key]
        }
        is_much = workers and sum(file.size for file in unread.values()) > WORTH_SENDING_BYTES
        each = workers.map if workers and is_much else map
        known |= zip(unread, each(InputFile.checksum, unread.values()), strict=True)
        checksums = [
            None if file.path in arriving or not isinstance(known[key], str) else known[key]
            for file, key in zip(files, keys, strict=True)
        ]
        large = {
            key: c
            for f, key, c in zip(files, keys, checksums, strict=True)
            if c and f.size > LARGE_BYTES
        }
        names = [(file.kind, file.name) for file in files]
        contents = digest(names, checksums, problems)
        # A file that is closed without a further byte must still look new to the watcher.
        stamp = digest(problems, keys, *sorted(arriving))
        return cls(files, checksums, contents, stamp, arriving, large, unsettled, settles_at)


def _changed_by(moment: float, stamps: Mapping[Path, str | None]) -> set[Path]:
    time.sleep(max(moment - time.time(), 0))
    return {path for path, stamp in stamps.items() if file_stamp(path) != stamp}


def stamped_name(file: InputFile, stamp: str | None) -> str:
    return f"{file.name}:{stamp}"


def _time_to_settle(stamps: list[str | None], settle_s: float) -> float:
    latest = max((changed_at(stamp) for stamp in stamps if stamp), default=0)
    return min(max(latest + settle_s - time.time(), 0), settle_s)


def input_stamp(folder: Path, listed: tuple[list[InputFile], list[str]] | None = None) -> str:
    """Changes when a file is touched. No file is opened but a screen.yaml that has changed."""
    files, problems = listed or list_input(folder)
    return digest(problems, [stamped_name(file, file_stamp(file.path)) for file in files])


def list_input(folder: Path) -> tuple[list[InputFile], list[str]]:
    """The files, and what is wrong in finding them."""
    try:
        files, problems = find_files(Lineage.of(folder))
    except InputError as error:
        return [], [str(error), str(file_stamp(folder / FILE_NAME))]
    return files, [str(problem) for problem in problems]
