"""`run`: start a Dagster run for each screen that needs one, and say how it went."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from screen_platform.commands.console import console, errors, plain, print_problems
from screen_platform.common.problems import InputError, Problem
from screen_platform.pipeline.recorder import Recorder
from screen_platform.settings.file import FILE_NAME, read_settings
from screen_platform.settings.home import home_settings
from screen_platform.warehouse.freshness import is_up_to_date
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import models_stamp, read_ledger
from screen_platform.warehouse.store import ScreenStore
from screen_platform.warehouse.waiting import retry_waiting, waiting_files

ALL_PUBLISHED, SOME_REJECTED, NOTHING_RAN = range(3)
MOST_SHOWN = {"error": 100, "warning": 10, "info": 5}


def run_screens(folders: Sequence[Path], home: Home) -> int:
    """Returns the exit code."""
    begin_runs(home)
    paths = [Path(os.path.abspath(folder)) for folder in folders]  # noqa: PTH100
    with closing(Recorder(home)) as recorder:
        if len(paths) > 1:
            # After summing up a screen that needs no run, it would be too late for the next.
            recorder.start()
        codes = {run_folder(path, home, recorder) for path in dict.fromkeys(paths)}
    return end_runs(home, codes)


def begin_runs(home: Home) -> None:
    """Sees to what earlier runs left waiting."""
    if home_settings(home.root).webhook:
        from screen_platform.warehouse.outbox import send_waiting

        send_waiting(home)
    retry_waiting(home)


def run_folder(path: Path, home: Home, recorder: Recorder) -> int:
    folder = path.parent if path.name == FILE_NAME else path
    try:
        return _run_screen(folder, ScreenStore(home, folder.name), recorder)
    except InputError as error:
        console.print(f"{plain(folder.name)}: could not run", style="bold red")
        print_problems(error.problems)
        return NOTHING_RAN


def end_runs(home: Home, codes: set[int]) -> int:
    """Returns the exit code of them all."""
    if codes != {NOTHING_RAN}:
        _publish_models(home)
        if waiting := waiting_files(home):
            print_problems(waiting)
            codes.add(SOME_REJECTED)
        console.print(f"Warehouse: {home.warehouse}")
    return codes.pop() if len(codes) == 1 else SOME_REJECTED


def _publish_models(home: Home) -> None:
    """The facility's models may have changed although no screen has."""
    ledger = read_ledger(home)
    if ledger is None or ledger.own_models != models_stamp(home):
        from screen_platform.warehouse.publish import publish

        ledger = publish(home)
    print_problems(
        [
            Problem(error, f"models/{name}.sql", severity="warning")
            for name, error in ledger.model_errors.items()
        ]
    )


def _run_screen(folder: Path, store: ScreenStore, recorder: Recorder) -> int:
    if not (folder / FILE_NAME).exists() and not (store.state() and store.folder() == folder):
        read_settings(folder)
    store.home.create()
    with store.locked():
        store.claim(folder)
    # Decided before Dagster is imported, which takes longer than everything else here.
    if is_up_to_date(store, read_ledger(store.home)):
        return _summarise(store, "up to date, nothing to recompute", None)
    # Both processes need it, so it is imported once, before they part.
    import_module("screen_platform.engine.refresh")
    recorder.start()
    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()]
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(f"{plain(store.screen)}: starting", total=1)

        def progress(doing: str, share: float) -> None:
            bar.update(task, description=f"{plain(store.screen)}: {doing}", completed=share)

        failure = recorder.run(store.screen, progress)
    return _summarise(store, "analysed" if waiting_files(store.home) else "published", failure)


def _summarise(store: ScreenStore, headline: str, failure: str | None) -> int:
    with store.locked():
        state = store.state()
        assert state is not None
        problem_rows, statuses, results = (
            store.read(state, name) for name in ("problems", "plate_status", "result_status")
        )
    problems = (
        []
        if problem_rows is None
        else [Problem(**row) for row in problem_rows.drop("screen").to_dicts()]
    )
    has_errors = any(problem.severity == "error" for problem in problems)
    is_explained = failure is None or any(p.message in failure for p in problems)
    if not is_explained:
        raise InputError(Problem(f"{str(failure).rstrip('.')}. The Dagster UI has the run's log."))
    plates = Counter([] if statuses is None else statuses["status"])
    is_any_current = results is not None and results["is_current"].any()
    has_results = state.is_archived or (is_any_current and (plates["analysed"] or state.headlines))
    if has_errors and not has_results:
        raise InputError(*problems)

    if state.is_archived:
        headline = "archived, " + ("results kept" if state.is_complete else "but out of date")
    console.print(
        f"{plain(store.screen)}: {headline}", style="bold yellow" if has_errors else "bold green"
    )
    lines = {"Plates": ", ".join(f"{n:,} {status}" for status, n in plates.most_common())}
    for label, line in (lines | state.headlines).items():
        if line:
            console.print(f"  {label + ':':11} {plain(line)}")
    for severity, most in MOST_SHOWN.items():
        of_severity = [problem for problem in problems if problem.severity == severity]
        print_problems(of_severity[:most])
        if len(of_severity) > most:
            console.print(f"  and {len(of_severity) - most:,} more, in the problems table")
    for name, path in store.home.deliverables(store.screen).items():
        if path.exists():
            console.print(f"  {name.title() + ':':11} {plain(path)}")
    return SOME_REJECTED if has_errors else ALL_PUBLISHED
