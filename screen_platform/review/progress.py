"""How far a screen's results are behind its files, and what is being done about it."""

from dataclasses import dataclass
from typing import Literal

from screen_platform.engine.watch import last_seen
from screen_platform.review.published import edition_of
from screen_platform.review.runs import DagsterUnreachableError
from screen_platform.review.warm import is_archived
from screen_platform.review.web import Visit
from screen_platform.screen.provenance import input_stamp
from screen_platform.warehouse.ledger import read_ledger
from screen_platform.warehouse.store import ScreenStore, until_committed


@dataclass(frozen=True)
class ScreenProgress:
    phase: Literal["current", "behind", "due", "running", "failed", "unreachable"]
    edition: str
    run_url: str | None = None
    cause: str | None = None
    """Why the run failed; or why a current screen lacks something."""


@until_committed
def _edition_and_lack(store: ScreenStore) -> tuple[str, str | None]:
    """The lack is a result that could not be made, unless all are marked as out of date."""
    state = store.state()
    if state is None:
        return "", None
    if state.archive_lacks:
        return edition_of(state), f"These archived results are out of date: {state.archive_lacks}."
    failures = (e.failure for entries in state.entries.values() for e in entries.values())
    # The records are set aside when the input changes or cannot be read.
    failure = None if "before_result_status" in state.files else next(filter(None, failures), None)
    return edition_of(state), failure and f"Not every result could be made: {failure}"


def _is_in_warehouse(store: ScreenStore) -> bool:
    ledger, state = read_ledger(store.home), store.state()
    return bool(ledger and state and ledger.files.get(store.screen) == state.files)


def progress_of(visit: Visit) -> ScreenProgress:
    """It is asked for every few seconds, so it does not warm the screen."""
    store, runs = visit.site.store(visit.request.path_params["screen"]), visit.site.runs
    # In this order, so that a run that ends meanwhile is never taken for one that did not come.
    is_due, seen = runs.is_due(store.screen), last_seen(store)
    edition, lack = _edition_and_lack(store)
    current = ScreenProgress("current", edition, cause=lack)
    if is_archived(store):
        return current
    stamp = input_stamp(seen.folder)
    is_stored = seen.input_stamp == stamp and bool(seen.is_complete or lack)
    # Only a page that follows a run needs to know that it has also reached the warehouse.
    if is_stored and ("following" not in visit.request.query_params or _is_in_warehouse(store)):
        return current
    idle = current if is_stored else ScreenProgress("due" if is_due else "behind", edition)
    try:
        if (run := runs.last(store.screen)) is None:
            return idle
        url = f"{visit.dagster_url}/runs/{run.id}"
        if run.is_unfinished or last_seen(store) != seen:
            return ScreenProgress("running", edition, url)
        is_of_this_input = stamp in (run.input_stamp, seen.input_stamp) and not is_due
        if is_of_this_input and run.status != "SUCCESS" and not lack:
            return ScreenProgress(
                "failed", edition, url, runs.failure(run).removeprefix(f"{store.screen}: ")
            )
    except DagsterUnreachableError:
        return idle if is_stored else ScreenProgress("unreachable", edition)
    return idle
