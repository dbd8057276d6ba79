"""What every step is given: the home, and the IO manager that loads and keeps frames."""

import pickle
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl
from filelock import FileLock

from screen_platform.common.files import replacing, stop_waiting, waiting_version
from screen_platform.common.run_names import screen_key
from screen_platform.engine.refresh import Progress
from screen_platform.engine.transaction import Transaction
from screen_platform.pipeline import marks
from screen_platform.pipeline.metadata import as_table
from screen_platform.pipeline.partitions import parse_key
from screen_platform.pipeline.specs import DELIVERABLES, PLATE_ASSETS
from screen_platform.tables import TABLES
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import model_files
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.sql import connect, identifier, literal
from screen_platform.warehouse.store import WHOLE_SCREEN, ScreenStore
from screen_platform.warehouse.trial import view_rows
from screen_platform.warehouse.waiting import require_current_warehouse

FRAME, OTHER = ".parquet", ".pickle"
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 12
Refreshing = Callable[[], Iterator[Transaction]]
"""Gives what is about to be published, again if that changes, and ends once the last has been."""


@dataclass(frozen=True)
class Platform:
    """The resource that says where results go, and who watches the progress."""

    home: Home | None = None
    progress: Progress = lambda *_: None
    refreshing: Refreshing | None = None
    """Stands in for `refresh`, which another process is doing."""

    def store(self, screen: str) -> ScreenStore:
        return ScreenStore(self.home or Home.at(), screen)


def output_files(home: Home, asset: dg.AssetKey, key: str | None) -> list[Path]:
    """Where a facility's asset may have kept its value of one partition."""
    name = "/".join([".".join(asset.path), *([key] if key else [])])
    return [home.outputs / f"{name}{suffix}" for suffix in (FRAME, OTHER)]


def plate_outputs(home: Home, asset: dg.AssetKey, screen: str) -> list[Path]:
    folder = home.outputs / ".".join(asset.path) / screen_key(screen)
    return sorted(path for path in folder.glob("*") if not path.match(".draft-*"))


def delete_outputs(home: Home, screen: str) -> None:
    for folder in home.outputs.glob("*/"):
        shutil.rmtree(folder / screen_key(screen), ignore_errors=True)
        for path in output_files(home, dg.AssetKey(folder.name), screen_key(screen)):
            path.unlink(missing_ok=True)


class HomeIOManager(dg.IOManager):
    """Loads any asset as a frame of the run's screen or plate, and keeps the facility's own."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        frame_file, other_file = self._files(context)
        value = obj.collect() if isinstance(obj, pl.LazyFrame) else obj
        is_frame = isinstance(value, pl.DataFrame)
        path, unused = (frame_file, other_file) if is_frame else (other_file, frame_file)
        unused.unlink(missing_ok=True)
        if value is None and context.has_asset_key:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._home.store / "outputs.lock"), replacing(path) as draft:
            value.write_parquet(draft) if is_frame else draft.write_bytes(pickle.dumps(value))
        metadata: dict[str, Any] = {"file in the home": str(path.relative_to(self._home.root))}
        if is_frame:
            first = as_table(value[:PREVIEW_ROWS, :PREVIEW_COLUMNS])
            metadata |= {"rows": value.height, "first rows": first}
        context.add_output_metadata(metadata)

    def _files(self, context: dg.OutputContext) -> list[Path]:
        if not context.has_asset_key:
            # A value that one op hands to the next.
            stem = self._home.dagster.joinpath("storage", *context.get_identifier())
            return [Path(f"{stem}{suffix}") for suffix in (FRAME, OTHER)]
        key = context.asset_partition_key if context.has_asset_partitions else None
        return output_files(self._home, context.asset_key, key)

    def load_input(self, context: dg.InputContext) -> Any:
        if not context.has_asset_key:
            assert context.upstream_output
            return _read(next(p for p in self._files(context.upstream_output) if p.exists()))
        name = context.asset_key.to_user_string()
        key = context.partition_key if context.has_partition_key else None
        is_view = name in load_models() or name in {p.stem for p in model_files(self._home)}
        if not (name in TABLES or name in DELIVERABLES or is_view):
            return self._load_output(context.asset_key, key)
        if key is None:
            raise dg.Failure(f"{name} is loaded for one screen. Choose a partition.")
        screen, plate = parse_key(key)
        value = self._load_result(ScreenStore(self._home, screen), name, plate)
        return value.lazy() if context.dagster_type.typing_type is pl.LazyFrame else value

    def _load_result(self, store: ScreenStore, name: str, plate: str) -> Any:
        with store.locked():
            if (state := store.state()) is None:
                raise dg.Failure(f"{store.screen} has no results yet. Run the screen first.")
            rejected = set(store.table(state, "plate_status").filter(status="rejected")["plate"])
            reasons = marks.reasons_in(store.table(state, "result_status"))
            for (asset, its_plate), reason in reasons.items():
                is_needed = its_plate == plate if plate else its_plate not in rejected
                if asset == name and (is_needed or its_plate == WHOLE_SCREEN):
                    raise dg.Failure(f"{name} is out of date: {reason}. Run {store.screen} first.")
            if name in DELIVERABLES:
                return _in_place(self._home.deliverables(store.screen)[name])
            if name in load_models() and not load_models()[name].is_across_screens:
                return view_rows(name, partial(store.table, state))
            if name not in TABLES:
                return self._load_view(name, store.screen)
            rows = store.table(state, name)
        return rows.filter(plate=plate) if plate and name in PLATE_ASSETS else rows

    def _load_view(self, name: str, screen: str) -> pl.DataFrame:
        """One across screens comes whole. A facility's is cut to the screen, if it names one."""
        require_current_warehouse(self._home)
        with connect() as database:
            # Attached, as a process keeps one copy of a file that it connects to, however old.
            database.execute(f"attach {literal(self._home.warehouse)} as w (read_only); use w")
            view = database.sql(f"from {identifier(name)}")
            if "screen" in view.columns and name not in load_models():
                view = view.filter(f"screen = {literal(screen)}")
            return pl.DataFrame(view)

    def _load_output(self, asset: dg.AssetKey, key: str | None) -> Any:
        for path in (*output_files(self._home, asset, key), *output_files(self._home, asset, None)):
            if path.exists():
                return _read(path)
        values = list(
            map(_read, plate_outputs(self._home, asset, parse_key(key)[0]) if key else [])
        )
        if not values:
            raise dg.Failure(f"{asset.to_user_string()} has returned nothing to load.")
        are_frames = all(isinstance(value, pl.DataFrame) for value in values)
        return pl.concat(values, how="diagonal_relaxed") if are_frames else values


def _in_place(path: Path) -> Path:
    stop_waiting(path)
    if waiting_version(path).exists():
        raise dg.Failure(
            f"{path} is open in another program, so it still shows the earlier results. "
            "Close it, and run again."
        )
    return path


def _read(path: Path) -> Any:
    content = path.read_bytes()
    return pl.read_parquet(content) if path.suffix == FRAME else pickle.loads(content)


@dg.io_manager(required_resource_keys={"platform"})
def home_io_manager(context: dg.InitResourceContext) -> HomeIOManager:
    """Loads the platform's tables as Polars frames, and keeps values in the home's outputs."""
    return HomeIOManager(context.resources.platform.home or Home.at())


RESOURCES = {"platform": Platform(), "io_manager": home_io_manager}
