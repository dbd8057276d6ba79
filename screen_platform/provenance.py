"""Checksums and versions: what a result was made from."""

import hashlib
import json
import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from screen_platform.problems import InputError
from screen_platform.screen.files import InputFile
from screen_platform.screen.inventory import Lineage, find_files

PACKAGE = Path(__file__).parent
SQL_MODELS = PACKAGE.parent / "dbt_like_sql"
LIBRARIES = ["dagster", "duckdb", "numba", "numpy", "pandera", "polars", "python-calamine", "scipy"]


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:20]


@cache
def code_version() -> str:
    """The release, and a checksum of the code, so that an edited checkout is not taken for it."""
    checksum = hashlib.sha256()
    for folder in (PACKAGE, SQL_MODELS):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".sql", ".html", ".js", ".css", ".jinja"):
                checksum.update(path.read_bytes())
    return f"{version('screen-platform')}+{checksum.hexdigest()[:12]}"


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def software() -> str:
    return digest(code_version(), library_versions())


@dataclass(frozen=True)
class Inputs:
    """A screen's files as they are now. `fingerprint` changes whenever a result could."""

    files: list[InputFile]
    checksums: list[str | None]
    fingerprint: str
    stamp: str

    @classmethod
    def of(cls, folder: Path) -> "Inputs":
        files, problems = _listing(folder)
        stamp = _stamp(files, problems)
        checksums = [file.checksum() for file in files]
        names = [(file.kind, file.name) for file in files]
        return cls(files, checksums, digest(software(), names, checksums, problems), stamp)


def input_stamp(folder: Path) -> str:
    """Changes when a file is touched. Only screen.yaml is opened."""
    return _stamp(*_listing(folder))


def _listing(folder: Path) -> tuple[list[InputFile], list[str]]:
    try:
        files, problems = find_files(Lineage.of(folder))
    except InputError as error:
        return [], [str(error)]
    return files, [str(problem) for problem in problems]


def _stamp(files: list[InputFile], problems: list[str]) -> str:
    return digest(software(), problems, [(file.name, file_stamp(file.path)) for file in files])


def file_stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"
