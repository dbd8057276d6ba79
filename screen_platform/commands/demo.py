"""`demo`: simulate the screens, and run two at a time."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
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
    context = multiprocessing.get_context("spawn")
    workers = ProcessPoolExecutor(WORKERS, context, initializer=_start_worker)
    for _ in range(WORKERS):
        workers.submit(_import_dagster)
    folders = list(write_demo_screens(home.screens))
    # Neighbours share their kernels, which both workers would then compile.
    middle = len(folders) // 2
    apart = (folder for pair in zip_longest(folders[:middle], folders[middle:]) for folder in pair)
    codes = set()
    try:
        runs = [workers.submit(_run, folder, home) for folder in apart if folder]
        for run in runs:
            code, summary = run.result()
            codes.add(code)
            sys.stdout.write(summary)
    except BrokenProcessPool:
        message = "a process of the demo was killed, as if out of memory. Run the demo again."
        raise InputError(Problem(message)) from None
    workers.shutdown()
    return end_runs(home, codes)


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
