"""Keep a screen's results while its input is away: unreachable, or archived on purpose."""

from pathlib import Path

import polars as pl

from screen_platform.common.causes import one_per_cause
from screen_platform.common.problems import InputError, Problem
from screen_platform.engine.deliverables import deliver, expect_delivery
from screen_platform.engine.result_status import mark_out_of_date
from screen_platform.engine.rows import plate_status_table, problems_table
from screen_platform.engine.run_records import checksums_of
from screen_platform.engine.transaction import Transaction
from screen_platform.screen.files.inventory import Lineage, is_marked_archived, stays_archived
from screen_platform.screen.provenance import Inputs
from screen_platform.settings.file import FILE_NAME
from screen_platform.settings.recorded import recorded_settings
from screen_platform.warehouse.archives import REMEDY, archive_stamp, unanalysed_change

MARKED = ("result_status", "problems", "plate_status")
"""What an outage overwrites. Their files are set aside, in case the screen is then archived."""


def _vanished(transaction: Transaction) -> list[Path]:
    folder = transaction.store.folder()
    paths = (folder / name for name in checksums_of(transaction))
    return [path for path in paths if not path.exists()]


def is_frozen(transaction: Transaction) -> bool:
    """A screen that is newly marked as archived gets a last run, if its files are all there."""
    folder = transaction.store.folder()
    if transaction.state.is_archived:
        return stays_archived(folder)
    return is_marked_archived(folder) is True and bool(_vanished(transaction))


def check_reachable(transaction: Transaction, inputs: Inputs) -> None:
    """Raises InputError where files seem to be away rather than deleted."""
    folder, vanished = transaction.store.folder(), _vanished(transaction)
    raw = [
        c
        for file, c in zip(inputs.files, inputs.checksums, strict=True)
        if file.kind == "raw" and file.path not in inputs.arriving
    ]
    if raw and not any(raw):
        raise InputError(Problem("no raw file can be opened. Check their share and permissions."))
    for path in vanished:
        place = next(parent for parent in path.resolve().parents if parent.exists())
        if not place.is_relative_to(folder.resolve()) and not any(place.iterdir()):
            message = (
                "this folder is empty now, as a share is while not mounted. Mount it, "
                "archive the screen, or delete the folder."
            )
            raise InputError(Problem(message, str(place)))
    for parent, settings in Lineage.of(folder).layers[1:]:
        if settings.archived and any(
            not path.resolve().is_relative_to(folder.resolve()) for path in vanished
        ):
            message = (
                f"{parent.name} is archived and its files are gone. Set archived: true here too."
            )
            raise InputError(Problem(message, FILE_NAME))


def freeze(transaction: Transaction) -> None:
    """Puts back what an outage marked, unless the input has changed since the last run, and
    writes the client's files again if need be."""
    store, state = transaction.store, transaction.state
    stamp, change = archive_stamp(store.folder()), unanalysed_change(store, state)
    was_marked = any(f"before_{name}" in state.files for name in MARKED)
    for name in MARKED:
        if f"before_{name}" in state.files:
            transaction.put(name, store.table(state, name, f"before_{name}"))
    if change:
        set_aside(transaction)
        mark_out_of_date(transaction, change)
        problem = problems_table(store.screen, [Problem(f"{change}. {REMEDY}")])
        transaction.put("problems", pl.concat([problem, transaction.table("problems")]))
    else:
        end_outage(transaction)
    transaction.put(
        "screen_record", transaction.table("screen_record").with_columns(is_archived=True)
    )
    is_news = change != state.archive_lacks if change else was_marked
    paths = store.home.deliverables(store.screen)
    _deliver_again(
        transaction, [name for name in paths if is_news or not paths[name].exists()], change
    )
    state.is_archived, state.archive_lacks, state.input_stamp = True, change, stamp
    state.is_complete = bool(transaction.table("result_status")["is_current"].all())


def set_aside(transaction: Transaction) -> None:
    """Before marking: keeps the records as the last run left them, unless that is done."""
    files = transaction.state.files
    for name in MARKED:
        if name in files:
            files.setdefault(f"before_{name}", files[name])


def end_outage(transaction: Transaction) -> None:
    for name in MARKED:
        transaction.state.files.pop(f"before_{name}", None)


def mark_unreadable(transaction: Transaction, error: InputError) -> None:
    """Nothing is deleted, for a share may be down; but nothing is left looking current either."""
    screen, reason = transaction.store.screen, f"the screen cannot be read: {error.problems[0]}"
    set_aside(transaction)
    mark_out_of_date(transaction, reason)
    transaction.put("problems", problems_table(screen, one_per_cause(error.problems)))
    paths = transaction.store.home.deliverables(screen)
    _deliver_again(
        transaction,
        [name for name, path in paths.items() if path.exists()],
        error.problems[0].message,
    )
    transaction.put(
        "plate_status",
        plate_status_table(screen, dict.fromkeys(transaction.state.plates, ("rejected", reason))),
    )


def _deliver_again(
    transaction: Transaction, names: list[str], outdated_because: str | None = None
) -> None:
    runs: pl.DataFrame = transaction.table("runs")
    if names and runs.height:
        settings = recorded_settings(runs["settings"][-1])
        expect_delivery(transaction, dict.fromkeys(names, ""))
        deliver(transaction, names, settings, outdated_because)
