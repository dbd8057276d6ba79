"""Notice that a screen's input has changed since its last run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from screen_platform.engine import kept_results
from screen_platform.engine.listings import watched_stamp
from screen_platform.engine.result_status import mark_out_of_date
from screen_platform.engine.transaction import Transaction
from screen_platform.screen.files.inventory import stays_archived
from screen_platform.screen.provenance import Inputs, input_stamp
from screen_platform.warehouse.archives import archive_stamp, note_changed_files
from screen_platform.warehouse.store import ScreenStore, until_committed


@dataclass(frozen=True)
class LastSeen:
    """The little of a screen's state that watching needs."""

    folder: Path
    plates: list[str]
    input_stamp: str | None = None
    is_complete: bool = False
    is_archived: bool = False


@until_committed
def last_seen(store: ScreenStore) -> LastSeen:
    if (state := store.state()) is None:
        return LastSeen(store.folder(), [])
    return LastSeen(
        store.folder(), state.plates, state.input_stamp, state.is_complete, state.is_archived
    )


def pending_stamp(store: ScreenStore) -> str | None:
    """The stamp of the input if a run is due, and None if not. Idle, it opens no file."""
    seen = last_seen(store)
    if seen.is_archived:
        stamp = archive_stamp(seen.folder)
        is_as_seen = seen.input_stamp == stamp or seen.input_stamp == input_stamp(seen.folder)
        return None if is_as_seen and stays_archived(seen.folder) else stamp
    stamp = watched_stamp(seen.folder)
    if seen.input_stamp is not None and stamp != seen.input_stamp:
        _look_closer(store)
        seen = last_seen(store)
    return None if seen.is_complete and stamp == seen.input_stamp else stamp


def _look_closer(store: ScreenStore) -> None:
    """Marks the results if the contents changed too. Leaves a screen alone while it is being
    run."""
    with suppress(Timeout), store.locked(timeout=0):
        state = store.state()
        if state is None or not state.is_complete:
            return
        inputs, transaction = (
            Inputs.of(store.folder(), state.checksums),
            Transaction(store, state, run_id=""),
        )
        if inputs.fingerprint != state.input_fingerprint:
            note_changed_files(store, state, inputs)
            kept_results.set_aside(transaction)
            mark_out_of_date(
                transaction, "the screen's files or the software have changed since the last run"
            )
        state.input_stamp, state.checksums = inputs.stamp, inputs.remembered
        transaction.commit()
