"""The sensor and the review pages both start runs. Only the first to claim an input does."""

import time
from typing import Literal

from filelock import FileLock

from screen_platform.warehouse.store import ScreenStore

CLAIM_S = 60
"""By then its run is in Dagster's records, or whoever claimed it has died."""


def claim_run(store: ScreenStore, stamp: str, starter: Literal["sensor", "review"]) -> float | None:
    """Claims the run of the input with this stamp. If the other has done so, returns when."""
    store.path.mkdir(parents=True, exist_ok=True)
    path = store.path / "claim"
    with FileLock(store.path / "claim.lock"):
        if path.exists():
            holder, _, its_stamp = path.read_text().partition(" ")
            at = path.stat().st_mtime
            if its_stamp == stamp and holder != starter and abs(time.time() - at) < CLAIM_S:
                return at
        path.write_text(f"{starter} {stamp}")
    return None
