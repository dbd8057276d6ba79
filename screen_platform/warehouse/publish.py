"""Bring warehouse.duckdb in line with the store, on a copy, so that no client is in the way."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb

from screen_platform.common.files import (
    PAUSES_S,
    FileInUseError,
    draft_of,
    flush,
    put_in_place,
    unless_in_use,
)
from screen_platform.common.problems import InputError
from screen_platform.common.stamps import file_stamp
from screen_platform.warehouse.file_system import clone
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import (
    Ledger,
    models_stamp,
    read_ledger,
    write_ledger,
)
from screen_platform.warehouse.spare import Spare
from screen_platform.warehouse.store import ScreenStore, publishing_lock, stored_screens
from screen_platform.warehouse.update import Files, update

MEMORY_LIMIT = "512MB"
"""Without one, DuckDB keeps all that it has written."""
INSERTING_COST = 50
"""Inserting a byte of Parquet takes about as long as copying this many."""


class Changes(NamedTuple):
    """What a database lacks."""

    files: dict[ScreenStore, Files]
    """All the files of each screen that differs."""
    states: dict[str, str]
    """The stamps of the states seen."""
    n_bytes: int
    damaged: set[str]
    """Screens with a damaged file. Each stays as it was, until its next run repairs it."""
    coming: Mapping[str, Files]
    """What was taken in place of these screens' committed files."""


def publish(home: Home, pauses: Sequence[float] = PAUSES_S) -> Ledger:
    """Replaces what differs from the store. A missing or foreign warehouse is rebuilt whole.

    If a program that has the warehouse open keeps it from being replaced, the new one waits.
    """
    with publishing_lock(home):
        _sweep(home)
        published, spare = read_ledger(home), Spare(home)
        changes = _changes(home, published or Ledger())
        if published and _is_current(home, published, changes):
            if published.states != changes.states:
                published.states = changes.states
                write_ledger(home, published)
            if not spare.is_worth_keeping():
                spare.drop()
            home.warehouse_mark.unlink(missing_ok=True)
            return published
        with draft_of(home.warehouse) as draft:
            ledger = _build(home, draft, published, changes)
            is_held = published and spare.is_worth_keeping() and spare.hold_warehouse()
            try:
                _swap_in(home, draft, pauses)
            except FileInUseError:
                home.warehouse_mark.touch()
                spare.keep(draft, ledger)
                return ledger
        write_ledger(home, ledger)
        home.warehouse_mark.unlink(missing_ok=True)
        # The results are out, and a disk with no room for a spare must not fail their run.
        with suppress(OSError):
            if published and is_held:
                spare.note(published, was_published=True)
            elif not published and len(ledger.files) > 1 and spare.is_worth_keeping():
                _prepare(home, {})
        return ledger


def prepare(home: Home, coming: Mapping[str, Files] = {}) -> None:
    """Does some of the work of `publish` ahead of it, unseen. Call it in a thread of a run.

    That is a new home's tables and views, the copying or catching up of a large warehouse, and
    the rows of screens whose `coming` files are written but not committed. Should they never be,
    `publish` takes those rows out again. Whatever fails here is left for it to report.
    """
    with suppress(OSError, InputError, duckdb.Error), publishing_lock(home):
        _sweep(home)
        if coming or not home.warehouse.exists() or Spare(home).is_large():
            _prepare(home, coming)


def _prepare(home: Home, coming: Mapping[str, Files]) -> None:
    published = read_ledger(home)
    with draft_of(home.warehouse) as draft:
        ledger = _build(home, draft, published, _changes(home, published or Ledger(), coming))
        Spare(home).keep(draft, ledger)


def _sweep(home: Home) -> None:
    for leftover in home.root.glob(".draft-*.duckdb*"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def _swap_in(home: Home, draft: Path, pauses: Sequence[float]) -> None:
    draft.chmod(0o444)
    with unless_in_use(home.warehouse):
        # A client that opened the old file for writing may have left a log meant for that file.
        Path(f"{home.warehouse}.wal").unlink(missing_ok=True)
    put_in_place(draft, home.warehouse, pauses)


def _is_current(home: Home, ledger: Ledger, changes: Changes) -> bool:
    return not changes.files and ledger.own_models == models_stamp(home)


def _changes(home: Home, ledger: Ledger, coming: Mapping[str, Files] = {}) -> Changes:
    stores = {store.screen: store for store in stored_screens(home)}
    files = {ScreenStore(home, screen): Files() for screen in ledger.files.keys() - stores.keys()}
    stamps, n_bytes, damaged = {}, 0, set()
    for screen, store in stores.items():
        stamp, wanted = str(file_stamp(store.state_file)), coming.get(screen)
        if wanted is None and ledger.states.get(screen) != stamp and (state := store.state()):
            wanted = state.files
        if wanted is not None and wanted != (published := ledger.files.get(screen, {})):
            new = set(wanted.values()) - set(published.values())
            if not all(map(store.is_whole, new)):
                damaged.add(screen)
                continue
            files[store] = wanted
            n_bytes += sum((store.path / file).stat().st_size for file in new)
        if screen not in coming:
            stamps[screen] = stamp
    return Changes(files, stamps, n_bytes, damaged, coming)


def _start(
    home: Home, draft: Path, published: Ledger | None, changes: Changes
) -> tuple[Ledger | None, Changes]:
    """Makes the draft of the spare, or else of a copy. Returns what it holds, and what it lacks."""
    spare = Spare(home)
    # Whoever deletes the warehouse wants it made anew.
    if (record := spare.usable()) and (published or not record.was_published):
        lacks = _changes(home, record.ledger, changes.coming)
        copying = home.warehouse.stat().st_size if published else 0
        # A damaged screen would stay as the spare has it, and so could go back in time.
        if not lacks.damaged and (lacks.n_bytes - changes.n_bytes) * INSERTING_COST <= copying:
            spare.take(draft)
            return record.ledger, lacks
    spare.drop()
    if published:
        clone(home.warehouse, draft)
    return published and published.model_copy(deep=True), changes


def _build(home: Home, draft: Path, published: Ledger | None, changes: Changes) -> Ledger:
    """Returns what the draft holds, once it is on the disk and has all that the store has."""

    def attempt(memory_limit: str | None) -> Ledger:
        ledger, lacks = _start(home, draft, published, changes)
        if not (ledger and _is_current(home, ledger, lacks)):
            ledger = update(home, draft, ledger, lacks.files, memory_limit)
        ledger.states = lacks.states
        flush(draft)
        return ledger

    try:
        return attempt(MEMORY_LIMIT)
    except duckdb.Error:
        # Very wide tables need more, and the lack of it has more than one kind of error.
        _sweep(home)
        return attempt(None)
