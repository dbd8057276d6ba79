"""`demo`: simulate the screens, and run two at a time."""

import multiprocessing
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

from screen_platform.commands.console import console, errors
from screen_platform.commands.run import begin_runs, end_runs, run_folder
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.processes import collect_garbage_seldom, end_with_parent
from screen_platform.features.demos import write_demo_screens
from screen_platform.pipeline.recorder import Recorder
from screen_platform.warehouse.home import Home

WORKERS = 2


def run_demo(home: Home) -> int:
    """Returns the exit code."""
    begin_runs(home)
    codes = set()
    with _workers() as workers:
        folders = list(write_demo_screens(home.screens))
        console.print(f"Running {len(folders)} simulated screens.")
        for run in [workers.submit(_run, folder, home) for folder in _interleaved(folders)]:
            code, summary = run.result()
            codes.add(code)
            sys.stdout.write(summary)
    return end_runs(home, codes)


def _interleaved(folders: list[Path]) -> list[Path]:
    """Its two halves in turn. Neighbours share kernels, which both workers would compile."""
    middle = len(folders) // 2
    pairs = zip_longest(folders[:middle], folders[middle:])
    return [folder for pair in pairs for folder in pair if folder]


@contextmanager
def _workers() -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(WORKERS, context, initializer=_start_worker) as workers:
        try:
            for _ in range(WORKERS):
                workers.submit(_import_dagster)
            yield workers
        except BrokenProcessPool:
            message = "a process of the demo was killed, as if out of memory. Run the demo again."
            raise InputError(Problem(message)) from None
        finally:
            # They are idle, or the command has been stopped. Either way, waiting gains nothing.
            for worker in multiprocessing.active_children():
                worker.kill()


def _start_worker() -> None:
    end_with_parent()
    collect_garbage_seldom()
    # Two progress bars would overwrite each other.
    errors.quiet = True


def _import_dagster() -> None:
    import_module("screen_platform.pipeline.launch")


def _run(folder: Path, home: Home) -> tuple[int, str]:
    with console.capture() as summary:
        code = run_folder(folder, home, Recorder(home, may_fork=False))
    return code, summary.get()
