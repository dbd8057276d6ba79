"""`status`: where each screen's plates stand."""

from collections import Counter

from screen_platform.commands.console import console, plain, print_problems
from screen_platform.commands.lookup import find_screen
from screen_platform.common.problems import Problem
from screen_platform.screen.provenance import Inputs, input_stamp
from screen_platform.warehouse.archives import unanalysed_change
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import read_ledger
from screen_platform.warehouse.store import ScreenState, ScreenStore, known_screens, publishing_lock
from screen_platform.warehouse.waiting import waiting_files

STYLES = {"rejected": "red", "waiting": "yellow", "expected": "dim", "excluded": "dim"}
MOST_LISTED = 5
"""Plates of one status, in the overview of all screens."""


def show_status(home: Home, screen: str | None) -> None:
    stores = [find_screen(home, screen)] if screen else known_screens(home)
    for store in stores:
        _show(store, every_plate=screen is not None)
    if not stores:
        console.print(f"No screens yet. Run one, or put its folder in {plain(home.screens)}.")
    print_problems(waiting_files(home))
    if not screen and (ledger := read_ledger(home)):
        print_problems(
            [
                Problem(error, f"models/{name}.sql", severity="warning")
                for name, error in ledger.model_errors.items()
            ]
        )


def _standing(store: ScreenStore, state: ScreenState) -> str:
    if state.is_archived:
        change = unanalysed_change(store, state)
        return change or ("archived" if state.is_complete else "archived, but out of date")
    folder = store.folder()
    if (
        state.input_stamp != input_stamp(folder)
        and state.input_fingerprint != Inputs.of(folder, state.checksums).fingerprint
    ):
        return "its files have changed since the last run"
    return "up to date" if state.is_complete else "some results are out of date"


def _show(store: ScreenStore, every_plate: bool) -> None:
    with publishing_lock(store.home):
        state = store.state()
        if state is None or not state.files:
            console.print(f"{plain(store.screen)}: not run yet", style="bold")
            return
        statuses, problems = (store.read(state, name) for name in ("plate_status", "problems"))
    rows = [] if statuses is None else statuses["plate", "status", "reason"].rows()
    counts = Counter(status for _, status, _ in rows)
    plates = ", ".join(f"{n:,} {status}" for status, n in counts.most_common())
    console.print(
        f"{plain(store.screen)}: {plates or 'no plates'} ({_standing(store, state)})", style="bold"
    )
    if verdicts := state.headlines.get("Plate QC"):
        console.print(f"  Plate QC: {plain(verdicts)}")
    width, shown = max((len(plate) for plate, *_ in rows), default=0), Counter[str]()
    for plate, status, reason in rows:
        shown[status] += 1
        if every_plate or (status != "analysed" and shown[status] <= MOST_LISTED):
            console.print(
                plain(f"  {plate:{width}}  {status:8}  {reason or ''}".rstrip()),
                style=STYLES.get(status),
            )
    if not every_plate and any(
        n > MOST_LISTED for status, n in counts.items() if status != "analysed"
    ):
        console.print("  Name the screen to see every plate.", style="dim")
    if problems is not None and not rows:
        print_problems(
            [Problem(**row) for row in problems.filter(severity="error").drop("screen").to_dicts()]
        )
