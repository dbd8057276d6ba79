"""Finished results that are not in place yet, as a program has the older file open."""

from pathlib import Path

from screen_platform.common.files import WAITING, stop_waiting, waiting_version
from screen_platform.common.problems import InputError, Problem
from screen_platform.warehouse.home import Home

MESSAGE = (
    "another program has this file open, so it still shows the earlier results. Close it there. "
    "The new ones are kept, and are put in place by the next run, or by `serve` on its own."
)


def waiting_warehouse(home: Home) -> list[Problem]:
    return _warnings([home.warehouse] if home.warehouse_mark.exists() else [])


def waiting_files(home: Home) -> list[Problem]:
    return waiting_warehouse(home) + _warnings(_deliverables(home))


def retry_waiting(home: Home) -> list[Problem]:
    """Tries each once, and returns the `waiting_files` that are left."""
    for path in _deliverables(home):
        stop_waiting(path)
    if waiting_warehouse(home):
        # Not at the top: a run that has nothing to do needs no schema, and pandera loads slowly.
        from screen_platform.warehouse.publish import publish

        publish(home, pauses=())
    return waiting_files(home)


def require_current_warehouse(home: Home) -> None:
    """Before making anything from it."""
    if waiting_warehouse(home):
        retry_waiting(home)
    if waiting_warehouse(home):
        raise InputError(Problem(MESSAGE, str(home.warehouse)))


def _warnings(paths: list[Path]) -> list[Problem]:
    return [Problem(MESSAGE, str(path), severity="warning") for path in paths]


def _deliverables(home: Home) -> list[Path]:
    if not any(home.reports.glob(f"{WAITING}*")):
        return []
    # Not at the top: `sql` needs no Polars, which would double its time.
    from screen_platform.warehouse.store import stored_screens

    paths = (p for store in stored_screens(home) for p in home.deliverables(store.screen).values())
    return [path for path in paths if waiting_version(path).exists()]
