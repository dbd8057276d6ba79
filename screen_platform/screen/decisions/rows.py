"""What people decided about plates, wells and curves, and what stands."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import polars as pl

from screen_platform.common.problems import Problem

IN_EVERY_ID = ("plate", "well", "readout", "action", "value", "read", "by", "reason")
COLUMNS = [*IN_EVERY_ID[:-1], "date", "reason", "matching", "curve", "point"]
ON_POINTS = ("leave_out", "put_back")
CURVE_ACTIONS = [*ON_POINTS, "fix", "classify", "approve", "reject"]
ACTIONS = [
    "mask",
    "exclude",
    "accept",
    "rotate",
    "correct_barcode",
    "choose_read",
    "replace",
    *CURVE_ACTIONS,
    "note",
    "revoke",
]
GUARD = re.compile(r"^'(?=[=+@-])")
"""What keeps a spreadsheet from taking a cell for a formula."""


@dataclass(frozen=True)
class Decision:
    plate: str | None = None
    well: str | None = None
    readout: str | None = None
    action: str | None = None
    value: str | None = None
    read: str | None = None
    by: str | None = None
    date: str | None = None
    reason: str | None = None
    file: str | None = None
    line: int | None = None
    revoked_by: str | None = None
    matching: str | None = None
    """Picks wells by what they hold, as in `lot=L2`; without a plate, on every plate."""
    curve: str | None = None
    """Such as `Nutlin; cell_line=A549`."""
    point: str | None = None
    """Of that curve, such as `P07 B03` or `dose=0.1; replicate=2`."""

    @cached_property
    def id(self) -> str:
        """Of what it says, not where. The date is left out, as spreadsheets respell it."""
        said = [getattr(self, name) for name in IN_EVERY_ID]
        said += [self.matching] if self.matching else []
        said += [self.curve, self.point] if self.curve or self.point else []
        return "d" + hashlib.sha256(repr(said).encode()).hexdigest()[:7]

    @property
    def takes_plate_out(self) -> bool:
        if self.action == "replace":
            return self.value != self.plate
        return self.action == "exclude" and not (self.well or self.readout or self.matching)

    @property
    def why(self) -> str:
        return self.reason or "no reason given"

    def mistake(self, message: str, plate: str | None = None) -> Problem:
        """A decision that cannot be followed holds back its plate."""
        return Problem(message, self.file, self.line, plate or self.plate)


def standing(decisions: Sequence[Decision], *actions: str) -> list[Decision]:
    return [d for d in decisions if d.action in actions and d.revoked_by is None]


def as_row(decision: Decision) -> dict[str, Any]:
    return vars(decision) | {"id": decision.id}


def as_frame(decisions: Sequence[Decision]) -> pl.DataFrame:
    schema = {field.name: pl.String for field in fields(Decision)} | {
        "line": pl.Int64,
        "id": pl.String,
    }
    return pl.DataFrame(list(map(as_row, decisions)), schema=schema)
