"""One folder per screen: a Parquet file per table, and a state file that names them.

Table files are never overwritten, so replacing the state file commits a whole run at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from uuid import uuid4

import polars as pl
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from screen_platform.home import Home, replacing
from screen_platform.problems import InputError, Problem

WHOLE_SCREEN = ""
"""The partition of an asset that is not partitioned by plate."""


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
    entries: dict[str, dict[str, Entry]] = {}
    plates: list[str] = []
    headlines: dict[str, str] = {}
    input_fingerprint: str | None = None
    input_stamp: str | None = None
    is_complete: bool = False
    """Every asset reflects `input_fingerprint`."""


class ScreenStore:
    def __init__(self, home: Home, screen: str) -> None:
        self.home, self.screen = home, screen
        self.path = home.store / "screens" / screen
        self.cache = self.path / "cache"
        """What was read from large files. It can always be deleted."""

    @contextmanager
    def locked(self, timeout: float = -1) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / "lock", timeout=timeout):
            yield

    def state(self) -> ScreenState | None:
        path = self.path / "state.json"
        try:
            return ScreenState.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            message = (
                "the file is damaged. Restore it, or delete its folder and run the screen again."
            )
            raise InputError(Problem(message, str(path))) from None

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
        if table not in state.files:
            return None
        return pl.read_parquet(self.path / state.files[table], glob=False, hive_partitioning=False)

    def write(self, table: str, rows: pl.DataFrame) -> str:
        """Returns the file's name, for the state."""
        name = f"{table}-{uuid4().hex[:12]}.parquet"
        with replacing(self.path / name) as draft:
            rows.write_parquet(draft, compression_level=1, statistics=False)
        return name

    def commit(self, state: ScreenState) -> None:
        with publishing_lock(self.home):
            with replacing(self.path / "state.json") as draft:
                draft.write_text(state.model_dump_json())
            for path in self.path.glob("*.parquet"):
                if path.name not in state.files.values():
                    path.unlink()


def publishing_lock(home: Home) -> FileLock:
    """Held while any screen's files are swapped or read into the warehouse."""
    return FileLock(home.store / "publishing.lock")


def stored_screens(home: Home) -> list[ScreenStore]:
    states = sorted((home.store / "screens").glob("*/state.json"))
    return [ScreenStore(home, state.parent.name) for state in states]


def known_screens(home: Home) -> list[ScreenStore]:
    """Those that were run, and those in the home's screens folder."""
    dropped = [path.parent.name for path in home.screens.glob("*/screen.yaml")]
    names = {store.screen for store in stored_screens(home)} | {
        n for n in dropped if not n.startswith(".")
    }
    return [ScreenStore(home, name) for name in sorted(names)]
