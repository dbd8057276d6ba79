"""One folder per screen: a Parquet file per table, and a state file that names them.

Table files are never overwritten, so replacing the state file commits a whole run at once.
Each has its checksum in its name.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, TypeVar

import polars as pl
from filelock import FileLock
from isal.isal_zlib import crc32
from pydantic import BaseModel, ValidationError

from screen_platform.analysis.compact import compacted
from screen_platform.common.files import draft_of, flush, put_in_place, replacing
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.stamps import until_changed
from screen_platform.warehouse.home import Home

T = TypeVar("T")
WHOLE_SCREEN = ""
"""The partition of an asset that is not partitioned by plate."""
ROW_GROUP = 122_880
"""DuckDB's own, so that it can write each as it is read."""
ROW_GROUP_OF_LISTS = 2048
"""A row group is held whole by its writer and its reader, and a profile has hundreds of values."""
LARGE_FILE = 4_000_000
"""Bytes. A larger one is read in `PASSES`, as its empty columns are full-sized until compacted."""
PASSES = 8


class Entry(BaseModel):
    """How one partition of an asset came about."""

    fingerprint: str
    computed_at: datetime
    run_id: str
    rows: int = 0
    content: str | None = None
    failure: str | None = None


class ScreenState(BaseModel):
    folder: str
    files: dict[str, str] = {}
    """By table."""
    entries: dict[str, dict[str, Entry]] = {}
    plates: list[str] = []
    headlines: dict[str, str] = {}
    input_fingerprint: str | None = None
    input_stamp: str | None = None
    checksums: dict[str, str] = {}
    changed_files: list[str] = []
    """Input that was seen to differ from the last run's, and that no run has taken in."""
    is_archived: bool = False
    archive_lacks: str | None = None
    """The change for which the archived results are marked as out of date."""
    is_complete: bool = False
    """Every asset reflects `input_fingerprint`."""


class ScreenStore:
    def __init__(self, home: Home, screen: str) -> None:
        self.home, self.screen = home, screen
        self.path = home.store / "screens" / screen
        self.state_file = self.path / "state.json"
        self.cache = self.path / "cache"
        """What was read from large files. It can always be deleted."""

    @contextmanager
    def locked(self, timeout: float = -1) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / "lock", timeout=timeout):
            yield

    def decision_lock(self) -> FileLock:
        """Of its own, so that deciding need not wait for a run."""
        self.path.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path / "decisions.lock")

    def followed_assets(self) -> str:
        """The stamp of the facility's assets when they last ran, all of them, on these results."""
        path = self.path / "followed"
        return path.read_text() if path.exists() else ""

    def note_followed_assets(self, stamp: str | None) -> None:
        (self.path / "followed").write_text(stamp or "")

    def state(self) -> ScreenState | None:
        try:
            return ScreenState.model_validate_json(self.state_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return self._state_from_files()

    def _state_from_files(self) -> ScreenState | None:
        """Without its state file a screen keeps its tables, and is computed anew on its next
        run."""
        paths = sorted(self.path.glob("[!.]*.parquet"), key=lambda path: path.stat().st_mtime_ns)
        files = {
            path.name.partition("-")[0]: path.name for path in paths if self.is_whole(path.name)
        }
        state = ScreenState(folder="", files=files)
        runs = self.read(state, "runs")
        return (
            None
            if runs is None or runs.is_empty()
            else state.model_copy(update={"folder": runs["folder"][-1]})
        )

    def folder(self) -> Path:
        """Where the screen's input is. One in the home's screens folder needs no first run."""
        state = self.state()
        # A relative path is inside the home, which may have been moved.
        return self.home.root / state.folder if state else self.home.screens / self.screen

    def claim(self, folder: Path) -> ScreenState:
        """Ties the name to this folder, unless another screen that still exists has it."""
        state, known = self.state(), self.folder()
        if known.resolve() != folder.resolve() and (known / "screen.yaml").exists():
            message = (
                f"this home already has a screen called {self.screen}, from {known}. "
                "Rename one of the folders, or use another home."
            )
            raise InputError(Problem(message, str(folder)))
        is_inside = folder.is_relative_to(self.home.root)
        place = str(folder.relative_to(self.home.root) if is_inside else folder)
        if state is None or state.folder != place:
            state = (
                state.model_copy(update={"folder": place}) if state else ScreenState(folder=place)
            )
            self.commit(state)
        return state

    def read(self, state: ScreenState, table: str) -> pl.DataFrame | None:
        """As it was written."""
        if table not in state.files:
            return None
        with self._intact(state.files[table]) as file:
            return _read_parquet(file)

    def table(self, state: ScreenState, name: str, kept_as: str | None = None) -> pl.DataFrame:
        """In today's columns, whichever version stored it. One that was not stored has no rows."""
        # Not at the top: a run that has nothing to do needs no schema, and pandera loads slowly.
        from screen_platform.tables import TABLES
        from screen_platform.tables.columns import empty
        from screen_platform.tables.earlier import in_current_form

        rows = self.read(state, kept_as or name)
        return empty(TABLES[name]) if rows is None else in_current_form(name, rows)

    def columns(self, state: ScreenState, name: str, wanted: Sequence[str]) -> pl.DataFrame:
        """Some of `table`, for which the rest need not be read."""
        from screen_platform.tables.earlier import has_current_form

        if name in state.files:
            with self._intact(state.files[name]) as file:
                if has_current_form(name, pl.Schema(pl.read_parquet_schema(file))):
                    file.seek(0)
                    return pl.read_parquet(file, columns=list(wanted)).select(wanted)
        return self.table(state, name).select(wanted)

    @contextmanager
    def _intact(self, name: str) -> Iterator[BinaryIO]:
        with self._opened(name) as file:
            if file is None:
                message = "the file is damaged or gone. Run the screen again, which repairs it."
                raise InputError(Problem(message, str(self.path / name)))
            yield file

    def is_whole(self, name: str) -> bool:
        with self._opened(name) as file:
            return file is not None

    @contextmanager
    def _opened(self, name: str) -> Iterator[BinaryIO | None]:
        """None if it is gone, or does not match its checksum."""
        if not (self.path / name).exists():
            yield None
            return
        with (self.path / name).open("rb", buffering=0) as file:
            yield file if name.endswith(_file_ending(file)) else None

    def write(self, table: str, rows: pl.DataFrame) -> str:
        """Returns the file's name, for the state."""
        with draft_of(self.path / f"{table}.parquet") as draft:
            with draft.open("w+b", buffering=0) as file:
                _write_parquet(rows, file)
                name = table + _file_ending(file)
            flush(draft)
            put_in_place(draft, self.path / name)
        return name

    def delete(self) -> None:
        with publishing_lock(self.home):
            # Renamed first, so that a kill leaves the screen whole or gone.
            removed = self.home.store / "removed"
            shutil.rmtree(removed, ignore_errors=True)
            shutil.rmtree(self.path.rename(removed))

    def commit(self, state: ScreenState) -> None:
        with publishing_lock(self.home):
            with replacing(self.state_file) as draft:
                draft.write_text(state.model_dump_json())
            for path in self.path.glob("*.parquet"):
                if path.name not in state.files.values():
                    path.unlink()


def until_committed(read: Callable[[ScreenStore], T]) -> Callable[[ScreenStore], T]:
    """`read`, called again only once the screen's state has changed."""
    of_file = until_changed(lambda file: read(ScreenStore(Home(file.parents[3]), file.parent.name)))
    return lambda store: of_file(store.state_file)


def _read_parquet(file: BinaryIO) -> pl.DataFrame:
    if os.fstat(file.fileno()).st_size < LARGE_FILE:
        return pl.read_parquet(file)
    columns, parts = range(len(pl.read_parquet_schema(file))), []
    step = -(-len(columns) // PASSES)
    for start in columns[::step]:
        file.seek(0)
        parts.append(compacted(pl.read_parquet(file, columns=list(columns[start : start + step]))))
    return pl.concat(parts, how="horizontal")


def _write_parquet(rows: pl.DataFrame, file: BinaryIO) -> None:
    group = ROW_GROUP_OF_LISTS if any(dtype.is_nested() for dtype in rows.dtypes) else ROW_GROUP
    try:
        rows.write_parquet(file, compression_level=1, statistics=False, row_group_size=group)
    except pl.exceptions.ComputeError as error:
        # This is how Polars reports a full disk.
        raise OSError(f"{file.name} could not be written ({error})") from error


def _file_ending(file: BinaryIO) -> str:
    """Leaves the file at its start."""
    size = checksum = file.seek(0)
    while block := file.read(2**20):
        size, checksum = size + len(block), crc32(block, checksum)
    file.seek(0)
    return f"-{size:x}-{checksum:08x}.parquet"


def publishing_lock(home: Home) -> FileLock:
    """Held while any screen's files are swapped or read into the warehouse."""
    return FileLock(home.store / "publishing.lock")


def stored_screens(home: Home) -> list[ScreenStore]:
    folders = sorted((home.store / "screens").glob("*/"))
    return [
        ScreenStore(home, f.name)
        for f in folders
        if (f / "state.json").exists() or any(f.glob("runs-*"))
    ]


def known_screens(home: Home) -> list[ScreenStore]:
    """Those that were run, and those in the home's screens folder."""
    dropped = [path.parent.name for path in home.screens.glob("*/screen.yaml")]
    names = {store.screen for store in stored_screens(home)} | {
        n for n in dropped if not n.startswith(".")
    }
    return [ScreenStore(home, name) for name in sorted(names)]
