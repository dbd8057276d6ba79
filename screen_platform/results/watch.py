"""Notice that a screen's input has changed since its last run."""

from contextlib import suppress

from filelock import Timeout

from screen_platform.provenance import Inputs, input_stamp
from screen_platform.results.draft import Draft
from screen_platform.results.refresh import mark_out_of_date
from screen_platform.warehouse.store import ScreenStore


def notice_changes(store: ScreenStore) -> None:
    """Reads the files only if one was touched, and leaves a screen alone while it is being run."""
    with suppress(Timeout), store.locked(timeout=0):
        state = store.state()
        if not state or state.input_stamp in (None, input_stamp(store.folder())):
            return
        inputs, draft = Inputs.of(store.folder()), Draft(store, state, run_id="")
        if inputs.fingerprint != state.input_fingerprint:
            mark_out_of_date(
                draft, "the screen's files or the code have changed since the last run"
            )
        state.input_stamp = inputs.stamp
        draft.commit()
