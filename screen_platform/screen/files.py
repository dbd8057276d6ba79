"""Which files a screen's settings name."""

import glob
import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from screen_platform.problems import InputError, Problem
from screen_platform.readers.text import TEXT_SUFFIXES, WORKBOOK_SUFFIXES
from screen_platform.screen.settings import Settings, Source
from screen_platform.screen.settings.plates import PlateKeys
from screen_platform.screen.settings_file import FILE_NAME, read_settings

SUFFIXES = {
    *TEXT_SUFFIXES,
    *WORKBOOK_SUFFIXES,
    ".gz",
    ".parquet",
    ".sqlite",
    ".db",
    ".tdd",
    ".platemap",
    ".xml",
}
WITHOUT_PLATES = ("responses", "matrix")
"""The kinds of input that make a screen even if it has no raw files."""


@dataclass(frozen=True)
class InputFile:
    kind: str
    path: Path
    name: str
    """As messages and tables show it: relative to the screen's folder."""
    source: Source

    @cached_property
    def stem(self) -> str:
        return Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem

    def checksum(self) -> str | None:
        """SHA-256, or None for a file that cannot be opened, which reading then reports."""
        try:
            with self.path.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()
        except OSError:
            return None


def find_files(folder: Path, settings: Settings) -> tuple[list[InputFile], list[Problem]]:
    """Every input. Those of another screen have its folder as their source."""
    files, problems = _own_files(folder, settings)
    for other in settings.other_screens:
        place = Path(os.path.normpath(folder / other))
        try:
            theirs, _ = _own_files(place, read_settings(place))
        except InputError as error:
            problems.append(Problem(f"other_screens: {other} cannot be read. {error}", FILE_NAME))
            continue
        source = Source(path=str(place))
        files += [InputFile("other_screens", f.path, f"{other}/{f.name}", source) for f in theirs]
    return files, problems


def _own_files(folder: Path, settings: Settings) -> tuple[list[InputFile], list[Problem]]:
    """Each once. A file that is named as a map or list is not also a raw file."""
    found = {
        folder / FILE_NAME: InputFile(
            "settings", folder / FILE_NAME, FILE_NAME, Source(path=FILE_NAME)
        )
    }
    problems = []
    for kind, source in settings.sources():
        paths = _expand(folder, source.path, is_stated=not is_default(kind, source))
        if paths is None and not is_default(kind, source):
            problems += _absent(folder, kind, source)
        for path, is_named in paths or []:
            name = _shown(path, folder)
            if is_named or kind == "feature_sets" or path.suffix.lower() in SUFFIXES:
                found.setdefault(path, InputFile(kind, path, name, source))
            elif path not in found:
                message = "not read, as it is not a table. If it is one, name it in screen.yaml."
                problems.append(Problem(message, name, severity="warning"))
    if (
        not any(file.kind in WITHOUT_PLATES for file in found.values())
        and settings.raw == PlateKeys().raw
        and _expand(folder, "raw", is_stated=False) is None
    ):
        problems += _absent(folder, "raw", settings.raw[0])
    return list(found.values()), problems


def is_default(kind: str, source: Source) -> bool:
    return kind in PlateKeys.model_fields and source in PlateKeys.model_fields[kind].default


def _absent(folder: Path, kind: str, source: Source) -> list[Problem]:
    """A screen is merely smaller without one raw file, but wrong without its maps or masks."""
    problem = Problem(
        f"{kind}: {source.path} is not there. Correct the path, or restore it.", FILE_NAME
    )
    path = folder / source.path
    if kind == "raw" and path.suffix.lower() in SUFFIXES and path.parent.is_dir():
        return [problem]
    raise InputError(problem)


def _expand(folder: Path, pattern: str, is_stated: bool) -> list[tuple[Path, bool]] | None:
    """Files, and whether each was named rather than met in a folder. None if the place is
    absent."""
    target = Path(os.path.normpath(folder / os.path.expanduser(pattern)))  # noqa: PTH111
    if target.exists():
        matches = [target]
    elif is_stated:
        fixed_part = re.split(r"[*?\[]", pattern)[0]
        if fixed_part == pattern or not (folder / fixed_part.rpartition("/")[0]).is_dir():
            return None
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        matches = [Path(os.path.normpath(folder / n)) for n in sorted(names, key=natural_order)]
    else:
        # A default such as decisions.csv is also found as Decisions.xlsx.
        matches = [
            path
            for path in sorted(folder.iterdir())
            if path.stem.lower() == target.stem and path.suffix.lower() in {*SUFFIXES, ""}
        ]
        if not matches:
            return None
    return [
        file
        for match in matches
        if not _is_hidden(match.name) or match == target
        for file in (_walk(match) if match.is_dir() else [(match, True)])
    ]


def _walk(directory: Path) -> list[tuple[Path, bool]]:
    paths = []
    for parent, folders, names in os.walk(directory):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        paths += [Path(parent, name) for name in names if not _is_hidden(name)]
    return [(path, False) for path in sorted(paths, key=lambda path: natural_order(str(path)))]


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")


def _shown(path: Path, folder: Path) -> str:
    name = str(path).removeprefix(f"{folder}{os.sep}")
    return name.encode(errors="replace").decode()


def natural_order(text: str) -> list[tuple[int, str]]:
    """Sorts P2 before P10."""
    parts = re.split(r"([0-9]+)", text)
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]
