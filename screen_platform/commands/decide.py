"""`decide`: record a decision, and bring the screen up to date."""

import os
from pathlib import Path

from screen_platform.commands.console import console, plain
from screen_platform.commands.lookup import find_screen
from screen_platform.commands.run import run_screens
from screen_platform.engine.curve_bench import record_any_decision
from screen_platform.screen.decisions.rows import Decision
from screen_platform.settings.file import FILE_NAME
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.store import ScreenStore


def decide(home: Home, screen: str, decision: Decision, *, then_run: bool) -> int:
    """Returns the exit code."""
    folder = Path(os.path.abspath(screen))  # noqa: PTH100
    if (folder / FILE_NAME).exists():
        store = ScreenStore(home, folder.name)
    else:
        store = find_screen(home, screen)
        folder = store.folder()
    home.create()
    cache = store.cache if store.folder() == folder else None
    decision = record_any_decision(folder, decision, store.decision_lock(), cache)
    console.print(f"Recorded as {decision.id} in {plain(folder / 'decisions.csv')}.")
    return run_screens([folder], home) if then_run else 0
