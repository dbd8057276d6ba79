"""The one way in which the pages save decisions."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import polars as pl
from pydantic import AfterValidator, Field, StringConstraints

from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.review.versions import StaleViewError
from screen_platform.review.warm import Present, WarmScreen
from screen_platform.review.web import Body, Visit
from screen_platform.screen.decisions.log import append_decisions, require_open, signed
from screen_platform.screen.decisions.rows import COLUMNS, CURVE_ACTIONS, Decision, as_frame

MOST_DECISIONS = 2000
MOVING = ["rotate", "choose_read", "correct_barcode"]
SIGNATURE = ("by", "date", "reason")
Cell = Annotated[str, StringConstraints(max_length=20_000, pattern=r"^[^\x00-\x08\x0e-\x1f\x7f]*$")]


def _only_columns(cells: dict[str, str | None]) -> dict[str, str | None]:
    if others := [name for name in cells if name not in COLUMNS or name in SIGNATURE]:
        raise ValueError(f"a decision cannot state {listing(others)}")
    return cells


class Proposed(Body):
    decisions: list[Annotated[dict[str, Cell | None], AfterValidator(_only_columns)]] = Field(
        min_length=1, max_length=MOST_DECISIONS
    )
    """Each has columns of decisions.csv, but for who, when and why."""
    shown: str | None = None
    """The version of the input whose results the page shows."""

    def as_decisions(self) -> list[Decision]:
        cells: list[dict[str, Any]] = self.decisions
        decisions = [Decision(**said) for said in cells]
        if any(column_name(d.action or "") in CURVE_ACTIONS for d in decisions):
            raise InputError(Problem("decide on a curve in the section Review curves."))
        return decisions


class Signed(Proposed):
    version: str
    """Of the input that the person was looking at."""
    by: Cell = ""
    reason: Cell = ""


@dataclass(frozen=True)
class Saved:
    ids: list[str]
    version: str
    """The view's from now on."""


def save(visit: Visit, said: Signed) -> Saved:
    """All or none. Raises StaleViewError if the input is no longer that of the view."""
    warm, by = visit.screen, visit.user or said.by
    folder = warm.store.folder()
    warm.require_unarchived()
    require_open(folder)
    decisions = [signed(replace(d, by=by, reason=said.reason)) for d in said.as_decisions()]
    with warm.store.decision_lock():
        present = warm.present()
        if changes := warm.versions.changes(said.version, present.version):
            raise StaleViewError(present.version, changes)
        require_wells_in_place(warm, present, said)
        screen = warm.load_with(present, decisions)
        try:
            append_decisions(folder, screen, decisions)
        except OSError as error:
            raise unwritable("decisions.csv", error) from None
        version = warm.present().version
    visit.site.runs.soon(warm.store)
    return Saved([decision.id for decision in decisions], version)


def require_wells_in_place(warm: WarmScreen, present: Present, proposed: Proposed) -> None:
    """Wells are picked on a map of the last run. If the plate has been turned since, or another
    read chosen, those names now stand for other values than the person saw."""
    picked_on = {d.plate for d in proposed.as_decisions() if d.well and d.action != "revoke"}
    if not (picked_on and proposed.shown and (published := warm.published())):
        return
    then = warm.versions.snapshot(proposed.shown) or published.snapshot
    now = present.trial.screen.frames.get("decision_rows", as_frame([]))
    moves = _standing_moves(then.decisions) ^ _standing_moves(now)
    if moved := sorted({plate for _, *plates in moves for plate in plates if plate} & picked_on):
        message = (
            f"the values of {listing(moved)} have been moved or replaced since this map was drawn. "
            "Select the wells again once the new results are shown."
        )
        raise InputError(Problem(message))


def _standing_moves(decisions: pl.DataFrame) -> set[tuple[str, str | None, str | None]]:
    is_move = pl.col("action").is_in(MOVING) & pl.col("revoked_by").is_null()
    return set(decisions.filter(is_move).select("id", "plate", "value").rows())


def unwritable(what: str, error: OSError) -> InputError:
    remedy = "Check its permissions and the free space, and close it in any other program."
    return InputError(Problem(f"{what} cannot be written ({error.strerror}). {remedy}"))
