"""The one way in which the pages save decisions."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.review.versions import StaleViewError
from screen_platform.review.web import Body, Visit
from screen_platform.screen.decisions.log import append_decisions, require_open, signed
from screen_platform.screen.decisions.rows import COLUMNS, Decision

MOST_DECISIONS = 2000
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

    def as_decisions(self) -> list[Decision]:
        return [replace(Decision(), **cells) for cells in self.decisions]  # type: ignore[arg-type]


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
    require_open(folder)
    decisions = [signed(replace(d, by=by, reason=said.reason)) for d in said.as_decisions()]
    with warm.store.decision_lock():
        present = warm.present()
        if changes := warm.versions.changes(said.version, present.version):
            raise StaleViewError(present.version, changes)
        screen = warm.load_with(present, decisions)
        try:
            append_decisions(folder, screen, decisions)
        except OSError as error:
            raise unwritable("decisions.csv", error) from None
        version = warm.present().version
    visit.site.runs.soon(warm.store)
    return Saved([decision.id for decision in decisions], version)


def unwritable(what: str, error: OSError) -> InputError:
    remedy = "Check its permissions and the free space, and close it in any other program."
    return InputError(Problem(f"{what} cannot be written ({error.strerror}). {remedy}"))
