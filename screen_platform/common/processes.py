"""For a command that shares its work with other processes."""

import gc
import multiprocessing
import os
import signal
import threading
from pathlib import Path

IDLE_THREADS = ("jemalloc", "polars-ooc")
"""Those that importing Polars starts. A fork needs none of them."""


def can_fork() -> bool:
    """On Linux, until Polars has run a query: a fork would wait for threads that it lacks."""
    try:
        own = Path("/proc/self/comm").read_text()
        names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    except OSError:
        return False
    return threading.active_count() == 1 and all(
        name == own or name.startswith(IDLE_THREADS) for name in names
    )


def end_with_parent() -> None:
    """However the parent ends. Ctrl-C is left to it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_await_parent, daemon=True).start()


def _await_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def collect_garbage_seldom() -> None:
    """Most objects are modules' own, and walking them again and again costs a quarter of a run."""
    gc.set_threshold(500_000, 50, 50)
