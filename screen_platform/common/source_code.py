"""Which of the package's files and which libraries some modules use, read off their imports.

Nothing is imported or parsed: one pattern finds the import statements, also inside functions.
"""

import hashlib
import os
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import filter as matching
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
SQL_MODELS = PACKAGE.parent / "dbt_like_sql"
SUFFIXES = (".py", ".sql", ".html", ".js", ".css", ".jinja")
IMPORT = re.compile(r"\n *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))")
NAME, NO_NAME = re.compile(r"\w+"), re.compile(r"#.*| as \w+")
SETTINGS = "screen_platform/settings/__init__.py"
TABLES = "screen_platform/tables/__init__.py"

LIBRARIES = {
    "charset_normalizer": ["charset-normalizer"],
    "dagster": ["dagster"],
    "duckdb": ["duckdb"],
    "fastcluster": ["fastcluster"],
    "jinja2": ["jinja2"],
    "numba": ["numba", "llvmlite", "scipy"],
    "numpy": ["numpy"],
    "pandera": ["pandera"],
    "plotly": ["plotly"],
    "polars": ["polars"],
    "pydantic": ["pydantic"],
    "pyhmmer": ["pyhmmer"],
    "python_calamine": ["python-calamine"],
    "rdkit": ["rdkit"],
    "scipy": ["scipy"],
    "sklearn": ["scikit-learn", "scipy"],
    "xlsxwriter": ["xlsxwriter"],
}
"""Those that bear on what we make, by import name: each one's distribution and what it runs on."""


class SourceCode:
    """`files` are by path, such as screen_platform/graph.py."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self._imports = cache(self._read_imports)
        self._needs = cache(self._read_needs)
        self.digest = cache(self._digest)

    def used_by(self, *patterns: str) -> tuple[set[str], set[str]]:
        """The files that match, with all that they import; and the outside packages."""
        waiting = [
            path
            for pattern in patterns
            for path in ([pattern] if pattern in self.files else matching(self.files, pattern))
        ]
        followed: set[str] = set()
        outside: set[str] = set()
        while waiting:
            if (path := waiting.pop()) not in followed:
                followed.add(path)
                files, packages = self._needs(path)
                waiting += files - followed
                outside |= packages
        # Python also runs each package's __init__, but nothing that is defined there is called.
        inits = {
            f"{folder[: slash.end()]}__init__.py"
            for folder in {path[: path.rfind("/") + 1] for path in followed}
            for slash in re.finditer("/", folder)
        }
        return followed | inits & self.files.keys(), outside - {PACKAGE.name}

    def _read_needs(self, path: str) -> tuple[set[str], set[str]]:
        """The files and the packages that one file imports itself."""
        imports = self._imports(path)
        files = {file for module, names in imports for file in self._providers(module, names)}
        return files, {module.partition(".")[0] for module, _ in imports}

    def _digest(self, *patterns: str) -> str:
        files, outside = self.used_by(*patterns)
        libraries = {name for package in outside for name in LIBRARIES.get(package, ())}
        versions = [library_versions().get(name) for name in ("python", *sorted(libraries))]
        checksum = hashlib.sha256(repr(versions).encode())
        for path in sorted(files):
            checksum.update(self.files[path])
        return checksum.hexdigest()

    def _read_imports(self, path: str) -> list[tuple[str, set[str]]]:
        source = f"\n{self.files[path].decode()}" if path.endswith(".py") else ""
        # Most of a file follows its last import, and the pattern is slow to find nothing there.
        last = source.rfind("import ")
        end = source.find("\n", max(source.find(")", last), last))
        return [
            (module or plain, set(NAME.findall(NO_NAME.sub("", names))))
            for module, names, plain in IMPORT.findall(source[:end] if end > 0 else source)
        ]

    def _providers(self, module: str, names: set[str]) -> Iterator[str]:
        """The files behind one import statement."""
        if (path := self.path_of(module)) is None:
            return
        inside = names if path.endswith("/__init__.py") else ()
        submodules = {name: found for name in inside if (found := self.path_of(f"{module}.{name}"))}
        yield from submodules.values()
        if path == SETTINGS:
            # It gathers every feature's keys. Whoever reads some names their modules.
            for source, offered in self._imports(path):
                if offered & names:
                    yield from self._providers(source, offered & names)
        elif not names or names - submodules.keys():
            yield path
        if path == TABLES and "TABLES" in names:
            yield from matching(self.files, "screen_platform/tables/*.py")

    def path_of(self, module: str) -> str | None:
        stem = module.replace(".", "/")
        return next((p for p in (f"{stem}.py", f"{stem}/__init__.py") if p in self.files), None)


def installed_files() -> Iterator[tuple[str, str]]:
    """Each as `SourceCode` names it, and its place on the disk."""
    for top in (PACKAGE, SQL_MODELS):
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name != "__pycache__"]
            place = Path(folder).relative_to(top.parent).as_posix()
            yield from ((f"{place}/{n}", f"{folder}/{n}") for n in names if n.endswith(SUFFIXES))


@cache
def installed_code() -> SourceCode:
    return SourceCode({name: Path(file).read_bytes() for name, file in sorted(installed_files())})


@cache
def library_versions() -> dict[str, str]:
    """Of those that are installed: some are extras."""
    versions = {"python": platform.python_version()}
    for name in sorted({name for names in LIBRARIES.values() for name in names}, key=str.lower):
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            continue
    return versions


def paths_of(modules: Iterable[str]) -> list[str]:
    return [path for module in modules if (path := installed_code().path_of(module))]
